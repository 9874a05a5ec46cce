// Trying a new text against the taxonomy.

import { post } from "./api.js";
import { attempt, field, fill } from "./controls.js";

export function tryTab(session, tree) {
  const input = el("textarea", { rows: 5, required: "", dir: "auto" });
  const submit = el("button.button.primary", null, "Find its categories");
  const [faults, results] = [el("div"), el("div", { role: "status" })];
  const hint =
    "Nothing is added to the run. It is compared with the passages that each category holds, which takes a few seconds.";
  const form = el(
    "form",
    { onsubmit },
    field("A passage from another source", input, hint),
    el("div.buttons", null, submit),
  );
  const notYet = el("p.lead", null, "You can try a text once the run has finished.");
  const view = el("div.page", null, el("div", null, el("h2", null, "Try a text"), notYet, form, faults, results));

  function onsubmit(event) {
    event.preventDefault();
    attempt(submit, faults, async () => {
      const text = input.value;
      results.replaceChildren();
      const rows = await post(`${session.path}/classify`, { texts: [text] });
      const context = await tree.latest();
      fill(
        results,
        section(
          "Where it belongs",
          null,
          markedText(context, text, rows),
          el(
            "ol.passages",
            null,
            rows.map((row) => placement(context, row)),
          ),
        ),
      );
    });
  }

  return createTab("try", "Try a text", view, () => {
    notYet.hidden = session.run.state === "done";
    form.hidden = !notYet.hidden;
  });
}

/** The service counts whole characters, where JavaScript counts rare ones twice. */
function markedText(context, text, rows) {
  if (context.run.unit === "document") return null;
  const characters = [...text];
  const pieces = [];
  let at = 0;
  for (const { start, end, node_id } of rows.toSorted((a, b) => a.start - b.start)) {
    if (!node_id || start < at) continue;
    pieces.push(characters.slice(at, start).join(""), el("mark", null, characters.slice(start, end).join("")));
    at = end;
  }
  return quoted(context, "blockquote.tried", pieces, characters.slice(at).join(""));
}

function placement(context, { node_id, quote, reason, confidence }) {
  const node = context.byId.get(node_id);
  return el(
    "li",
    null,
    context.run.unit === "mention" && quote && quoted(context, "b", quote),
    el(
      "span.place",
      null,
      node ? el("a", { href: nodeAddress(node.id), lang: context.language }, placeOf(node)) : `No place: ${reason}`,
    ),
    node && el("span.count", null, `confidence ${percent(confidence, 1)}`),
  );
}
