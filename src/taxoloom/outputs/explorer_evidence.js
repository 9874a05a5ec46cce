// The sections that back a category up, beside its passages: raw types, key terms, counts by metadata, and history.

/** With `narrow`, a chip or a bar is a button that keeps the passages to its own. */
const narrowing = (narrow, by, ...label) =>
  narrow ? el("button.narrowing", { onclick: () => narrow(by) }, ...label) : label;

function typesSection(context, holders, narrow) {
  const totals = new Map();
  for (const [label, count] of holders.flatMap((holder) => holder.types)) {
    totals.set(label, (totals.get(label) ?? 0) + count);
  }
  if (!totals.size) return null;
  const chip = ([type, count]) =>
    el("li", null, narrowing(narrow, { type }, quoted(context, "span", type), el("span.count", null, number(count))));
  const isNode = Boolean(holders[0].children);
  const use = narrow ? ` Pick one to read its passages${isNode ? ", or to move or discard it" : ""}.` : "";
  const hint = `How the ${context.run.unit}s were labelled before grouping.${use}`;
  return section(
    "Raw types",
    hint,
    paged(
      el("ul.chips"),
      [...totals].sort((a, b) => b[1] - a[1]),
      18,
      chip,
    ),
  );
}

function termsSection(context, terms) {
  if (!terms.length) return null;
  const chip = (term, place) => el("li", null, el("span.count", null, `${place + 1}`), quoted(context, "span", term));
  const hint = "The phrases that suggested this category, the most telling first.";
  return section("Key terms", hint, paged(el("ol.chips"), terms, 12, chip));
}

function countsSection(context, column, counts, narrow) {
  if (!counts.some(Boolean)) return null;
  const rows = column.values.map((value, place) => ({ value, count: counts[place], total: column.totals[place] }));
  const name = columnName(column.name);
  const hasShares = rows.some((row) => row.count < row.total);
  // Groups differ in size, so their shares compare where their counts do not.
  const size = ({ count, total }) => (hasShares ? count / (total || 1) : count);
  const most = Math.max(...rows.map(size));
  const row = ({ value, count, total }) => {
    const label = narrowing(
      count && narrow,
      { column: column.name, value },
      quoted(context, "span", value || "(blank)"),
    );
    const bar = styled(el("span.bar"), { width: `${(100 * size({ count, total })) / most}%` });
    return el(
      "tr",
      null,
      el("th", { scope: "row" }, label),
      el("td.track", null, bar),
      hasShares && el("td", null, percent(count, total)),
      el(hasShares ? "td.count" : "td", null, number(count)),
    );
  };
  const hints = [
    hasShares && `This category’s share of all that was placed from each ${name}, and the number.`,
    narrow && "Pick one to read its passages.",
  ];
  const [body, more] = paged(el("tbody"), rows, 40, row);
  return section(`By ${name}`, hints.filter(Boolean).join(" "), el("table.bars", null, body), more);
}

function historySection(context, node, { history, edits_left_out: editsLeftOut }) {
  if (!history.length) return null;
  const item = ({ summary, agent, model, call }, place) =>
    el(
      "li",
      null,
      el("p", { lang: context.language }, capitalised(summary)),
      el(
        "p.who",
        null,
        el("span", { title: AGENTS.get(agent) }, credit(agent, model, context.run)),
        call != null && context.source.callLink(call, node),
      ),
      place === 0 && editsLeftOut && el("p.hint", null, `${counted(editsLeftOut, "later change")} left out here.`),
    );
  return section("How it got here", context.source.callHelp, paged(el("ol.history"), history, 8, item));
}
