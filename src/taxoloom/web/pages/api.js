// Asking the service. A refusal becomes an Error whose message is fit to show.

const UNREACHABLE =
  "Taxoloom does not answer. It may have been stopped: start it again, and open the link that it prints.";
const SIGNED_OUT = "This browser is not signed in. Open the link that Taxoloom printed when it started.";

async function respond(path, options) {
  const response = await fetch(`/api${path}`, options).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  const message = response.status === 401 ? SIGNED_OUT : (detail ?? `Something went wrong (${response.status}).`);
  throw Object.assign(new Error(message), { status: response.status });
}

/** Blank values are left out. */
export function query(values) {
  return new URLSearchParams(Object.entries(values).filter(([, value]) => value != null && value !== ""));
}

export const runPath = (id) => `/runs/${encodeURIComponent(id)}`;

export const get = async (path, values = {}) => (await respond(`${path}?${query(values)}`)).json();

export async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await respond(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

export const remove = (path) => respond(path, { method: "DELETE" });

export async function upload(files) {
  const body = new FormData();
  for (const file of files) body.append("files", file, file.webkitRelativePath || file.name);
  return (await respond("/uploads", { method: "POST", body })).json();
}

/** Unlike a plain link, it lets the page say why a file could not be made. */
export async function download(path) {
  const response = await respond(path);
  const [, encoded, plain] = /filename(?:\*=utf-8''(.+)|="(.+)")/i.exec(response.headers.get("Content-Disposition"));
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: plain ?? decodeURIComponent(encoded) }).click();
  URL.revokeObjectURL(href);
}

/** Of calls that overlap, only the last one is ever answered. */
export function latestOnly(ask) {
  let latest;
  return async (...given) => {
    const mine = (latest = ask(...given));
    await Promise.allSettled([mine]);
    return mine === latest ? mine : new Promise(() => {});
  };
}
