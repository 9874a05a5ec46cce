// What a run's state means, and what a person can do about it: pause, go on, or branch off.

import { download, post, remove, upload } from "./api.js";
import { action, button, dialog, field, fileButton, menu, problem, runAddress } from "./controls.js";
import { awaitsReview, isActive, money, REVIEW_POINTS, stageTitle, stateWords } from "./words.js";

const NOTHING_LOST = "All that was done so far is kept.";
/** The pauses that this page puts in its own words. Any other message tells why the run could not go on. */
const PLAIN_PAUSE = /^Paused |^The budget of |requests wait for answers/;

export function nextStep(session) {
  const { run, path } = session;
  const faults = el("div");
  const goOn = (label) => action(label, faults, resume, "primary");
  const link = (label) => el("a.button.primary", { href: "#node" }, label);
  const limit = /budget\.(tokens|money)=/.exec(run.waiting_for)?.[1];
  const batches = run.downloads.filter((name) => name.startsWith("requests-"));

  /** Resuming approves a review that waits, so it names the version that these buttons were drawn for. */
  async function resume(body) {
    try {
      session.take(await post(`${path}/resume`, { ...body, version: run.version }));
    } catch (error) {
      if (error.status === 409) {
        const standing = faults.parentElement;
        await session.refresh();
        standing?.append(faults);
      }
      throw error;
    }
  }

  function advice() {
    if (isActive(run)) {
      const pause = action("Pause", faults, async () => session.take(await post(`${path}/pause`)));
      const words = run.state === "queued" ? "It starts as soon as there is room." : "The run is under way.";
      return [`${words} You can close this page and come back later.`, pause];
    }
    if (run.state === "done")
      return ["The taxonomy is ready to explore, change and download.", link("Explore the taxonomy")];
    if (awaitsReview(run)) {
      return [
        `Look at ${REVIEW_POINTS.get(run.status.review)[1]}, change what you like, and then let the run go on.`,
        link("Review the tree"),
      ];
    }
    if (run.state === "failed" && !run.status) {
      return [
        run.waiting_for,
        goOn("Try again"),
        action("Take it off the list", faults, () => remove(path).then(() => location.assign("/"))),
      ];
    }
    if (run.state === "failed") return [run.waiting_for, goOn("Try again")];
    if (run.state === "paused" && limit) {
      return [
        `The next question could take the run past your limit. ${NOTHING_LOST}`,
        button("Raise the limit", () => raise(run, limit, resume), "primary"),
      ];
    }
    if (run.state === "paused" && batches.length) {
      const answer = async (files) =>
        resume({ answers: await Promise.all(files.map(async (file) => (await upload([file])).path)) });
      return [
        "The questions wait in files. Hand them to the model’s provider, and upload the answers when they come back.",
        ...batches.map((name) =>
          action(`Download ${name}`, faults, () => download(`${path}/downloads/${encodeURIComponent(name)}`)),
        ),
        ...fileButton("Upload the answers", {}, faults, answer),
      ];
    }
    return [`The run stopped before its end. ${NOTHING_LOST}`, goOn("Resume")];
  }

  const [words, ...buttons] = advice();
  const fork = !isActive(run) && run.trees.length && button("Branch off a new run", () => branchOff(session));
  const said = el("div", { role: "status" }, el("h2", null, stateWords(run)), el("p.lead", null, words));
  const setback = run.state === "paused" && run.waiting_for && !PLAIN_PAUSE.test(run.waiting_for);
  return [said, setback && problem(run.waiting_for), el("div.buttons", null, buttons, fork), faults];
}

function raise(run, unit, resume) {
  const now = run.budget[unit];
  const input = el("input", {
    type: "number",
    required: "",
    min: now,
    step: unit === "money" ? "any" : 1,
    value: 2 * now,
  });
  const hint = `It is now ${unit === "money" ? money(now) : counted(now, "token")}, counting all that the run has used.`;
  dialog("Raise the limit", field("New limit", input, hint), "Go on", () =>
    resume({ overrides: { [`budget.${unit}`]: Number(input.value) } }),
  );
  input.select();
}

function branchOff({ run, path, server }) {
  const reached = run.status.stages.filter(({ state }) => state !== "off" && state !== "waiting");
  // The earlier stages of an updated run never saw its new documents.
  const stages = reached.some(({ name }) => name === "update") ? reached.slice(0, 1) : reached;
  const from = menu(stages.map(({ name }) => [name, stageTitle(name)]));
  const models = [
    ["", "As in this run"],
    ["[]", "No language model"],
    ...server.models.map(({ name }) => [JSON.stringify([name]), name]),
  ];
  const model = menu(models);
  const name = el("input", { dir: "auto", maxlength: 60, autocomplete: "off" });
  const body = [
    el("p", null, "The new run keeps the work before a stage, and does the rest again. This run stays as it is."),
    el("p.hint", null, "Changes made by hand during or after that stage are not carried over."),
    field("Do again from", from),
    server.models.length &&
      field("Who decides", model, "New questions to a model are paid for, within this run’s limit if it has one."),
    field("Name of the new run", name, "Leave it blank to have one made."),
  ];
  dialog("Branch off a new run", body, "Start", async () => {
    const overrides = model.value ? { models: JSON.parse(model.value), agents: {} } : {};
    const made = await post(`${path}/fork`, { from_stage: from.value, name: name.value.trim() || null, overrides });
    location.assign(runAddress(made.id));
  });
}
