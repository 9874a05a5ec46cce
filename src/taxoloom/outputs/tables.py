"""A taxonomy's nodes and a run's assignments, as tables."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from taxoloom.corpus.seed_entries import TREE_SHEET
from taxoloom.corpus.segments import passage
from taxoloom.outputs.cells import kind_of_cell, kind_of_column, typed
from taxoloom.outputs.sheets import Cell, Heading, Kind, Sheet, apart_from
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.groups import natural_rank
from taxoloom.runs.tree import current_tree
from taxoloom.taxonomy.nested import Node

PASSAGE_REACH = 120
_WHOLE_NUMBERS = ("count", "depth", "order", "start", "end")


class Place(NamedTuple):
    node: Node
    parent: str | None
    names: tuple[str, ...]
    """From the top level down to the node; empty for the root."""


def places(node: Node, parent: str | None = None, names: tuple[str, ...] = ()) -> Iterator[Place]:
    """Parents first."""
    yield Place(node, parent, names)
    for child in node.children:
        yield from places(child, node.id, (*names, child.name))


def node_sheet(root: Node) -> Sheet:
    headings = _headings("name count definition path id parent_id depth order origin")
    found = list(places(root))
    rows = [
        (node.name, node.count, node.definition, " > ".join(names), node.id, parent, len(names), order, node.origin)
        for order, (node, parent, names) in enumerate(found, start=1)
    ]
    return Sheet(TREE_SHEET, headings, rows, len(rows), [len(place.names) for place in found])


def assignment_sheet(folder: RunFolder) -> Sheet:
    """The rows of `assignments.jsonl`, each with its node's place, its passage and its document's other columns."""
    tree, documents = folder.history.latest_tree(), folder.evidence.documents()
    assert tree
    _, labels = folder.evidence.type_facts()
    is_whole = folder.fact("config")["extract"] == "none"
    headings = _headings("doc_id top_level node quote passage path node_id type start end reason")
    names = list(dict.fromkeys(name for document in documents for name in document.metadata))
    columns = [_typed([document.metadata.get(name, "") for document in documents]) for name in names]
    headings += [Heading(name, kind) for name, (kind, _) in zip(apart_from(headings, names), columns, strict=True)]
    described: dict[str | None, tuple[str | None, str | None, str | None]] = {None: (None, None, None)}
    for place in places(current_tree(folder)):
        described[place.node.id] = (next(iter(place.names), None), place.node.name, " > ".join(place.names))

    def rows() -> Iterator[Sequence[Cell]]:
        ranks = [natural_rank(document.id) for document in documents]
        found = sorted(folder.evidence.assignments(tree), key=lambda assignment: ranks[assignment.document])
        for position, start, end, node, key, reason in found:
            document, (top, name, path) = documents[position], described[node]
            quote = document.text[start:end]
            if key is None or is_whole:
                # An empty span stands for the whole document.
                around = quote or document.text
            else:
                around = document.text[slice(*passage(document.text, start, end, PASSAGE_REACH))]
            yield (
                *(document.id, top, name, quote, around, path, node, key and labels[key], start, end, reason),
                *[cells[position] for _, cells in columns],
            )

    (length,) = folder.db.execute("SELECT (SELECT count(*) FROM mentions) + (SELECT count(*) FROM gaps)").fetchone()
    return Sheet("Assignments", headings, rows(), length)


def _headings(names: str) -> list[Heading]:
    return [Heading(name, int if name in _WHOLE_NUMBERS else str) for name in names.split()]


def _typed(cells: list[str]) -> tuple[Kind, list[Cell]]:
    values = set(cells)
    kind = kind_of_column({kind_of_cell(value) for value in values if value})
    converted = {value: typed(value, kind) for value in values}
    return kind, [converted[cell] for cell in cells]
