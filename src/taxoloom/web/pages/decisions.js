// The traces: every question that an agent was put, to filter and to read.

import { get, latestOnly, query } from "./api.js";
import { field, fill, menu, own, problem } from "./controls.js";
import { decisionView } from "./decision.js";
import { OUTCOMES, stageTitle } from "./words.js";

const PAGE = 100;
const FILTERS = {
  stage: ["Stage", stageTitle],
  agent: ["Agent", agentName],
  model: ["Decided by", (model) => (model === "local" ? "No model" : model === PERSON ? "A person" : model)],
  outcome: ["Outcome", (outcome) => OUTCOMES.get(outcome) ?? "Anything amiss"],
};

export function decisionsTab(session) {
  const { frame, path } = session;
  const readPage = latestOnly((wanted) => Promise.all([get(`${path}/calls`, wanted), get(`${path}/calls/filters`)]));
  const readCall = latestOnly((call) => get(`${path}/calls/${encodeURIComponent(call)}`));
  const menus = Object.entries(FILTERS).map(([name, [label]]) => {
    const control = menu([], "", { name, onchange: () => go({ [name]: control.value, from: "", decisions: "" }) });
    return { name, label, control };
  });
  const list = createList({
    name: "calls",
    role: "listbox",
    label: "Decisions",
    rowRem: 3.25,
    render: callRow,
    onPick: ({ id }, { chosen }) => go({ decisions: id }, { passing: !chosen }),
  });
  const tally = el("span", { role: "status" });
  const turn = (label, step) =>
    el("button.link", { onclick: () => go({ from: (Number(asked.from) || 0) + step, decisions: "" }) }, label);
  const [earlier, later] = [turn("Earlier", -PAGE), turn("Later", PAGE)];
  const reading = el("div.reading");
  const filters = el(
    "div.filters",
    null,
    menus.map(({ label, control }) => field(label, control)),
  );
  const panel = el(
    "aside.panel",
    null,
    filters,
    el("div.tools", null, tally, el("span", null, earlier, later)),
    list.element,
  );
  let asked, listed, calls;

  function go(changes, options) {
    const { decisions, ...rest } = { ...asked, about: "", ...changes };
    frame.go(
      [decisions ? `#decisions=${decisions}` : "#decisions", `${query(rest)}`].filter(Boolean).join("&"),
      options,
    );
  }

  async function show(address) {
    asked = Object.fromEntries(address);
    const { decisions, from, about, ...chosen } = asked;
    const offset = Math.max(0, Number(from) || 0);
    const wanted = {
      ...chosen,
      ...(chosen.outcome === "failed" && { outcome: "", failed: true }),
      offset,
      limit: PAGE,
    };
    const key = JSON.stringify([wanted, session.run.version, session.run.state]);
    if (listed !== key) {
      const [page, offered] = await readPage(wanted);
      [listed, calls] = [key, page.items];
      for (const { name, control } of menus) {
        const values = name === "outcome" ? ["failed", ...offered.outcomes] : offered[`${name}s`];
        fill(control, [...menu([["", "All"], ...values.map((value) => [value, FILTERS[name][1](value)])]).children]);
        control.value = chosen[name] ?? "";
      }
      const range = page.total > PAGE ? `${number(offset + 1)}–${number(offset + calls.length)} of ` : "";
      tally.textContent = range + counted(page.total, "decision");
      [earlier.hidden, later.hidden] = [!offset, offset + PAGE >= page.total];
    }
    const call = decisions || calls[0]?.id;
    list.show(
      calls,
      calls.findIndex(({ id }) => id === Number(call)),
    );
    fill(
      reading,
      call ? decisionView(await readCall(call), about) : el("p.lead", null, "There is no such decision in this run."),
    );
  }

  const view = el("div.workbench", null, el("div.explore", null, panel, reading));
  return createTab("decisions", "Decisions", view, (address) =>
    show(address).catch((error) => fill(reading, problem(error.message))),
  );
}

/** The beginning of a question, without its JSON keys and punctuation. */
const gist = (preview) => preview.replace(/"task":"\w+"|"\w*("\s*:\s*("?[\d.]+\b)?|"?$)|\\n|[{}[\]",]/g, " ");

function callRow({ id, agent, outcome, preview, edits }) {
  return el(
    "div.row",
    { role: "option" },
    el(
      "span.lines",
      null,
      el("span.name", null, el("span.count", null, `${id}`), " ", agentName(agent)),
      own("span.note", gist(preview)),
    ),
    outcome === "ok"
      ? edits && el("span.count", null, counted(edits, "change"))
      : el("span.count.none", null, OUTCOMES.get(outcome)),
  );
}
