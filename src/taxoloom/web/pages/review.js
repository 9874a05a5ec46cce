// Changing the tree by hand, undoing that, and approving a run that waits.

import { post } from "./api.js";
import { action, button, fill, own, problem } from "./controls.js";
import { CHANGES, TYPE_CHANGES } from "./review_dialogs.js";
import { awaitsReview, REVIEW_POINTS } from "./words.js";

const CONFLICT = "Someone else changed the tree while you were looking at it, so nothing was done.";
const FOR_THE_ROOT = new Set(["Rename", "Add below"]);

export function createReview(session, tree) {
  const [said, faults] = [el("p.said", { role: "status" }), el("div.faults")];
  const undo = action("Undo", faults, async () => {
    await send("undo", {}, tree.context.version);
    if (undo.hidden) first().focus();
  });
  const approve = action(
    "Approve and go on",
    faults,
    async () => {
      session.take(await guarded("resume", {}, tree.context.version));
      session.frame.go("#progress");
    },
    "primary",
  );
  let node;
  const pin = action("Pin", faults, () =>
    change([{ op: node.pinned ? "unpin" : "pin", node: node.id }], tree.context.version),
  );
  pin.title = PINNED[1];
  const openers = Object.entries(CHANGES).map(([label, open]) =>
    button(label, () => open(tree.context, node, submitter(node))),
  );
  const tools = el("div.buttons.edits", { role: "group", "aria-label": "Change this category" }, openers, pin);
  const first = () => tools.querySelector("button:not([hidden])");
  const isEditable = () => session.run.state === "done" || awaitsReview(session.run);
  const canEdit = () => isEditable() && !tree.stage;
  let told = "";
  let ownVersion;
  addEventListener("keydown", (event) => {
    if (event.key.toLowerCase() !== "e" || isTyping(event) || !tools.checkVisibility()) return;
    event.preventDefault();
    first().focus();
  });

  /** The service refuses a `version` that is not the tree's, so nobody overwrites what they have not seen. */
  async function guarded(verb, body, version) {
    try {
      return await post(`${session.path}/${verb}`, { ...body, version });
    } catch (error) {
      if (error.status !== 409) throw error;
      await session.refresh();
      await tree.sync();
      throw session.run.version === version ? error : Object.assign(new Error(CONFLICT), { isConflict: true });
    }
  }

  async function send(verb, body, version) {
    const { summaries, version: made } = await guarded(verb, body, version);
    ownVersion = made;
    const [main = "nothing was changed", ...rest] = summaries;
    told = capitalised(rest.length ? `${main}, and ${counted(rest.length, "more change")}.` : `${main}.`);
    faults.replaceChildren();
    await session.refresh();
    await tree.sync();
  }

  async function change(changes, version) {
    await send("edits", { changes }, version);
    const [{ op, into }] = changes;
    const heir = ["remove", "discard"].includes(op) ? node.id : into;
    if (heir) session.frame.go(nodeAddress(heir), { passing: true });
    // Once the dialog has closed: the button that opened it may have gone with its type or its category.
    setTimeout(() => tools.querySelector(":focus:not([hidden])") || undo.focus());
  }

  /** A dialog's edit goes with the version at which it was opened, until a conflict has been told. */
  function submitter({ id }) {
    let { version } = tree.context;
    return (...changes) =>
      change(changes, version).catch((error) => {
        if (!error.isConflict) throw error;
        version = tree.context.version;
        const now = tree.context.byId.get(id);
        const standing = now
          ? `This category now stands as “${placeOf(now)}”. If you still want your change, confirm it again.`
          : "This category is gone.";
        throw new Error(`${error.message} ${standing}`);
      });
  }

  function draw() {
    const { run } = session;
    const point = awaitsReview(run);
    if (!isEditable()) told = "";
    else if (run.version > ownVersion) told = "Someone else has changed the tree. Their changes are shown.";
    ownVersion = isEditable() ? Math.max(ownVersion ?? 0, run.version) : undefined;
    undo.hidden = !canEdit() || !run.status.can_undo;
    approve.hidden = !point;
    const idle = point ? `The run waits for you to look at ${REVIEW_POINTS.get(point)[1]}.` : "";
    const locked = tree.stage
      ? "An earlier tree can be read, but not changed."
      : "The tree can be changed when the run has finished, or waits for your review.";
    const words = canEdit() ? told || idle : locked;
    if (said.textContent !== words) fill(said, words && own("span", words));
  }

  return {
    element: [said, undo, approve, faults],
    draw,
    warn: (message) => fill(faults, problem(message)),
    tools(chosen) {
      node = chosen;
      pin.textContent = node.pinned ? "Unpin" : "Pin";
      for (const control of [...openers, pin]) control.hidden = !node.parent && !FOR_THE_ROOT.has(control.textContent);
      return canEdit() && tools;
    },
    typeTools(holder, type) {
      const opener = ([label, open]) => button(label, () => open(tree.context, holder, type, submitter(holder)));
      return canEdit() && tree.context.byId.has(holder.id) && Object.entries(TYPE_CHANGES).map(opener);
    },
  };
}
