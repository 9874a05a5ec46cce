"""What a learned classifier offers, and what it says of a text."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

NEAR_MISS = 0.5
"""Down to this share of the threshold, a model may be asked about what was refused."""

# From the start of a reason only, since its rest can quote a node such as “failed payments”.
_FAILURE = re.compile(r"the \w+ (failed|could (not )?read)|its cluster could not")


class Label(NamedTuple):
    start: int
    end: int
    node: str | None
    confidence: float = 0.0
    """In the first of the options, even where that was refused."""
    type: str | None = None
    """The raw type of the mention that is the evidence."""
    reason: str | None = None
    evidence: str | None = None
    """A passage like this one that the run put in that node, or the node's own description."""
    options: Sequence[str] = ()
    """The likeliest nodes, the best first."""
    call: int | None = None
    """The model call that decided, if one did."""


class Classifier(Protocol):
    threshold: float
    """The confidence that a label needs by default."""

    def candidates(self, texts: Sequence[str], threshold: float, several: bool) -> list[list[Label]]:
        """For each text, what it may be labelled with. Those under the threshold have no node."""
        ...


def label(
    classifier: Classifier, texts: Sequence[str], threshold: float | None = None, *, several: bool = True
) -> list[list[Label]]:
    """At least one label for each text. Without `several`, a whole document gets exactly one."""
    found = classifier.candidates(texts, classifier.threshold if threshold is None else threshold, several)
    return [settled(text, labels) for text, labels in zip(texts, found, strict=True)]


def settled(text: str, candidates: Sequence[Label]) -> list[Label]:
    """The placed ones and a model's failures; failing those, the nearest miss, which says why the text went nowhere."""
    if kept := [each for each in candidates if each.node or is_failure(each.reason)]:
        return kept
    if candidates:
        return [max(candidates, key=lambda candidate: candidate.confidence)]
    return [
        Label(0, 0, None, reason="nothing in it is like the taxonomy's mentions" if text.strip() else "it has no text")
    ]


def is_failure(reason: str | None) -> bool:
    """A model's failure says nothing of what a passage holds."""
    return bool(reason and _FAILURE.match(reason))
