// One decision: the question, the answer and the changes to the tree, side by side.

import { choice, fill, own, problem } from "./controls.js";
import { duration, money, OUTCOMES, stageTitle } from "./words.js";

let exact = false;

export function decisionView(call) {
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
  const [asked, answered] = [el("div"), el("div")];
  function draw() {
    fill(asked, written(question));
    fill(answered, call.reply ? written(call.reply) : el("p.hint", null, "There was no answer."));
  }
  function onchange({ target }) {
    exact = target.checked;
    draw();
  }
  draw();
  const change = ({ summary, node, target }) => {
    const words = capitalised(summary);
    return own("li", node ? el("a", { href: nodeAddress(target ?? node) }, words) : words);
  };
  const changes = call.edits.length
    ? paged(el("ol.changes"), call.edits, 30, change)
    : el("p.hint", null, "None came straight from this answer.");
  return [
    el("h2", null, `${agentName(call.agent)}, decision ${call.id}`),
    AGENTS.has(call.agent) && call.agent !== PERSON && el("p", null, `This agent ${AGENTS.get(call.agent)}.`),
    el("p.facts", null, facts.filter(Boolean).join(" · ")),
    call.outcome !== "ok" && problem(OUTCOMES.get(call.outcome), call.problem && `: ${call.problem}`),
    !isLocal && el("details", null, el("summary", null, "The agent’s standing instructions"), own("pre", instructions)),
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

/** Questions and answers are JSON, unless an answer is garbled. */
function written(text) {
  try {
    return exact ? own("pre", text) : el("div.data", null, outlined(JSON.parse(text)));
  } catch {
    return own("pre", text);
  }
}

function outlined(value) {
  const isPlain = (one) => one === null || typeof one !== "object";
  if (isPlain(value) || !Object.keys(value).length)
    return own("bdi", isPlain(value) ? String(value ?? "none") : "none");
  if (!Array.isArray(value)) {
    const entry = ([key, one]) => el("li", null, el("bdi.key", null, key.replaceAll("_", " ")), " ", outlined(one));
    return el("ul", null, Object.entries(value).map(entry));
  }
  if (value.every((one) => isPlain(one) && String(one).length < 16)) return own("bdi", value.join(", "));
  return el(
    "ol",
    null,
    value.map((one) => el("li", null, outlined(one))),
  );
}
