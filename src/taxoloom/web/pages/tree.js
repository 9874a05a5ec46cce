// The explorer on a live run: its source, the choice of stage, and reading the tree again when it has changed.

import { get, latestOnly, query } from "./api.js";
import { fill, menu, problem, script } from "./controls.js";
import { createReview } from "./review.js";
import { stageTitle } from "./words.js";

export function createLiveTree(session) {
  const { frame, path } = session;
  const readOutline = latestOnly((stage) => get(`${path}/outline`, { stage }));
  /** `stage` is that of the tree on show, and blank for the latest. */
  const tree = { context: null, stage: "", sync, latest };
  const review = createReview(session, tree);
  const explorer = createExplorer(frame, {
    detail: (id) => get(`${path}/nodes/${encodeURIComponent(id)}`, { stage: tree.stage }),
    passages: (node, offset, wanted) =>
      get(`${path}/passages`, { node, ...wanted, offset, limit: 60, stage: tree.stage }),
    callLink: (call, { id }) => el("a", { href: `#${query({ decisions: call, about: id })}` }, "See the decision"),
    tools: review.tools,
    typeTools: review.typeTools,
    keys: [[["E"], "To the buttons that change the chosen category"]],
  });
  const stages = menu([], "", { onchange: () => frame.refresh() });
  const waiting = el("div.empty");
  const [explore] = explorer.tabs.explore.view.children;
  const bar = el("div.toolbar", null, el("label", null, "Show", stages), review.element);
  frame.main.before(bar);
  const wanted = () => `${session.run.version} ${stages.value}`;
  let asked, loading, shown;

  for (const tab of Object.values(explorer.tabs)) {
    const { show } = tab;
    tab.view.classList.add("of-tree");
    tab.show = async (address) => {
      const before = tree.context;
      // A tree that is about to be replaced still answers a click, but is not drawn again for nothing.
      if (!before) tab.view.append(waiting);
      else if (asked === wanted() || `${address}` !== shown) show(address);
      shown = `${address}`;
      bar.hidden = explore.hidden = !before;
      try {
        await sync();
      } catch (error) {
        return before ? review.warn(error.message) : fill(waiting, problem(error.message));
      }
      if (tree.context !== before) frame.refresh();
    };
  }

  /** Reads the tree, unless the one on show is the one wanted. */
  async function sync() {
    const { trees } = session.run;
    review.draw();
    fill(
      waiting,
      el(
        "p.lead",
        null,
        trees.length ? "Reading the tree…" : "There is no tree yet. It appears here as the run builds it.",
      ),
    );
    if (trees.length && asked !== wanted()) [asked, loading] = [wanted(), load(stages.value)];
    await loading;
  }

  async function latest() {
    stages.value = "";
    await sync();
    return tree.context;
  }

  async function load(stage) {
    const outline = await readOutline(stage).catch((error) => {
      asked = null;
      throw error;
    });
    waiting.remove();
    script.language = outline.language;
    const options = [
      ["", "the latest tree"],
      ...outline.snapshots.map((one) => [one, `the tree after: ${stageTitle(one)}`]),
    ];
    stages.replaceChildren(...menu(options, stage).children);
    stages.value = tree.stage = stage;
    tree.context = explorer.load(outline);
  }

  return Object.assign(tree, { tabs: explorer.tabs });
}
