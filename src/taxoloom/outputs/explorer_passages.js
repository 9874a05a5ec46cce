// A holder's passages: a sample in a report, and all of them, with filters, where the source has `passages`.

/**
 * `holder` is a node, or a reason for being unplaced. `first` are the passages of its Detail.
 * `narrow`, which only filters have, takes {type} or {column, value}.
 */
function createPassages(context, holder, first, words = "") {
  const { source, columns } = context;
  if (!first.length) return {};
  const allOf = (total) => total > 1 && `All ${number(total)}, in random order.`;
  if (!source.passages) {
    const sample = `A random sample of ${number(first.length)} out of ${number(holder.count)}, not the best examples.`;
    const hint = first.length < holder.count ? sample : allOf(holder.count);
    return { element: section("Passages", hint, passageList(context, first)) };
  }

  const label = "Words in the passages";
  const input = el("input", { type: "search", value: words, maxlength: 200, placeholder: label, "aria-label": label });
  // The box's own cross, and Esc, empty it without submitting.
  input.addEventListener("input", () => !input.value && asked.q && show());
  const option = (column, value) =>
    el("option", { value: JSON.stringify([column, value]), lang: context.language }, value || "(blank)");
  const group = el(
    "select",
    { "aria-label": "Passages from", onchange: show },
    el("option", { value: "[]" }, "From all texts"),
    columns.map(({ name, values }) =>
      el(
        "optgroup",
        { label: capitalised(columnName(name)) },
        values.map((value) => option(name, value)),
      ),
    ),
  );
  const onsubmit = (event) => (event.preventDefault(), show());
  const form = el("form.sieve", { onsubmit }, input, columns.length && group, el("button.button", null, "Find"));
  const [tally, ofType, found] = [el("p.hint", { role: "status", tabindex: -1 }), el("div.of-type"), el("div")];
  const element = section("Passages", null, form, tally, ofType, found);
  let type, asked;
  show();

  async function show() {
    const [column, value] = JSON.parse(group.value);
    const wanted = (asked = { q: input.value.trim(), type, column, value });
    const read = (offset) => source.passages(holder.id, offset, wanted);
    const isNarrowed = wanted.q || type || column;
    if (isNarrowed) tally.textContent = "Looking…";
    const page = isNarrowed ? await read(0).catch((error) => ({ error })) : { total: holder.count, items: first };
    if (asked !== wanted) return;
    const { total = 0, items = [], error } = page;
    if (error) tally.textContent = error.message;
    else if (!isNarrowed) tally.textContent = allOf(total) || "";
    else if (total) tally.textContent = `${number(total)} of ${number(holder.count)}, in random order.`;
    else
      tally.textContent = `None of these ${counted(holder.count, "passage")}. The text between them is not searched.`;
    const rest = { total, fetchFrom: async (offset) => (await read(offset)).items };
    found.replaceChildren(...passageList(context, items, wanted.q, rest));
  }

  function narrow(by) {
    if (by.column) group.value = JSON.stringify([by.column, by.value]);
    else {
      type = by.type;
      const parts = type && [
        el("span", null, "Raw type ", quoted(context, "b", type)),
        source.typeTools?.(holder, type),
        el("button.link", { onclick: () => narrow({}) }, "Show all types"),
      ];
      ofType.replaceChildren(...(parts ?? []).flat().filter(Boolean));
    }
    show();
    tally.focus({ preventScroll: true });
    form.scrollIntoView({ block: "nearest" });
  }

  return { element, narrow };
}

function passageList(context, passages, words = "", rest = {}) {
  const { marked } = createSearch([], context.simplified);
  const sought = (text) => (words ? marked(text, words, Infinity, "b.sought") : text);
  const item = ([id, before, trigger, after]) =>
    el(
      "li",
      null,
      before.trim() || trigger
        ? quoted(context, "blockquote", sought(before), trigger && el("mark", null, sought(trigger)), sought(after))
        : el("p.hint", null, "(no text)"),
      quoted(context, "cite", id),
    );
  return paged(el("ol.passages"), passages, words ? 20 : 6, item, rest);
}
