// The service's terms in plain words. Those of the tree are in explorer_words.js.

const STATES = {
  queued: "Waiting its turn",
  running: "Working",
  interrupted: "Interrupted",
  paused: "Paused",
  failed: "Stopped by a problem",
  done: "Finished",
};

export const stateWords = (run) => (awaitsReview(run) ? "Waiting for your review" : STATES[run.state]);
export const awaitsReview = (run) => run.state === "paused" && run.status?.review;
export const isActive = (run) => run.state === "running" || run.state === "queued";
export const stageTitle = (stage) => stageWords(stage)[0];
export const subjectOf = (run) => capitalised(run.subject || run.id);

/** Each point at which a run can wait: when that is (if New run offers it), and what there is to look at. */
export const REVIEW_POINTS = new Map([
  ["domains", ["Once the top level is set", "the top level"]],
  ["inducer", ["After building the tree", "the tree as it was first built"]],
  ["expander", ["After refining the tree", "the refined tree"]],
  ["topics", [null, "the suggested topics, in the file topics.txt in the run’s folder"]],
  ["enricher", ["After adding categories", "the added categories"]],
  ["finisher", ["Before it ends", "the finished tree"]],
]);

export const OUTCOMES = new Map([
  ["ok", "Answered"],
  ["partial", "Answered in part"],
  ["garbled", "Unreadable answer"],
  ["cut_off", "Answer cut short"],
  ["overflow", "Question too long"],
  ["refused", "Refused"],
  ["error", "No answer"],
]);

export const TOKENS =
  "Models count text in tokens: a token is about one Chinese character, or most of an English word.";

/** Prices come without a currency. */
export const money = new Intl.NumberFormat("en", {
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
  maximumSignificantDigits: 2,
  roundingPriority: "morePrecision",
}).format;

export function fileSize(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${number(Math.round(bytes / 1000 ** power))} ${["bytes", "KB", "MB", "GB"][power]}`;
}

export function duration(seconds) {
  if (seconds < 1) return "under a second";
  if (seconds < 90) return counted(Math.round(seconds), "second");
  return seconds < 5400 ? counted(Math.round(seconds / 60), "minute") : `${(seconds / 3600).toFixed(1)} hours`;
}

export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
