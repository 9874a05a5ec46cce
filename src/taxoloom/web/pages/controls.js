// Buttons, fields, messages and dialogs.

import { stateWords } from "./words.js";

export const runAddress = (id, view = "") => `/?run=${encodeURIComponent(id)}${view}`;

export const homeLink = () =>
  el("a.home", { href: "/" }, el("img", { src: "/static/icon.svg", alt: "" }), el("span", null, "All runs"));

/** Which shapes Chinese characters take. A run's own language replaces it once that is known. */
export const script = { language: "zh" };

/** Text from a person, the corpus or a model, where no outline is at hand to give its language. */
export function own(selector, ...children) {
  const element = el(selector, { dir: "auto" }, ...children);
  if (/\p{Script=Han}/u.test(element.textContent)) element.lang = script.language;
  return element;
}

export function plainPage(frame, title, hint, ...body) {
  document.title = title === "Taxoloom" ? title : `${title} · Taxoloom`;
  frame.name(title, hint);
  frame.main.replaceChildren(el("div.page", null, el("div", null, ...body)));
}

export const fill = (element, ...children) => element.replaceChildren(...children.flat().filter(Boolean));
export const problem = (...message) => el("p.notice", { role: "alert" }, ...message);
export const stateBadge = (run) => el("span.state", { "data-state": run.state }, stateWords(run));

export const button = (label, onclick, kind = "plain") =>
  el(`button.button.${kind}`, { type: "button", onclick }, label);

/** Does the work once, with the control marked as busy, and puts any refusal in `place`. */
export async function attempt(control, place, work) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  place.replaceChildren();
  try {
    await work();
  } catch (error) {
    place.replaceChildren(problem(error.message));
  }
  control.ariaBusy = null;
}

export function action(label, place, work, kind) {
  const control = button(label, () => attempt(control, place, work), kind);
  return control;
}

let hints = 0;

export function field(label, control, hint) {
  const id = hint ? `hint-${++hints}` : null;
  if (id) control.setAttribute("aria-describedby", id);
  const labelled = el("label", null, el("span.label", null, label), control);
  return el("div.field", null, labelled, hint && el("p.hint", { id }, hint));
}

/** A radio button or a checkbox. */
export const choice = (attributes, label, hint) =>
  el("label.choice", null, el("input", attributes), el("span", null, label, hint && el("span.hint", null, hint)));

/** `options` lists [value, label]. */
export function menu(options, chosen, attributes) {
  const option = ([value, label]) => el("option", { value, selected: value === chosen ? "" : null }, label);
  return el("select", attributes, options.map(option));
}

/** A button that opens the browser's own file chooser. */
export function fileButton(label, attributes, place, take) {
  const input = el("input", { type: "file", multiple: "", hidden: "", ...attributes });
  const control = button(label, () => input.click());
  input.addEventListener("change", async () => {
    if (input.files.length) await attempt(control, place, () => take([...input.files]));
    input.value = "";
  });
  return [control, input];
}

/** Closes once `submit` is through. A refusal shows inside it, so nothing typed is lost. */
export function dialog(title, body, submitLabel, submit) {
  const faults = el("div");
  const confirm = submit && el("button.button.primary", null, submitLabel);
  function onsubmit(event) {
    event.preventDefault();
    attempt(confirm, faults, async () => {
      await submit();
      box.close();
    });
  }
  const buttons = el(
    "div.buttons",
    null,
    confirm,
    button("Cancel", () => box.close()),
  );
  const form = el("form", { onsubmit }, own("h2", title), body, faults, buttons);
  const box = el("dialog", { "aria-label": title, onclose: () => box.remove() }, form);
  document.body.append(box);
  box.showModal();
  return box;
}
