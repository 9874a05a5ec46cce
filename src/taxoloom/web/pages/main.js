// The address's query picks the page: ?run=ID, ?new, or else the list of runs.

import { get } from "./api.js";
import { homeLink, plainPage, problem } from "./controls.js";
import { newRunPage } from "./new_run.js";
import { openRun } from "./run.js";
import { runsPage } from "./runs.js";

const asked = new URLSearchParams(location.search);
const frame = createFrame(document.getElementById("app"), homeLink());

try {
  const server = await get("/server");
  if (asked.has("run")) await openRun(frame, server, asked.get("run"));
  else if (asked.has("new")) newRunPage(frame, server);
  else await runsPage(frame);
} catch (error) {
  plainPage(frame, "This page cannot be shown", "", problem(error.message));
}
