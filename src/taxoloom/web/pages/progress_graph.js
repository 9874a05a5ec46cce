// The method as a graph: its stages from left to right, each with its steps, and the one at work lit.

import { duration } from "./words.js";

const AHEAD = {
  expander: ["judger", "layer_expander", "final_judger"],
  enricher: ["collector", "conceptualizer", "judger", "positioner"],
  finisher: ["verifier", "shaper"],
};

/** The steps that a stage always takes. Any others appear as they are reached. */
function planned({ method, extract }, stage) {
  if (stage !== "inducer") return AHEAD[stage] ?? [];
  if (method === "taxoscale") return ["clusterer", "cluster_namer", "grafter"];
  return method === "chisagent"
    ? [extract === "events" ? "extractor" : "namer", "classifier", "generator", "merger"]
    : [];
}

export function stageGraph(run) {
  const live = run.state === "running" ? run.live : null;
  function stageCard({ name, state, seconds }) {
    const [title, gloss] = stageWords(name);
    const taken = run.status.checkpoints.filter((step) => step.stage === name);
    const working = live?.stage === name && live.agent;
    const reached = [...taken.map((step) => step.agent), working].filter(Boolean);
    const plan = state === "done" || state === "off" ? [] : planned(run, name);
    const ahead = plan.slice(plan.findLastIndex((agent) => reached.includes(agent)) + 1);
    const steps = [...new Set([...reached, ...ahead])].map((agent) =>
      stepRow(agent, taken.filter((step) => step.agent === agent).length, agent === working && live),
    );
    const result = taken.length && `${categories(taken.at(-1).nodes)}, ${duration(seconds)}`;
    const footing = {
      off: "Not part of this run",
      waiting: "Still to come",
      done: result || "Nothing to do",
      paused: "Waiting here",
      running: "At work",
    };
    return el(
      "li",
      { "data-state": state, "aria-current": state === "running" ? "step" : null },
      el("h3", null, title),
      el("p.hint", null, gloss),
      el("ol", null, steps),
      el("p.footing", null, footing[state] ?? "Stopped here"),
    );
  }
  return el("ol.graph", { "aria-label": "The stages of the run" }, run.status.stages.map(stageCard));
}

function stepRow(agent, times, live) {
  const bar = live && {
    "aria-label": `${agentName(agent)}’s progress`,
    ...(live.total && { value: live.done, max: live.total }),
  };
  return el(
    "li",
    { "data-step": live ? "live" : times ? "taken" : "ahead" },
    el("b", null, agentName(agent)),
    times > 1 && el("span.count", null, `${times} rounds`),
    el("span.hint", null, AGENTS.get(agent)),
    bar && el("progress", bar),
    live?.total && el("span.hint", null, `${number(live.done)} of ${number(live.total)}`),
  );
}
