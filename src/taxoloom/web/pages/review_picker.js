// Picking one category out of many, by name.

import { field } from "./controls.js";

export function createPicker(context, label, nodes) {
  const search = createSearch(nodes, context.simplified);
  const tally = el("p.hint", { role: "status" });
  const input = el("input", { type: "search", placeholder: "Type to search", oninput: narrow, onkeydown });
  const list = createList({
    name: "choices",
    role: "listbox",
    label: "Categories to pick from",
    rowRem: 3.25,
    render: (match) => matchRow(context, search, input.value, match),
    onPick: pick,
  });
  let matches, picked;
  narrow();

  function narrow() {
    matches = input.value.trim() ? search.find(input.value) : nodes.map((node) => ({ node }));
    pick(null);
  }

  function pick(match) {
    picked = match?.node;
    list.show(matches, matches.indexOf(match));
    tally.textContent = picked ? `Picked: ${placeOf(picked)}` : `${categories(matches.length)} to pick from`;
  }

  function onkeydown(event) {
    if (event.isComposing || !["ArrowDown", "Enter"].includes(event.key)) return;
    event.preventDefault();
    list.element.focus();
    pick(matches[0]);
  }

  function chosen() {
    if (!picked) throw new Error("Pick a category from the list first.");
    return picked;
  }

  return { element: el("div", null, field(label, input), list.element, tally), chosen };
}
