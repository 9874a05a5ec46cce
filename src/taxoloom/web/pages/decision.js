// One decision: the question, the answer and the changes to the tree, side by side.

import { choice, fill, own, problem } from "./controls.js";
import { duration, money, OUTCOMES, stageTitle } from "./words.js";

let exact = false;

/** One decision answers a whole batch. What concerns the node `about` is marked, and comes first. */
export function decisionView(call, about) {
  const [instructions, question] = call.prompt.map(({ content }) => content);
  const isLocal = call.source === "local";
  const facts = [
    stageTitle(call.stage),
    call.agent === PERSON ? "decided by hand" : isLocal ? "decided with no language model" : `decided by ${call.model}`,
    call.source === "cache" && "an earlier answer, used again for free",
    call.input_tokens && counted(call.input_tokens + call.output_tokens, "token"),
    call.cost && `cost ${money(call.cost)}`,
    call.source === "server" && duration(call.seconds),
    call.attempts > 1 && counted(call.attempts, "attempt"),
  ];
  const touches = ({ node, target }) => Boolean(about) && [node, target].includes(about);
  const name = nameThen(call.edits.find(touches), about);
  const concerns = concernsOf(name, [question, call.reply]);
  const [asked, answered] = [el("div"), el("div")];
  function draw() {
    fill(asked, written(question, concerns));
    fill(answered, call.reply ? written(call.reply, concerns) : el("p.hint", null, "There was no answer."));
  }
  function onchange({ target }) {
    exact = target.checked;
    draw();
  }
  draw();
  const change = ({ summary, node, target }) => {
    const words = capitalised(summary);
    return own(
      touches({ node, target }) ? "li.concerned" : "li",
      node ? el("a", { href: nodeAddress(target ?? node) }, words) : words,
    );
  };
  const changes = call.edits.length
    ? paged(el("ol.changes"), firstThose(call.edits, touches), 30, change)
    : el("p.hint", null, "None came straight from this answer.");
  return [
    el("h2", null, `${agentName(call.agent)}, decision ${call.id}`),
    AGENTS.has(call.agent) && call.agent !== PERSON && el("p", null, `This agent ${AGENTS.get(call.agent)}.`),
    el("p.facts", null, facts.filter(Boolean).join(" · ")),
    call.outcome !== "ok" && problem(OUTCOMES.get(call.outcome), call.problem && `: ${call.problem}`),
    !isLocal && el("details", null, el("summary", null, "The agent’s standing instructions"), own("pre", instructions)),
    name && el("p.hint", null, "What concerns “", own("bdi", name), "” is marked, and comes first."),
    choice({ type: "checkbox", checked: exact ? "" : null, onchange }, "Show the exact text"),
    el(
      "div.thirds",
      null,
      section("Question", null, asked),
      section("Answer", null, answered),
      section("Changes to the tree", null, changes),
    ),
  ];
}

const firstThose = (items, test) => [...items.filter(test), ...items.filter((item) => !test(item))];

/** The node may have been renamed since. A summary quotes its node first, and its target last. */
function nameThen(edit, about) {
  const names = [...(edit?.summary ?? "").matchAll(/“(.*?)”/g)];
  return names.at(edit?.node === about ? 0 : -1)?.[1];
}

/** Picks the items that hold the name, and their counterparts: an answer has its question's id. */
function concernsOf(name, texts) {
  const holds = (item) => Boolean(name) && JSON.stringify(item).includes(JSON.stringify(name));
  const ids = new Set();
  for (const text of texts) {
    try {
      for (const item of Object.values(JSON.parse(text)).flat()) if (item?.id != null && holds(item)) ids.add(item.id);
    } catch {
      // A garbled answer has no items.
    }
  }
  return (item) => holds(item) || ids.has(item?.id);
}

/** Questions and answers are JSON, unless an answer is garbled. */
function written(text, concerns) {
  try {
    return exact ? own("pre", text) : el("div.data", null, outlined(JSON.parse(text), concerns));
  } catch {
    return own("pre", text);
  }
}

function outlined(value, concerns = () => false) {
  const isPlain = (one) => one === null || typeof one !== "object";
  if (isPlain(value) || !Object.keys(value).length)
    return own("bdi", isPlain(value) ? String(value ?? "none") : "none");
  if (!Array.isArray(value)) {
    const entry = ([key, one]) =>
      el("li", null, el("bdi.key", null, key.replaceAll("_", " ")), " ", outlined(one, concerns));
    return el("ul", null, Object.entries(value).map(entry));
  }
  if (value.every((one) => isPlain(one) && String(one).length < 16)) return own("bdi", value.join(", "));
  return el(
    "ol",
    null,
    firstThose(value, concerns).map((one) => el(concerns(one) ? "li.concerned" : "li", null, outlined(one))),
  );
}
