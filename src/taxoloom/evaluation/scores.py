"""The result of an evaluation, as Python and the JSON have it."""

from collections.abc import Iterator

from pydantic import BaseModel

from taxoloom.evaluation.metrics import METRICS
from taxoloom.evaluation.scores_text import score_lines
from taxoloom.runs.calls import Usage
from taxoloom.taxonomy.names import name_key
from taxoloom.terminal import Shown

Scores = dict[str, float | None]


class TreeScores(BaseModel):
    name: str
    scores: Scores
    """By metric; `None` where it was not measured."""
    not_measured: dict[str, str]
    """What each of those needs."""
    domains: dict[str, Scores]
    findings: dict[str, list[str]]
    """The nodes and edges behind a score."""


class Agreement(BaseModel):
    raters: int
    alpha: Scores
    """Krippendorff's alpha for interval data, by dimension and for `all`."""


class Evaluation(Shown, BaseModel):
    embedder: str
    threshold: float
    threshold_source: str
    duplicate_threshold: float
    judge: str | None
    reference: str | None
    heldout: str | None
    rests_on: dict[str, str]
    """For each metric that has them, the embedder, threshold and judge for which its scores hold."""
    trees: list[TreeScores]
    agreement: Agreement | None = None
    notes: list[str]
    usage: Usage

    def printout(self) -> Iterator[str]:
        return score_lines(self)

    def measured(self) -> list[str]:
        return [key for key in METRICS if any(tree.scores[key] is not None for tree in self.trees)]

    def unmeasured(self) -> dict[str, list[str]]:
        """The labels of the metrics that no tree has, by what they need."""
        needs: dict[str, list[str]] = {}
        for key in [key for key in METRICS if key not in self.measured()]:
            needs.setdefault(self.trees[0].not_measured[key], []).append(METRICS[key].label)
        return needs

    def setting(self) -> dict[str, str]:
        lines = {
            "Embedder": self.embedder,
            "Threshold": f"{self.threshold}, {self.threshold_source}; near-duplicates {self.duplicate_threshold}",
            "Judge": self.judge or "none",
            "Reference": self.reference,
            "Held out": self.heldout,
        }
        return {name: text for name, text in lines.items() if text}

    def by_domain(self) -> list[tuple[str, str, Scores]]:
        """Domain, tree and scores, with the domains that trees share side by side."""
        groups: dict[str, list[tuple[str, str, Scores]]] = {}
        for tree in self.trees:
            for domain, scores in tree.domains.items():
                groups.setdefault(name_key(domain), []).append((domain, tree.name, scores))
        return [row for rows in groups.values() for row in rows]

    def domain_metrics(self) -> list[str]:
        rows = self.by_domain()
        return [key for key in METRICS if any(scores.get(key) is not None for *_, scores in rows)]
