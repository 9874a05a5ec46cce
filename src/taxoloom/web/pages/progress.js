// Where a run stands, what it has spent, and what went wrong.

import { fill } from "./controls.js";
import { nextStep } from "./progress_actions.js";
import { stageGraph } from "./progress_graph.js";
import { isActive, money, TOKENS } from "./words.js";

export function progressTab(session) {
  const standing = el("div.standing");
  const [graph, spend, troubles] = [el("div"), el("section"), el("section")];
  const view = el("div.page.wide", null, el("div", null, standing, graph, el("div.halves", null, spend, troubles)));
  const drawn = new Map();
  session.onProgress = draw;

  /** Only what has changed is drawn again, so that buttons keep the focus while the run moves. */
  function redraw(place, facts, content) {
    if (drawn.get(place) === JSON.stringify(facts)) return;
    drawn.set(place, JSON.stringify(facts));
    const hadFocus = place.contains(document.activeElement);
    fill(place, content());
    if (hadFocus) place.querySelector("a, button")?.focus();
  }

  function draw() {
    const { run } = session;
    const { state, waiting_for, queue_position, downloads, status, live, budget, notes } = run;
    const version = isActive(run) ? null : run.version;
    redraw(standing, [state, waiting_for, queue_position, downloads, status?.review, version], () => nextStep(session));
    redraw(graph, [state, status?.stages, status?.checkpoints, live], () => status && stageGraph(run));
    redraw(spend, [status?.usage, budget], () => status && spendView(run));
    redraw(troubles, [status?.usage.failed_calls, notes], () => status && troublesView(run));
  }

  return createTab("progress", "Progress", view, draw);
}

function spendView({ status, budget }) {
  const heading = el("h3", null, "Spent so far");
  if (status.mode === "local" && !status.tokens)
    return [heading, el("p", null, "Nothing: no language model takes part in this run.")];
  const gauge = (used, limit, written, unit) => [
    el("p", null, el("strong.sum", null, written(used)), limit ? ` of at most ${written(limit)} ${unit}` : ` ${unit}`),
    limit && el("progress", { value: used, max: limit, "aria-label": `Share of the limit, ${unit}` }),
  ];
  return [
    heading,
    ...(status.cost !== null || budget.money
      ? gauge(status.cost ?? 0, budget.money, money, "in the model’s currency")
      : []),
    ...gauge(status.tokens, budget.tokens, number, "tokens"),
    el(
      "p.hint",
      null,
      `${counted(status.calls, "question")} put to ${Object.values(status.models).join(", ") || "a server"}. ${TOKENS}`,
    ),
  ];
}

function troublesView({ status, notes }) {
  const failed = status.usage.failed_calls;
  return [
    el("h3", null, "Problems and notes"),
    failed
      ? el(
          "p",
          null,
          el("a", { href: "#decisions&outcome=failed" }, `${counted(failed, "question")} got no usable answer`),
          ". Each is asked again in smaller parts, and what still fails is listed as unplaced.",
        )
      : el("p", null, "No question has gone unanswered."),
    notes.length && el("p.hint", null, "The run’s notes, the latest first:"),
    notes.length &&
      el(
        "ul.notes",
        null,
        notes.toReversed().map((note) => el("li", null, note)),
      ),
  ];
}
