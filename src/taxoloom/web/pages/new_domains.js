// The top-level categories that a person may give a new run.

import { button, field } from "./controls.js";

export function createDomains(onChange) {
  const list = el("ol.domains");
  const add = button("Add a category", () => addRow().querySelector("input").focus());
  addRow();

  function addRow() {
    const input = (maxlength) => el("input", { dir: "auto", autocomplete: "off", maxlength });
    function onclick() {
      row.remove();
      add.focus();
      onChange();
    }
    const row = el(
      "li",
      null,
      field("Category", input(200)),
      field("What belongs in it", input(2000)),
      field("Example words", input()),
      el("button.link", { type: "button", onclick }, "Remove"),
    );
    return list.appendChild(row);
  }

  function chosen() {
    const rows = [...list.children].map((row) => [...row.querySelectorAll("input")].map(({ value }) => value.trim()));
    const filled = rows.filter((row) => row.some(Boolean));
    if (filled.some(([name]) => !name)) throw new Error("Each category of the top level needs a name.");
    const words = (listed) =>
      listed
        .split(/[,，、;；]/)
        .map((word) => word.trim())
        .filter(Boolean);
    return filled.map(([name, description, examples]) => ({ name, description, examples: words(examples) }));
  }

  const hint =
    "Without this, the top level is found in the texts. With it, your categories should together cover all that " +
    "the texts tell of, or the rest is forced into them or left unplaced. Give each several example words, as the " +
    "texts write them, with commas between. With no language model, the sorting rests on those words.";
  return { element: el("div", null, el("p.hint", null, hint), list, add), chosen };
}
