"""A run's mentions as arrays, in a fixed random order. It holds nothing of the tree, so edits leave it good."""

import json
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoloom.outputs.language_tags import language_tag
from taxoloom.outputs.report_decisions import summary_of
from taxoloom.runs.folder import RunFolder

_MOST_VALUES = 40
_LONGEST_VALUE = 80
_MOST_COLUMNS = 6
_TEXTS_FOR_LANGUAGE = 200

Integers = NDArray[np.intp]


class Grouping(NamedTuple):
    name: str
    values: list[str]
    of_document: Integers
    """Each document's value, as a place in `values`."""


class MentionIndex:
    """Gaps count as mentions here. Each mention has a lot, its place in the random order."""

    def __init__(self, folder: RunFolder) -> None:
        self.summary = summary_of(folder)
        self.mentions_by_type, self.labels = folder.evidence.type_facts()
        # Whole columns come over several times faster than rows.
        ids, documents, keys = _columns(folder, "mentions", "id", "document", "type")
        gaps, gap_documents, reasons = _columns(folder, "gaps", "rowid", "document", "reason")
        self.types = {key: kind for kind, key in enumerate(self.labels)}
        self.reasons = {reason: kind for kind, reason in enumerate(dict.fromkeys(reasons), start=len(self.types))}
        kinds = [*map(self.types.__getitem__, keys), *map(self.reasons.__getitem__, reasons)]
        order = np.random.RandomState(0).permutation(len(kinds))
        self.kind: Integers = np.array(kinds, np.intp)[order]
        """By lot: a mention's place in `types`, or a gap's in `reasons`."""
        self.row: Integers = np.array(ids + gaps, np.intp)[order]
        self.document: Integers = np.array(documents + gap_documents, np.intp)[order]
        self.lot_of_mention: Integers = np.zeros(max(ids, default=0) + 1, np.intp)
        self.lot_of_mention[ids] = np.argsort(order)[: len(ids)]
        self.groupings = _groupings(folder)
        texts = folder.db.execute("SELECT text FROM documents ORDER BY position LIMIT ?", (_TEXTS_FOR_LANGUAGE,))
        self.language = language_tag([text for (text,) in texts])


def _columns(folder: RunFolder, table: str, *names: str) -> list[list]:  # type: ignore[type-arg]
    listed = ", ".join(f"json_group_array({name})" for name in names)
    return [json.loads(column) for column in folder.db.execute(f"SELECT {listed} FROM {table}").fetchone()]


def _groupings(folder: RunFolder) -> list[Grouping]:
    """The metadata with few values, and the documents themselves if they are few."""
    rows = folder.db.execute("SELECT id, metadata FROM documents ORDER BY position").fetchall()
    metadata = json.loads(f"[{','.join(row['metadata'] for row in rows)}]")
    found = [_grouping(name, [one.get(name, "") for one in metadata]) for name in sorted(set().union(*metadata))]
    found.append(_grouping("document", [row["id"] for row in rows]))
    return [grouping for grouping in found if grouping][:_MOST_COLUMNS]


def _grouping(name: str, cells: list[str]) -> Grouping | None:
    values = sorted(set(cells)) if len(set(cells)) <= _MOST_VALUES else []
    if len(values) < 2 or max(map(len, values)) > _LONGEST_VALUE:
        return None
    places = {value: place for place, value in enumerate(values)}
    return Grouping(name, values, np.array([places[cell] for cell in cells], np.intp))
