// What each change asks for. A dialog hands `submit` its edits, in the form that the service takes.

import { dialog, field } from "./controls.js";
import { createPicker } from "./review_picker.js";

export const CHANGES = {
  Rename: rename,
  Move: move,
  Merge: merge,
  Split: split,
  "Add below": add,
  Remove: remove,
  Discard: discard,
};
export const TYPE_CHANGES = { "Move type": moveType, "Discard type": discardType };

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
      "So do its own passages, or else they are listed as unplaced. To throw junk out, use Discard instead. " +
      "You can undo this.",
  );
  dialog(`Remove “${node.name}”`, body, "Remove", () => submit({ op: "remove", node: node.id }));
}

function discard(context, node, submit) {
  const below = subtree(node).length - 1;
  const body = el(
    "p",
    null,
    `For junk. This takes it out of the tree, with its ${counted(node.count, context.run.unit)}` +
      `${below ? ` and the ${categories(below)} below it` : ""}. What it held is listed under Unplaced. ` +
      "Remove, by contrast, takes away only the heading and passes what it held upwards. You can undo this.",
  );
  dialog(`Discard “${node.name}”`, body, "Discard", () => submit({ op: "discard", node: node.id }));
}

/** A node's chips include the raw types below it, so one chip may stand for several holders. */
function holdingsOf(context, node, type) {
  const held = (holder) => holder.types.reduce((sum, [label, count]) => sum + (label === type ? count : 0), 0);
  const holders = subtree(node).filter(held);
  const total = holders.reduce((sum, holder) => sum + held(holder), 0);
  const where = holders.length === 1 ? `“${shownName(holders[0])}”` : categories(holders.length);
  return { holders, words: `its ${counted(total, context.run.unit)} in ${where}` };
}

function moveType(context, node, type, submit) {
  const { holders, words } = holdingsOf(context, node, type);
  const others = (to) => holders.filter((holder) => holder !== to);
  const picker = createPicker(
    context,
    "Move it to",
    nearestFirst(context, holders[0]).filter((to) => to.parent && others(to).length),
  );
  dialog(`Move the raw type “${type}”`, [el("p", null, `This moves ${words}.`), picker.element], "Move", () => {
    const to = picker.chosen();
    return submit(...others(to).map(({ id }) => ({ op: "move_types", node: id, types: [type], to: to.id })));
  });
}

function discardType(context, node, type, submit) {
  const { holders, words } = holdingsOf(context, node, type);
  const body = el(
    "p",
    null,
    `For junk. This takes ${words} out of the tree, to be listed under Unplaced. You can undo this.`,
  );
  dialog(`Discard the raw type “${type}”`, body, "Discard", () =>
    submit(...holders.map(({ id }) => ({ op: "discard", node: id, types: [type] }))),
  );
}

/** Nothing can go under itself. */
function outside(context, node) {
  const within = new Set(subtree(node));
  return nearestFirst(context, node).filter((other) => !within.has(other));
}

/** The nearest relatives are the likeliest choice. */
function nearestFirst(context, node) {
  const relatives = pathTo(node.parent ?? node)
    .reverse()
    .flatMap((above) => [above, ...above.children]);
  return [...new Set([...relatives, ...context.nodes])];
}
