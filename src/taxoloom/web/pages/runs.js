// The list of runs.

import { get } from "./api.js";
import { fill, own, plainPage, problem, runAddress, stateBadge } from "./controls.js";
import { isActive, moment, subjectOf } from "./words.js";

const REFRESH_MS = 2000;
const WELCOME =
  "Give Taxoloom your texts, and it sorts what they say into a tree of categories. Each category comes with " +
  "a definition, the passages behind it, and a record of how it got there.";

export async function runsPage(frame) {
  const list = el("ul.runs");
  const faults = el("div");
  const start = el("a.button.primary", { href: "/?new" }, "New run");
  const heading = el("div.heading", null, el("h2", null, "Your runs"), start);
  const welcome = el("div.empty", null, el("p.lead", null, WELCOME), el("p.hint", null, "There are no runs here yet."));
  await refresh();
  plainPage(frame, "Taxoloom", "From texts to a tree of categories", heading, faults, welcome, list);

  async function refresh() {
    const runs = await get("/runs");
    const focused = list.contains(document.activeElement) && document.activeElement.dataset.run;
    fill(list, runs.map(row));
    welcome.hidden = runs.length > 0;
    [...list.querySelectorAll("a")].find((link) => link.dataset.run === focused)?.focus();
    if (runs.some(isActive))
      setTimeout(() => refresh().catch((error) => fill(faults, problem(error.message))), REFRESH_MS);
  }
}

function row(run) {
  const facts = [
    run.subject && run.id,
    run.status && counted(run.status.documents, "document"),
    run.nodes && categories(run.nodes),
    moment(run.modified),
  ];
  const link = { href: runAddress(run.id, run.state === "done" ? "#node" : ""), "data-run": run.id };
  const about = el(
    "span",
    null,
    own("strong", subjectOf(run)),
    el("span.hint", null, facts.filter(Boolean).join(" · ")),
  );
  return el("li", null, el("a", link, about, stateBadge(run)));
}
