// The sections that back a category up: passages, raw types, key terms, counts by metadata, and history.

/** `holder` is a node, or a reason for being unplaced. */
function passagesSection(context, passages, holder) {
  if (!passages.length) return null;
  const total = holder.count;
  const rest = context.source.passages && { total, fetchFrom: (offset) => context.source.passages(holder.id, offset) };
  const hint =
    passages.length < total && !rest
      ? `A random sample of ${number(passages.length)} out of ${number(total)}, not the best examples.`
      : total > 1 && `All ${number(total)}, in random order.`;
  const item = ([id, before, trigger, after]) =>
    el(
      "li",
      null,
      before.trim() || trigger
        ? quoted(context, "blockquote", before, trigger && el("mark", null, trigger), after)
        : el("p.hint", null, "(no text)"),
      quoted(context, "cite", id),
    );
  return section("Passages", hint, paged(el("ol.passages"), passages, 6, item, rest));
}

function typesSection(context, holders) {
  const totals = new Map();
  for (const [label, count] of holders.flatMap((holder) => holder.types)) {
    totals.set(label, (totals.get(label) ?? 0) + count);
  }
  if (!totals.size) return null;
  const chip = ([label, count]) =>
    el("li", null, quoted(context, "span", label), el("span.count", null, number(count)));
  const hint = `How the ${context.run.unit}s were labelled before grouping.`;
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

function countsSection(context, column, counts) {
  const most = Math.max(...counts);
  if (!most) return null;
  const rows = column.values.map((value, place) => ({ value, count: counts[place], total: column.totals[place] }));
  const name = column.name.replace(/(.*):year$/, "year of $1");
  const hasShares = rows.some((row) => row.count < row.total);
  const row = ({ value, count, total }) =>
    el(
      "tr",
      null,
      el("th", { scope: "row" }, quoted(context, "span", value || "(blank)")),
      el("td.track", null, styled(el("span.bar"), { width: `${(100 * count) / most}%` })),
      el("td", null, number(count)),
      hasShares && el("td.count", null, percent(count, total)),
    );
  return section(
    `By ${name}`,
    hasShares && `The number here, and its share of all that was placed from that ${name}.`,
    el("table.bars", null, el("tbody", null, rows.map(row))),
  );
}

function historySection(context, { history, edits_left_out: editsLeftOut }) {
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
        call != null && context.source.callLink(call),
      ),
      place === 0 && editsLeftOut && el("p.hint", null, `${counted(editsLeftOut, "later change")} left out here.`),
    );
  return section("How it got here", context.source.callHelp, paged(el("ol.history"), history, 8, item));
}
