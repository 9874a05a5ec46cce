"""What lies at each node and under each reason: raw types, a sample of passages, and counts by metadata."""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from taxoloom.corpus.document import Document
from taxoloom.corpus.segments import passage
from taxoloom.runs.evidence import Assignment
from taxoloom.taxonomy.tree import Taxonomy

_REACH = 120
_LONGEST_QUOTE = 300
_MOST_VALUES = 40
_LONGEST_VALUE = 80
_MOST_COLUMNS = 6


@dataclass
class Holding:
    """The mentions of one node, or of one reason for being unplaced."""

    types: Counter[str | None] = field(default_factory=Counter)
    """None stands for stretches of text that gave no mention."""
    documents: list[int] = field(default_factory=list)
    sample: list[tuple[float, Assignment]] = field(default_factory=list)
    """Every mention draws a lot, and the highest stay. So a parent's fair sample lies within its children's."""

    def offer(self, drawn: tuple[float, Assignment], size: int) -> None:
        if len(self.sample) < size:
            heapq.heappush(self.sample, drawn)
        elif drawn[0] > self.sample[0][0]:
            heapq.heapreplace(self.sample, drawn)


class Passage(NamedTuple):
    document: str
    before: str
    trigger: str
    after: str


class Column(NamedTuple):
    name: str
    values: list[str]
    of_document: list[int]
    """Each document's value, as a place in `values`."""


def gather(
    tree: Taxonomy, assignments: Iterable[Assignment], sample_size: int
) -> tuple[dict[str, Holding], dict[str, Holding]]:
    """The holdings by node and by reason. Only a node's sample takes in what lies below it."""
    placed = {node: Holding() for node in tree.nodes}
    unplaced: dict[str, Holding] = defaultdict(Holding)
    draw = random.Random(0).random
    for found in assignments:
        holding = placed[found.node] if found.node else unplaced[found.reason or ""]
        holding.types[found.type] += 1
        holding.documents.append(found.document)
        holding.offer((draw(), found), sample_size)
    for node in reversed(list(tree.walk())):
        for child in tree[node].children:
            for drawn in placed[child].sample:
                placed[node].offer(drawn, sample_size)
    return placed, unplaced


def passage_of(document: Document, found: Assignment, has_triggers: bool) -> Passage:
    text, start, end = document.text, found.start, found.end
    if has_triggers and found.type is not None:
        left, right = passage(text, start, end, _REACH)
        return Passage(document.id, text[left:start], _clipped(text[start:end]), text[end:right])
    # An empty span stands for the whole document.
    return Passage(document.id, _clipped(text[start:end] or text), "", "")


def columns_to_count_by(documents: Sequence[Document]) -> list[Column]:
    """The metadata with few values, and the documents themselves if they are few."""
    names = sorted({name for document in documents for name in document.metadata})
    columns = [_column(name, [document.metadata.get(name, "") for document in documents]) for name in names]
    columns.append(_column("document", [document.id for document in documents]))
    return [column for column in columns if column][:_MOST_COLUMNS]


def counts_by(column: Column, tree: Taxonomy, placed: dict[str, Holding]) -> dict[str, list[int]]:
    """Mentions at or below each node, for each of the column's values."""
    counts: dict[str, list[int]] = {}
    for node in reversed(list(tree.walk())):
        own = [0] * len(column.values)
        for document in placed[node].documents:
            own[column.of_document[document]] += 1
        counts[node] = list(map(sum, zip(own, *(counts[child] for child in tree[node].children), strict=True)))
    return counts


def _column(name: str, cells: list[str]) -> Column | None:
    values = sorted(set(cells)) if len(set(cells)) <= _MOST_VALUES else []
    if len(values) < 2 or max(map(len, values)) > _LONGEST_VALUE:
        return None
    places = {value: place for place, value in enumerate(values)}
    return Column(name, values, [places[cell] for cell in cells])


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"
