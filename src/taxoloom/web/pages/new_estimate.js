// What a run would cost.

import { problem } from "./controls.js";
import { money, stageTitle, TOKENS } from "./words.js";

export function estimateView(estimate) {
  const documents = counted(estimate.documents, "document");
  if (!estimate.lines.length) {
    return el(
      "div.card",
      null,
      el("strong.sum", null, "Free"),
      el("p", null, `It reads ${documents} with no language model, and sends them nowhere.`),
    );
  }
  const priced = estimate.cost !== null;
  const cells = (cell, ...values) => values.map((value) => value && el(`${cell}.amount`, null, value));
  const row = ([stage, { calls, tokens, cost }]) =>
    el(
      "tr",
      null,
      el("td", null, stageTitle(stage)),
      cells("td", number(calls), number(tokens), priced && money(cost)),
    );
  const share = estimate.pauses_at;
  return el(
    "div.card",
    null,
    el("strong.sum", null, priced ? `About ${money(estimate.cost)}` : `About ${counted(estimate.tokens, "token")}`),
    el(
      "p",
      null,
      `To read ${documents}. `,
      priced ? "The sum is in the currency of the model’s prices." : "This model has no price set.",
    ),
    estimate.models.embeddings &&
      el("p", null, "The texts also go to the server that is set up here to measure likeness."),
    share !== null &&
      problem(`That is more than your limit: the run would pause about ${percent(share, 1)} of the way through.`),
    el(
      "table.work",
      null,
      el("thead", null, el("tr", null, el("th", null, "Stage"), cells("th", "Questions", "Tokens", priced && "Cost"))),
      el("tbody", null, Object.entries(estimate.stages).map(row)),
    ),
    el("p.hint", null, TOKENS),
    el(
      "details",
      null,
      el("summary", null, "What this assumes"),
      el(
        "ul.notes",
        null,
        estimate.assumptions.map((one) => el("li", null, one)),
      ),
    ),
  );
}
