// The explorer's source in report.html: everything lies in the page, the details gzipped.

async function unpack(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

let unpacked;

mountExplorer(document.getElementById("explorer"), {
  outline: async () => JSON.parse(document.getElementById("outline").textContent),
  detail: async (id) => (await (unpacked ??= unpack(document.getElementById("details").textContent)))[id],
  callLink: (call) => el("code", { title: "Shows what was asked and answered" }, `taxoloom trace DIR ${call}`),
  callHelp: "Each command shows that decision in full, in a terminal. DIR is the folder that holds this report.",
});
