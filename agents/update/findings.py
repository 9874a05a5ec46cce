"""Which of a run's findings are older than its update, and adding the new ones to them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from taxoloom.agents.context import Run
from taxoloom.agents.geometry import packed
from taxoloom.runs.evidence import EvidenceStore, Gap, Mention, RawType, Stretch
from taxoloom.vectors.embedder import Vectors, unit
from taxoloom.vectors.event_types import type_vectors

NO_FIT = "it fits no node, and too few are like it to make a new one"


class Before(BaseModel):
    """How much the run held before its update. New documents and mentions come after these, so old numbers hold."""

    documents: int
    mentions: int
    stragglers: list[Stretch]
    """What earlier updates could not place. It may yet join a new theme."""

    @classmethod
    def of(cls, run: Run) -> "Before":
        return cls.model_validate(run.folder.fact("update"))

    @classmethod
    def now(cls, evidence: EvidenceStore) -> "Before":
        stragglers = [Stretch(*gap[:3]) for gap in evidence.gaps() if gap.reason == NO_FIT]
        return cls(documents=len(evidence.texts()), mentions=len(evidence.mentions()), stragglers=stragglers)


def forget_new_findings(run: Run) -> None:
    """A step that is taken again, after a kill, starts from what it had the first time."""
    before, known = Before.of(run), {*run.tree.homes(), *run.tree.unplaced}
    mentions = run.mentions[: before.mentions]
    gaps = [gap for gap in run.folder.evidence.gaps() if gap.document < before.documents and gap.reason != NO_FIT]
    run.save_findings(mentions, _counted([raw for raw in run.types.values() if raw.key in known], mentions), gaps)


def add_findings(run: Run, mentions: Sequence[Mention], types: Sequence[RawType], gaps: Sequence[Gap]) -> None:
    """A type that the run has keeps its label and samples, and so its node."""
    first = Before.of(run).documents
    run.mentions = [*run.mentions, *mentions]
    every = _counted(list(({raw.key: raw for raw in types} | run.types).values()), run.mentions)
    every = [raw._replace(vector=packed(vector)) for raw, vector in zip(every, _vectors(run, every), strict=True)]
    left_out = [gap for gap in run.left_out if gap.document >= first]
    run.save_findings(run.mentions, every, [*run.folder.evidence.gaps(), *left_out, *gaps])


def open_types(run: Run) -> list[str]:
    """The types that this update has to place: the new ones, and stragglers that have turned up again."""
    homes, unplaced = run.tree.homes(), run.tree.unplaced
    seen = {mention.type for mention in run.mentions[Before.of(run).mentions :]}
    return sorted(key for key in seen if key not in homes and unplaced.get(key, NO_FIT) == NO_FIT)


def _counted(types: Sequence[RawType], mentions: Sequence[Mention]) -> list[RawType]:
    counts = Counter(mention.type for mention in mentions)
    return [raw._replace(mentions=counts[raw.key]) for raw in types]


def _vectors(run: Run, types: Sequence[RawType]) -> Vectors:
    """All anew, since an embedder that is learned from the corpus has changed with it."""
    labels = [raw.label for raw in types]
    if run.finds_events or not types:
        return type_vectors(labels, [raw.samples if run.is_local else [] for raw in types], run.embedder)
    vectors, rows = run.embedder.embed(run.distinct_texts), run.rows_by_type()
    held = unit(np.array([vectors[rows.get(raw.key, [])].sum(axis=0) for raw in types]))
    return held if run.is_local else unit(held + run.embedder.embed(labels))
