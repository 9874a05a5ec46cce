// What the explorer shows for a category, for the unplaced, and for the run.

function breadcrumbs(context, node) {
  const crumb = (step) =>
    el(
      "li",
      null,
      el(
        "button.link",
        { onclick: () => context.go(step), "aria-current": step === node ? "location" : null },
        quoted(context, "span", shownName(step)),
      ),
    );
  return pathTo(node).map(crumb);
}

function nodePage(context, node, words) {
  const { root, run } = context;
  const below = subtree(node);
  const [origin, meaning] = originWords(node.origin);
  const facts = [
    node.count && counted(node.count, run.unit),
    node.count && node.parent && `${percent(node.count, root.count)} of all placed`,
    below.length > 1 && `${categories(below.length - 1)} below`,
  ];
  const extractive = el("p.hint", null, EXTRACTIVE);
  function evidence(detail) {
    extractive.hidden = detail.history.some(({ agent, summary }) => agent === PERSON && REWORDED.test(summary));
    const { element, narrow } = createPassages(context, node, detail.passages, words);
    const counts = context.columns.map((column, place) => countsSection(context, column, detail.counts[place], narrow));
    // The passages were asked for, and lie below the map.
    if (words) requestAnimationFrame(() => element?.scrollIntoView());
    return [
      el("div", null, element, historySection(context, node, detail)),
      el("div", null, termsSection(context, detail.terms), typesSection(context, below, narrow), counts),
    ];
  }
  return [
    quoted(context, "h2", shownName(node)),
    el(
      "p.facts",
      null,
      node.parent && el("span.badge", { title: meaning, "data-origin": node.origin }, originDot(node.origin), origin),
      node.pinned && el("span.badge", { title: PINNED[1], "data-origin": "user" }, el("span.pin"), PINNED[0]),
      facts.filter(Boolean).join(" · "),
    ),
    context.source.tools?.(node),
    node.definition && quoted(context, "p.definition", node.definition),
    node.definition && run.mode === "local" && !USERS_OWN.has(node.origin) && extractive,
    !node.count && node.parent && el("p.notice", null, `${NO_EVIDENCE[1]} ${meaning}`),
    awaited(el("div.columns"), context.source.detail(node.id).then(evidence)),
  ].filter(Boolean);
}

function unplacedPage(context) {
  const reason = (group, place) => {
    const body = el("div.columns");
    function evidence({ passages }) {
      const { element, narrow } = createPassages(context, group, passages);
      return [element, typesSection(context, [group], narrow)];
    }
    return el(
      "details",
      {
        open: place === 0 ? "" : null,
        ontoggle: () => body.hasChildNodes() || awaited(body, context.source.detail(group.id).then(evidence)),
      },
      el("summary", null, el("span", null, capitalised(group.reason)), el("span.count", null, number(group.count))),
      body,
    );
  };
  const lead = context.unplaced.length
    ? "What found no place in the tree is counted here, by reason."
    : `Nothing was left out: every ${context.run.unit} has a place in the tree.`;
  const reasons = paged(el("div.reasons"), context.unplaced, 25, reason);
  return [el("h2", null, "Unplaced"), el("p.lead", null, lead), ...reasons];
}

function runPage(context) {
  const { run, root, nodes } = context;
  const figure = (count, label) => el("li", null, el("strong", null, number(count)), label);
  const lead =
    run.mode === "local"
      ? "This run was made in local mode: no language model took part. Word counts and measures of similarity " +
        "made every decision. Names and definitions are extractive, that is, taken from the texts rather than " +
        "written, and no missing category could be invented. Read the passages before you rely on a category."
      : "Language models made the decisions below, choosing among proposals from word counts and measures of " +
        `similarity. This run paid for ${counted(run.calls, "answer")} and ${counted(run.tokens, "token")}. ` +
        "Models can be wrong: read the passages before you rely on a category.";
  const workRow = ({ agent, model, calls, failed }) =>
    el(
      "tr",
      null,
      el("td", null, el("b", null, agentName(agent)), " ", AGENTS.get(agent)),
      el("td", null, deciderName(model, run)),
      el("td.amount", null, number(calls), failed && ` (${number(failed)} failed)`),
    );
  const stageRows = ({ name, off }) => {
    const [title, gloss] = stageWords(name);
    const work = run.work.filter((row) => row.stage === name);
    const note = off ? "switched off" : work.length ? gloss : "nothing to decide";
    const heading = el("th", { colspan: 3, scope: "rowgroup" }, title, el("span.hint", null, ` (${name}): ${note}`));
    return el("tbody", null, el("tr", null, heading), work.map(workRow));
  };
  const meaning = (dot, [label, words]) => [el("dt", null, dot, label), el("dd", null, words)];
  const key = ([keys, action]) => [
    el(
      "dt",
      null,
      keys.map((one) => el("kbd", null, one)),
    ),
    el("dd", null, action),
  ];
  const headings = ["th", "th", "th.amount"].map((cell, place) =>
    el(cell, { scope: "col" }, ["Agent", "Decided by", "Decisions"][place]),
  );
  return [
    el("h2", null, "About this run"),
    el("p.lead", null, lead),
    context.changes_by_hand &&
      el("p.lead", null, `The tree also holds ${counted(context.changes_by_hand, "change")} made by hand.`),
    el(
      "ul.figures",
      null,
      figure(run.documents, run.documents === 1 ? "document read" : "documents read"),
      figure(root.count, `${run.unit}s placed`),
      figure(context.unplacedCount, "unplaced"),
      figure(nodes.length - 1, "categories"),
      figure(nodes.filter((node) => node.parent && !node.count).length, "with no evidence"),
    ),
    section(
      "Who decided what",
      "An agent is one step of the method. A decision answers one batch of questions put to it.",
      el("table.work", null, el("thead", null, el("tr", null, headings)), run.stages.map(stageRows)),
    ),
    section(
      "Where categories come from",
      run.unit === "mention" &&
        "A mention is one place in a text that belongs to a category. Counts include all below.",
      el(
        "dl",
        null,
        [...ORIGINS].flatMap(([origin, words]) => meaning(originDot(origin), words)),
        meaning(originDot("", false), NO_EVIDENCE),
        meaning(el("span.pin"), PINNED),
      ),
    ),
    section(
      "Keyboard",
      null,
      el(
        "dl",
        null,
        [
          [["/"], "Search"],
          [["↑", "↓"], "Move through the tree, or through what was found"],
          [["→", "←"], "Open or close a category"],
          [["Esc"], "Back from a search to the tree"],
          ...(context.source.keys ?? []),
        ].flatMap(key),
      ),
    ),
  ];
}
