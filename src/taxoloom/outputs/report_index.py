"""A run's mentions as arrays, in a fixed random order. It holds nothing of the tree, so edits leave it good."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taxoloom.outputs.language_tags import tag_of_corpus
from taxoloom.outputs.report_decisions import summary_of
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.groups import small_groupings

Integers = NDArray[np.intp]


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
        order = self._order = np.random.RandomState(0).permutation(len(kinds))
        self.kind: Integers = np.array(kinds, np.intp)[order]
        """By lot: a mention's place in `types`, or a gap's in `reasons`."""
        self.row: Integers = np.array(ids + gaps, np.intp)[order]
        self.document: Integers = np.array(documents + gap_documents, np.intp)[order]
        self.lot_of_mention: Integers = np.zeros(max(ids, default=0) + 1, np.intp)
        self.lot_of_mention[ids] = np.argsort(order)[: len(ids)]
        self.groupings = small_groupings(folder)
        self.groups_of_documents = [np.array(grouping.of_document, np.intp) for grouping in self.groupings]
        self.language = tag_of_corpus(folder)
        self._spans: Integers | None = None

    def spans(self, folder: RunFolder) -> Integers:
        """By lot, the start and the end. Only a search needs them."""
        if self._spans is None:
            both = [np.array(_columns(folder, table, "start", "end"), np.intp) for table in ("mentions", "gaps")]
            self._spans = np.hstack(both).T[self._order]
        return self._spans


def _columns(folder: RunFolder, table: str, *names: str) -> list[list[Any]]:
    listed = ", ".join(f"json_group_array({name})" for name in names)
    return [json.loads(column) for column in folder.db.execute(f"SELECT {listed} FROM {table}").fetchone()]
