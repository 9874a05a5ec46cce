/**
 * Shows a taxonomy inside `host`. All data comes from `source`, in the shapes of report_shapes.py:
 *   outline()             a promise of the Outline
 *   detail(id)            a promise of a node's Detail, or a reason's
 *   callLink(call, node)  an element that leads to that call's prompt and reply
 * and, if it has them:
 *   callHelp              a sentence on how to use that element
 *   passages(id, offset, {q, type, column, value})
 *                         a promise of {total, items}; with no filter, they follow those of the Detail
 *   tools(node)           an element to stand under the node's name
 *   typeTools(holder, type)
 *                         elements to stand beside the raw type whose passages are shown
 *   keys                  further rows for the list of keys
 */
async function mountExplorer(host, source) {
  const outline = await source.outline();
  const frame = createFrame(host);
  const explorer = createExplorer(frame, source);
  const mode =
    outline.run.mode === "local" ? "made in local mode, with no language model" : "made with language models";
  frame.name(capitalised(outline.root.name), `A taxonomy of ${counted(outline.run.documents, "document")}, ${mode}`);
  explorer.load(outline);
  frame.open(Object.values(explorer.tabs));
}

const nodeAddress = (id) => `#node=${encodeURIComponent(id)}`;
const isTyping = (event) => event.ctrlKey || event.metaKey || event.target.closest("input, textarea, select, dialog");

/** The explorer's three tabs, for a frame that may hold others. `load` shows an outline, and keeps the reader's place. */
function createExplorer(frame, source) {
  const [path, article] = [el("ol.path"), el("article")];
  const [side, overview] = [el("div.side"), el("div")];
  const reading = el("div.reading", null, el("nav", { "aria-label": "Path" }, path), overview, article);
  const unplacedCount = el("span.count", { hidden: "" });
  const page = (key, label, fill) => {
    const view = el("div.page");
    return createTab(key, label, view, () => {
      if (context && !view.hasChildNodes()) view.append(el("div", null, fill(context)));
    });
  };
  const tabs = {
    explore: createTab("node", "Explore", el("div.workbench", null, el("div.explore", null, side, reading)), select),
    unplaced: page("unplaced", ["Unplaced", unplacedCount], unplacedPage),
    about: page("run", "About this run", runPage),
  };
  let context, panel, treemap, selected;
  let line = [];
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || isTyping(event) || !context) return;
    event.preventDefault();
    if (tabs.explore.view.hidden) context.go(selected ?? context.root);
    panel.focusSearch();
  });

  function load(outline) {
    const nodes = subtree(outline.root);
    for (const node of nodes) {
      node.depth = node.parent ? node.parent.depth + 1 : 0;
      for (const child of node.children) child.parent = node;
    }
    context = {
      ...outline,
      nodes,
      source,
      byId: new Map(nodes.map((node) => [node.id, node])),
      unplacedCount: outline.unplaced.reduce((sum, group) => sum + group.count, 0),
      go: (node, options) => frame.go(nodeAddress(node.id), options),
      findPassages: (words) => frame.go(`${nodeAddress(outline.root.id)}&${new URLSearchParams({ words })}`),
    };
    const place = panel?.place();
    [panel, treemap] = [createTreePanel(context), createTreemap(context)];
    side.replaceChildren(panel.element);
    overview.replaceChildren(treemap.element);
    if (place) panel.restore(place);
    [unplacedCount.textContent, unplacedCount.hidden] = [number(context.unplacedCount), false];
    tabs.unplaced.view.replaceChildren();
    tabs.about.view.replaceChildren();
    return context;
  }

  function select(asked) {
    if (!context) return;
    const id = asked.get("node");
    // A category that this tree lacks is stood for by the nearest that lay above it.
    if (context.byId.has(id)) line = pathTo(context.byId.get(id)).map((above) => above.id);
    else if (line.at(-1) !== id) line = [];
    const node = context.byId.get(line.findLast((one) => context.byId.has(one))) ?? context.root;
    const focused = document.activeElement;
    const pathHadFocus = path.contains(focused);
    if (node.id !== selected?.id) reading.scrollTop = 0;
    selected = node;
    tabs.explore.link.href = nodeAddress(node.id);
    path.replaceChildren(...breadcrumbs(context, node));
    article.replaceChildren(...nodePage(context, node, asked.get("words") ?? ""));
    if (id && node.id !== id) article.prepend(el("p.notice.gone", null, NOT_IN_TREE));
    if (pathHadFocus) path.querySelector("[aria-current]").focus();
    else if (article.contains(focused)) focused.focus();
    panel.select(node);
    treemap.select(node);
  }

  return { tabs, load };
}
