// New run: the texts, the subject, who decides, the estimate, and the start.

import { post } from "./api.js";
import { attempt, choice, field, fill, plainPage, runAddress } from "./controls.js";
import { createCorpusPicker, inPlainWords } from "./new_corpus.js";
import { createDomains } from "./new_domains.js";
import { estimateView } from "./new_estimate.js";
import { REVIEW_POINTS, TOKENS } from "./words.js";

const LIMIT = "The run pauses before a question whose longest answer could pass this, so leave some room.";
const UNITS = [
  ["events", "Events", "Everything that happens in the texts. For histories, annals and news."],
  ["spans", "Points made", "Each separate point in a text. For letters, petitions and reviews."],
  ["none", "Whole documents", "Each text goes into one category. For short texts on one matter each."],
];

export function newRunPage(frame, server) {
  const corpus = createCorpusPicker(server, (suggested) => {
    if (!unitChosen) form.elements.extract.value = suggested?.extract ?? "events";
    changed();
  });
  const domains = createDomains(changed);
  const input = (name, attributes) => el("input", { name, dir: "auto", autocomplete: "off", ...attributes });
  const budget = {
    money: field(
      "Spend at most",
      input("money", { type: "number", min: 0.01, step: "any" }),
      `In the currency of the model’s prices. ${LIMIT}`,
    ),
    tokens: field(
      "Use at most this many tokens",
      input("tokens", { type: "number", min: 1, step: 1 }),
      `${LIMIT} ${TOKENS}`,
    ),
  };
  const [estimate, faults] = [el("div", { role: "status" }), el("div")];
  const submit = el("button.button.primary");
  const part = (title, ...body) => el("fieldset.part", null, el("legend", null, title), ...body);
  const group = (title, ...body) => el("fieldset.field", null, el("legend.label", null, title), ...body);
  const optional = (title, ...body) =>
    el("details", null, el("summary", null, title, " ", el("span.count", null, "optional")), ...body);
  const form = el(
    "form.steps",
    { oninput, onsubmit },
    part("Your texts", corpus.element),
    part(
      "What to look for",
      field(
        "Subject",
        input("subject", { maxlength: 1000 }),
        "A few words on what is to be sorted, such as “events in the Ming annals”. They also name the tree, " +
          "which is otherwise just “Taxonomy”.",
      ),
      group(
        "Sort",
        UNITS.map(([value, ...words], place) =>
          choice({ type: "radio", name: "extract", value, checked: place ? null : "" }, ...words),
        ),
      ),
      optional("Name the top level yourself", domains.element),
    ),
    part(
      "Who decides",
      choice(
        { type: "radio", name: "model", value: "", checked: "" },
        "No language model",
        "Word counts and likeness decide. Names and definitions are put together from the texts’ own words.",
      ),
      server.models.map(({ name, model }) =>
        choice(
          { type: "radio", name: "model", value: name },
          name === model ? name : `${name} (${model})`,
          "Writes names and definitions, and fills gaps. Passages are sent to it.",
        ),
      ),
      !server.models.length &&
        el("p.hint", null, "No language model is on offer. Whoever starts Taxoloom can add one."),
      budget.money,
      budget.tokens,
      optional(
        "Pause for my review",
        el("p.hint", null, "The run waits while you change the tree, and builds on your changes."),
        [...REVIEW_POINTS].map(([value, [when]]) => when && choice({ type: "checkbox", name: "review", value }, when)),
      ),
    ),
    part(
      "Estimate and start",
      field("Name of the run", input("title", { maxlength: 60 }), "Leave it blank to have one made."),
      estimate,
      faults,
      el("div.buttons", null, submit),
    ),
  );
  let estimated, unitChosen;
  changed();
  plainPage(frame, "New run", "A run reads your texts and builds one taxonomy", form);

  function oninput({ target }) {
    unitChosen ||= target.name === "extract";
    if (target.name !== "title") changed();
  }

  function chosenModel() {
    const name = new FormData(form).get("model");
    return server.models.find((model) => model.name === name);
  }

  function changed() {
    const model = chosenModel();
    for (const [unit, shown] of [
      ["money", model?.priced],
      ["tokens", model && !model.priced],
    ]) {
      budget[unit].hidden = form.elements[unit].disabled = !shown;
    }
    estimated = null;
    estimate.replaceChildren();
    submit.textContent = "See the estimate";
  }

  function config() {
    const given = new FormData(form);
    const limits = Object.keys(budget).filter((unit) => given.get(unit));
    return {
      corpus: corpus.chosen(),
      subject: given.get("subject").trim() || null,
      extract: given.get("extract"),
      domains: domains.chosen(),
      models: chosenModel() && [chosenModel().name],
      budget: Object.fromEntries(limits.map((unit) => [unit, Number(given.get(unit))])),
      review: given.getAll("review"),
    };
  }

  /** Only settings whose estimate has been seen can start. */
  function onsubmit(event) {
    event.preventDefault();
    attempt(submit, faults, async () => {
      const asked = config();
      if (estimated === JSON.stringify(asked)) {
        const run = await post("/runs", { config: asked, name: form.elements.title.value.trim() || null });
        return location.assign(runAddress(run.id));
      }
      const found = await post("/estimate", { config: asked }).catch((error) => {
        // It reads every file, where the samples came from a few.
        throw new Error(inPlainWords(error.message));
      });
      if (JSON.stringify(config()) !== JSON.stringify(asked)) return;
      estimated = JSON.stringify(asked);
      fill(estimate, estimateView(found));
      submit.textContent = "Start the run";
      submit.focus();
      submit.scrollIntoView({ block: "center" });
    });
  }
}
