// What each change asks for. A dialog hands `submit` its edit, in the form that the service takes.

import { dialog, field } from "./controls.js";
import { createPicker } from "./review_picker.js";

export const CHANGES = { Rename: rename, Move: move, Merge: merge, Split: split, "Add below": add, Remove: remove };

function wording(context, { name, definition }) {
  const attributes = { lang: context.language, dir: "auto" };
  const nameInput = el("input", { ...attributes, required: "", maxlength: 200, value: name, autocomplete: "off" });
  const definitionInput = el("textarea", { ...attributes, rows: 4, maxlength: 2000 }, definition);
  // What was left alone is not sent, lest it put back what someone else has changed since.
  const changed = (input) => (input.value === input.defaultValue ? null : input.value);
  return {
    fields: [field("Name", nameInput), field("Definition", definitionInput)],
    given: () => ({ name: changed(nameInput), definition: changed(definitionInput) }),
  };
}

function rename(context, node, submit) {
  const { fields, given } = wording(context, node);
  const box = dialog(`Rename “${node.name}”`, fields, "Save", () =>
    submit({ op: "rename", node: node.id, ...given() }),
  );
  box.querySelector("input").select();
}

function add(context, node, submit) {
  const { fields, given } = wording(context, {});
  const title = node.parent ? `Add a category below “${node.name}”` : "Add a category to the top level";
  dialog(title, fields, "Add", () => submit({ op: "add", parent: node.id, ...given() }));
}

function move(context, node, submit) {
  const picker = createPicker(
    context,
    "Put it under",
    outside(context, node).filter((other) => other !== node.parent),
  );
  const body = [el("p", null, "All that lies below it goes with it."), picker.element];
  dialog(`Move “${node.name}”`, body, "Move", () => submit({ op: "move", node: node.id, parent: picker.chosen().id }));
}

function merge(context, node, submit) {
  const picker = createPicker(
    context,
    "Merge it into",
    outside(context, node).filter((other) => other.parent),
  );
  const body = [
    el("p", null, "The category that you pick keeps its name, and takes over this one’s passages and all below it."),
    picker.element,
  ];
  dialog(`Merge “${node.name}”`, body, "Merge", () => submit({ op: "merge", node: node.id, into: picker.chosen().id }));
}

function split(_, node, submit) {
  const parts = el("input", { type: "number", required: "", min: 2, max: 50, value: 2 });
  const body = field(
    "Number of parts",
    parts,
    "What it holds is divided by likeness into new categories below it, which you can then rename.",
  );
  dialog(`Split “${node.name}”`, body, "Split", () =>
    submit({ op: "split", node: node.id, parts: Number(parts.value) }),
  );
}

function remove(_, node, submit) {
  const body = el(
    "p",
    null,
    `The categories below it go up to “${shownName(node.parent)}”. ` +
      "So do its own passages, or else they are listed as unplaced. You can undo this.",
  );
  dialog(`Remove “${node.name}”`, body, "Remove", () => submit({ op: "remove", node: node.id }));
}

/** Nothing can go under itself. The nearest relatives come first, being the likeliest choice. */
function outside(context, node) {
  const within = new Set(subtree(node));
  const byKinship = new Set(
    pathTo(node.parent)
      .reverse()
      .flatMap((above) => [above, ...above.children])
      .concat(context.nodes),
  );
  return [...byKinship].filter((other) => !within.has(other));
}
