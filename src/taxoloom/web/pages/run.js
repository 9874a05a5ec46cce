// One run's pages, and keeping them in step with the run.

import { get, runPath } from "./api.js";
import { stateBadge } from "./controls.js";
import { decisionsTab } from "./decisions.js";
import { downloadsTab } from "./downloads.js";
import { progressTab } from "./progress.js";
import { createLiveTree } from "./tree.js";
import { tryTab } from "./try_text.js";
import { isActive, stateWords, subjectOf } from "./words.js";

export async function openRun(frame, server, id) {
  const path = runPath(id);
  let events;
  /** What the tabs share. `run` is always the latest known. */
  const session = { frame, server, path, run: await get(path), take, refresh: async () => take(await get(path)) };
  const tree = createLiveTree(session);
  const { explore, unplaced, about } = tree.tabs;
  const offline = el(
    "p.bar-notice",
    { role: "alert", hidden: "" },
    "This page has lost touch with Taxoloom. If it was started again, open the new link that it printed.",
  );
  frame.main.before(offline);
  name();
  frame.open([
    progressTab(session),
    explore,
    unplaced,
    decisionsTab(session),
    tryTab(session, tree),
    downloadsTab(session, tree),
    about,
  ]);
  follow();
  // A resting run sends no events, yet someone else may edit or resume it.
  document.addEventListener("visibilitychange", follow);

  function take(run) {
    const standing = ({ state, version, trees }) => [state, version, ...trees].join();
    const moved = standing(run) !== standing(session.run);
    session.run = run;
    name();
    session.onProgress();
    if (moved) frame.refresh();
    if (isActive(run) && !events) follow();
  }

  function name() {
    const { run } = session;
    document.title = `${run.state === "done" ? "" : `${stateWords(run)}: `}${subjectOf(run)} · Taxoloom`;
    frame.name(subjectOf(run), stateBadge(run), el("bdi", null, run.id));
  }

  /** A browser keeps only six connections to one server, so a hidden page gives its own up. */
  function follow() {
    stop();
    if (document.hidden) return;
    events = new EventSource(`/api${path}/events`);
    events.addEventListener("run", ({ data }) => take(JSON.parse(data)));
    events.addEventListener("end", () => (isActive(session.run) ? follow() : stop()));
    events.addEventListener("open", () => (offline.hidden = true));
    events.addEventListener("error", () => (offline.hidden = false));
  }

  function stop() {
    events?.close();
    events = null;
  }
}
