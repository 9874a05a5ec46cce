// The run's terms in plain words.

const ORIGINS = new Map([
  ["user", ["Given by you", "You named this category, in the run’s settings or by hand."]],
  ["seed", ["From your taxonomy", "Part of the existing taxonomy that this run extended."]],
  ["corpus", ["Found in the texts", "Built by grouping what the texts say."]],
  ["frequent", ["Frequent type", "One type that occurs so often that it got a category of its own."]],
  ["topic", ["From a topic", "Suggested by a topic that runs through the texts."]],
  ["ontology", ["From your lists", "Taken from a list of relations or events that you supplied."]],
  ["knowledge", ["Added to fill a gap", "Added to round out the tree, not drawn from the texts."]],
]);

const NO_EVIDENCE = ["No evidence", "Nothing in the texts supports this category."];

const PINNED = ["Pinned", "No later stage or update may rename, move, merge or remove this category."];

const STAGES = new Map([
  ["inducer", ["Building the tree", "from the texts upwards"]],
  ["expander", ["Refining the tree", "from the top down"]],
  ["enricher", ["Adding categories", "from frequent types, topics and your lists"]],
  ["finisher", ["Finishing", "evidence and shape"]],
  ["update", ["Adding new texts", "to the finished tree"]],
]);

const PERSON = "person";

const AGENTS = new Map([
  ["probe", "checks that the model answers"],
  ["seeder", "puts in the categories that you gave"],
  ["filter", "keeps the documents that are about the subject"],
  ["spanner", "picks out the words that state each point"],
  ["clusterer", "gathers similar texts under your categories"],
  ["cluster_namer", "names the new branches"],
  ["grafter", "adds the named branches to the tree"],
  ["assigner", "puts labelled documents under your categories"],
  ["trainer", "learns which phrases go with each category"],
  ["discoverer", "gathers new phrases into missing categories"],
  ["extractor", "finds the events in the texts"],
  ["namer", "names each document’s main point"],
  ["classifier", "sorts types into the top level"],
  ["generator", "groups related types into categories"],
  ["merger", "unites the proposed groups"],
  ["judger", "decides whether two categories are the same"],
  ["layer_expander", "fills gaps and regroups, level by level"],
  ["final_judger", "checks the new categories for doubles"],
  ["collector", "gathers candidates for new categories"],
  ["conceptualizer", "turns topics and list entries into categories"],
  ["positioner", "finds the place for each new category"],
  ["verifier", "looks for evidence for added categories"],
  ["shaper", "tidies the shape of the tree"],
  [PERSON, "changes the tree by hand"],
  ["matcher", "matches what new texts say to the old categories"],
  ["arbiter", "picks between categories that fit a text equally well"],
  ["drafter", "writes a whole tree at once"],
  ["filer", "files what the texts say under the tree"],
  ["bridger", "adds categories between the general and the particular"],
  ["layerer", "builds the tree one level at a time"],
  ["deepener", "divides crowded categories"],
  ["widener", "adds categories for what fits none"],
  ["labeller", "names what fits no category"],
  ["brancher", "turns such names into new categories"],
]);

const NOT_IN_TREE = "That category is not in this tree: it was merged or removed, or was made later.";
const USERS_OWN = new Set(["user", "seed"]);
const REWORDED = /^(renamed|redefined) /;
const EXTRACTIVE = "No language model wrote this definition: it is put together from the sources’ own words.";

const originWords = (origin) => ORIGINS.get(origin) ?? [origin, ""];
const stageWords = (stage) => STAGES.get(stage) ?? [capitalised(stage), ""];
const agentName = (agent) => capitalised(agent.replaceAll("_", " "));
const capitalised = (words) => words.charAt(0).toUpperCase() + words.slice(1);
const number = new Intl.NumberFormat("en").format;
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const columnName = (name) => name.replace(/(.*):year$/, "year of $1");
const categories = (count) => counted(count, "category", "categories");

function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  return part && share < 0.1 ? "<0.1%" : `${share.toFixed(share && share < 10 ? 1 : 0)}%`;
}

const credit = (agent, model, run) =>
  agent === PERSON ? "Changed by hand" : `${agentName(agent)}, by ${deciderName(model, run)}`;

function deciderName(model, run) {
  return model ?? (run.mode === "local" ? "local mode" : "a fixed rule, no model");
}
