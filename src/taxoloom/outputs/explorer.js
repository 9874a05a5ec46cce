/**
 * Shows a taxonomy inside `host`. All data comes from `source`; report_data.py builds both shapes:
 *   outline()       a promise of {root, unplaced, columns, run, language, simplified}
 *   detail(id)      a promise of {passages, counts, history, editsLeftOut} for a node, or {passages} for a reason;
 *                   a passage is [document id, text before, trigger, text after]
 *   callLink(call)  an element that leads to that call's prompt and reply
 *   callHelp        a sentence on how to use that element, if it needs one
 * The view lies in the address's fragment, so that Back and bookmarks work.
 */
async function mountExplorer(host, source) {
  const outline = await source.outline();
  const nodes = subtree(outline.root);
  for (const node of nodes) {
    node.depth = node.parent ? node.parent.depth + 1 : 0;
    for (const child of node.children) child.parent = node;
  }
  const addressOf = (node) => `#node=${encodeURIComponent(node.id)}`;
  const byAddress = new Map(nodes.map((node) => [addressOf(node), node]));
  const unplacedCount = outline.unplaced.reduce((sum, group) => sum + group.count, 0);
  const context = { ...outline, nodes, unplacedCount, source, go };
  let selected = outline.root;
  let shownAddress;

  const panel = createTreePanel(context);
  const treemap = createTreemap(context);
  const path = el("ol.path");
  const article = el("article");
  const reading = el("div.reading", null, el("nav", { "aria-label": "Path" }, path), treemap.element, article);
  const tab = (label, address, view, fill) => ({ link: el("a", { href: address }, label), address, view, fill });
  const unplacedLabel = ["Unplaced", el("span.count", null, number(unplacedCount))];
  const tabs = [
    tab("Explore", addressOf(selected), el("div.explore", null, panel.element, reading)),
    tab(unplacedLabel, "#unplaced", el("div.page"), unplacedPage),
    tab("About this run", "#run", el("div.page"), runPage),
  ];
  const mode = outline.run.mode === "local" ? "made in local mode, with no language model" : "made with language models";
  host.classList.add("explorer");
  host.replaceChildren(
    el(
      "header",
      null,
      el(
        "div.title",
        null,
        el("h1", { title: outline.root.name, dir: "auto" }, capitalised(outline.root.name)),
        el("p.hint", null, `A taxonomy of ${counted(outline.run.documents, "document")}, ${mode}`),
      ),
      el("nav.tabs", { "aria-label": "Views" }, tabs.map(({ link }) => link)),
      themeButton(),
    ),
    el("main", null, tabs.map(({ view }) => view)),
  );
  show(location.hash);
  addEventListener("hashchange", () => location.hash !== shownAddress && show(location.hash));
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input")) return;
    event.preventDefault();
    if (tabs[0].view.hidden) go(selected);
    panel.focusSearch();
  });

  /** A node that the arrow keys only pass through leaves no step for Back. */
  function go(node, { passing = false } = {}) {
    show(addressOf(node));
    if (passing) location.replace(shownAddress);
    else location.hash = shownAddress;
  }

  function show(address) {
    shownAddress = address;
    const current = tabs.find((one) => one.fill && one.address === address) ?? tabs[0];
    for (const one of tabs) {
      one.view.hidden = one !== current;
      one.link.setAttribute("aria-current", one === current && "page");
    }
    if (!current.fill) select(byAddress.get(address) ?? outline.root);
    else if (!current.view.hasChildNodes()) current.view.append(el("div", null, current.fill(context)));
  }

  function select(node) {
    const pathHadFocus = path.contains(document.activeElement);
    selected = node;
    tabs[0].link.href = addressOf(node);
    path.replaceChildren(...breadcrumbs(context, node));
    if (pathHadFocus) path.querySelector("[aria-current]").focus();
    article.replaceChildren(...nodePage(context, node));
    reading.scrollTop = 0;
    panel.select(node);
    treemap.select(node);
  }
}

/** The theme follows the system's until this is pressed. */
function themeButton() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  function onclick() {
    const isDark = dataset.theme ? dataset.theme === "dark" : system.matches;
    dataset.theme = isDark ? "light" : "dark";
  }
  const label = "Switch between light and dark";
  return el("button.theme", { onclick, title: label, "aria-label": label });
}
