// The side panel: the search box, the tree or what was found, and the legend.

const FITS_OPEN = 30;

function createTreePanel(context) {
  const { root, nodes } = context;
  const search = createSearch(nodes.slice(1), context.simplified);
  const open = new Set(nodes.length <= FITS_OPEN ? nodes : [root]);
  let selected = root;
  let filter = null;
  let found = null;

  const tree = createList({
    name: "tree",
    role: "tree",
    label: "Categories",
    rowRem: 2,
    render: treeRow,
    onPick(node, { chosen }) {
      if (chosen) node === selected && open.has(node) && node.parent ? open.delete(node) : open.add(node);
      context.go(node, { passing: !chosen });
    },
    onKey(key, node) {
      const move = (to) => to && context.go(to, { passing: true });
      if (key === "ArrowRight") open.has(node) ? move(node.children[0]) : toggle(node);
      else if (key === "ArrowLeft") open.has(node) && node.children.length ? toggle(node) : move(node.parent);
      else if (key === " ") toggle(node);
      else return false;
      return true;
    },
  });
  const results = createList({
    name: "results",
    role: "listbox",
    label: "Matching categories",
    rowRem: 3.25,
    render: (match) => matchRow(context, search, input.value, match),
    onPick: ({ node }, { chosen }) => context.go(node, { passing: !chosen }),
  });
  const input = el("input", {
    type: "search",
    placeholder: "Search the categories",
    "aria-label": "Search the categories",
    "aria-keyshortcuts": "/",
    oninput: narrow,
    onkeydown(event) {
      // While Chinese is being composed, these keys belong to the input method.
      if (event.isComposing || !["ArrowDown", "Enter"].includes(event.key)) return;
      event.preventDefault();
      (found ? results : tree).element.focus();
      if (found?.length) context.go(found[0].node);
      else if (found && inPassages && input.value.trim()) (inPassages.focus(), inPassages.click());
    },
  });
  const tally = el("span", { role: "status" });
  const treeTools = el(
    "span",
    null,
    el("button.link", { onclick: () => setOpen(nodes) }, "Open all"),
    el("button.link", { onclick: () => setOpen([root]) }, "Close all"),
  );
  const back = el("button.link", { onclick: clear }, "Back to the tree");
  const inPassages =
    context.source.passages &&
    el("button.link", { onclick: () => context.findPassages(input.value.trim()) }, "Search the passages instead");
  const covered = el(
    "p.hint.covered",
    null,
    "This searches the categories’ names, definitions and raw types. ",
    inPassages || "It does not search the passages, of which this file holds only a sample.",
  );
  const filters = [
    ...[...new Set([...ORIGINS.keys(), ...nodes.map((node) => node.origin)])].map((origin) =>
      legendEntry(originDot(origin), originWords(origin), (node) => node.origin === origin),
    ),
    legendEntry(originDot("", false), NO_EVIDENCE, (node) => !node.count),
    legendEntry(el("span.pin"), PINNED, (node) => node.pinned),
  ].filter((entry) => entry.count);
  const element = el(
    "aside.panel",
    { onkeydown: (event) => event.key === "Escape" && !event.isComposing && found && clear() },
    el("div.search", null, input),
    el("div.tools", null, tally, treeTools, back),
    covered,
    tree.element,
    results.element,
    el(
      "div.legend",
      { role: "group", "aria-label": "Legend" },
      el("p.hint", null, "Colour shows where a category came from. Pick one to list its categories."),
      filters.map((entry) => entry.button),
    ),
  );
  refresh();

  function legendEntry(dot, [label, meaning], accepts) {
    const count = nodes.slice(1).filter(accepts).length;
    const onclick = () => {
      filter = filter === entry ? null : entry;
      narrow();
    };
    const button = el("button", { title: meaning, onclick }, dot, label, el("span.count", null, number(count)));
    const entry = { label, count, accepts, button };
    return entry;
  }

  function treeRow(node) {
    const isOpen = node.children.length ? open.has(node) : null;
    const siblings = node.parent?.children ?? [node];
    const onclick = (event) => {
      event.stopPropagation();
      toggle(node);
    };
    const attributes = {
      role: "treeitem",
      title: node.name,
      "aria-level": node.depth + 1,
      "aria-expanded": isOpen,
      "aria-setsize": siblings.length,
      "aria-posinset": siblings.indexOf(node) + 1,
    };
    const row = el(
      "div.row",
      attributes,
      el("span.twist", { onclick: isOpen === null ? null : onclick }),
      node.parent && originDot(node.origin, node.count > 0),
      quoted(context, "span.name", shownName(node)),
      node.pinned && pinMark(),
      amount(node),
    );
    return styled(row, { "--depth": Math.min(node.depth, 8) });
  }

  function toggle(node) {
    if (!open.delete(node)) open.add(node);
    refresh({ scroll: false });
  }

  function setOpen(opened) {
    open.clear();
    for (const node of opened) open.add(node);
    refresh();
  }

  function narrow() {
    const matches = input.value.trim() ? search.find(input.value) : filter && nodes.slice(1).map((node) => ({ node }));
    found = matches && matches.filter(({ node }) => !filter || filter.accepts(node));
    refresh();
  }

  function clear() {
    [input.value, filter] = ["", null];
    narrow();
    tree.element.focus();
  }

  function refresh(options) {
    tree.element.hidden = treeTools.hidden = Boolean(found);
    results.element.hidden = back.hidden = !found;
    covered.hidden = !input.value.trim();
    for (const entry of filters) entry.button.setAttribute("aria-pressed", entry === filter);
    const told = found
      ? `${found.length ? categories(found.length) : "No category"} found`
      : categories(nodes.length - 1);
    if (tally.textContent !== told) tally.textContent = told;
    if (found)
      return results.show(
        found,
        found.findIndex(({ node }) => node === selected),
        options,
      );
    const rows = subtree(root, (node) => open.has(node));
    // A selected node that is folded away is stood for by the row that holds it.
    tree.show(rows, rows.indexOf(pathTo(selected).find((node) => !open.has(node)) ?? selected), options);
  }

  function select(node) {
    selected = node;
    for (const above of pathTo(node).slice(0, -1)) open.add(above);
    refresh();
  }

  /** Where the reader is, for the panel that takes over when the tree changes. */
  function place() {
    const list = (found ? results : tree).element;
    const focused = [input, list].indexOf(document.activeElement);
    return { opened: [...open], query: input.value, filtered: filter?.label, scrolled: list.scrollTop, focused };
  }

  function restore({ opened, query, filtered, scrolled, focused }) {
    open.clear();
    for (const { id } of opened) if (context.byId.has(id)) open.add(context.byId.get(id));
    [input.value, filter] = [query, filters.find((entry) => entry.label === filtered) ?? null];
    narrow();
    const list = (found ? results : tree).element;
    list.scrollTop = scrolled;
    [input, list][focused]?.focus();
  }

  return { element, select, place, restore, focusSearch: () => (input.focus(), input.select()) };
}

function matchRow(context, search, query, { node, why }) {
  const above = node.depth > 1 ? placeOf(node.parent) : node.parent ? "Top level" : "The root of the tree";
  return el(
    "div.row",
    { role: "option", title: placeOf(node) },
    originDot(node.origin, node.count > 0),
    el(
      "span.lines",
      null,
      quoted(context, "span.name", search.marked(shownName(node), query)),
      quoted(context, "span.note", why ? search.marked(why, query, 12) : above),
    ),
    node.pinned && pinMark(),
    amount(node),
  );
}

function amount(node) {
  return node.count ? el("span.count", null, number(node.count)) : el("span.count.none", null, "no evidence");
}

const shownName = (node) => (node.parent ? node.name : "All categories");
const placeOf = (node) => (node.depth > 1 ? `${placeOf(node.parent)} › ${node.name}` : shownName(node));

/** From the root down to the node. */
function pathTo(node) {
  return node.parent ? [...pathTo(node.parent), node] : [node];
}

/** The node and those below it, parents first. */
function subtree(node, enters = () => true, into = []) {
  into.push(node);
  if (enters(node)) for (const child of node.children) subtree(child, enters, into);
  return into;
}
