"""A run's trees, laid out once for each version and then kept, since a large one takes a second."""

import heapq
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from taxoloom.outputs.report_index import MentionIndex
from taxoloom.outputs.report_shapes import Branch
from taxoloom.outputs.report_view import RunView
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.history import PERSON
from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.nested import nest
from taxoloom.web.errors import NotFound
from taxoloom.web.memo import Memo
from taxoloom.web.replies import Match, Page

_RUNS_KEPT = 4
_TREES_KEPT = 8


class _Searchable(NamedTuple):
    node: Branch
    path: list[str]
    folded: str
    """Its name, raw types and definition, one to a line."""


class ShownTree:
    def __init__(self, folder: RunFolder, index: MentionIndex, stage: str | None) -> None:
        self.view = RunView(folder, index, stage)
        self._index = index

    @cached_property
    def outline_json(self) -> bytes:
        return self.view.outline.model_dump_json().encode()

    @cached_property
    def taxonomy_json(self) -> bytes:
        return nest(self.view.tree, self._index.mentions_by_type, self._index.labels).to_json().encode()

    def require(self, node: str) -> str:
        if node not in self.view.tree and all(group.id != node for group in self.view.outline.unplaced):
            raise NotFound(f"This tree has no node {node!r}.")
        return node

    def search(self, query: str, limit: int) -> Page[Match]:
        """Whole names first, then parts of names, raw types and definitions; the larger nodes first among equals."""
        whole, found = name_key(query), self._searchable
        for word in map(name_key, query.split()):
            found = [entry for entry in found if word in entry.folded]
        # The longest word says best where the match lies.
        word = max(map(name_key, query.split()), key=len, default="")

        def line(entry: _Searchable) -> int:
            return entry.folded.count("\n", 0, entry.folded.index(word))

        def rank(entry: _Searchable) -> tuple[bool, bool, bool, int]:
            at = line(entry)
            return not entry.folded.startswith(f"{whole}\n"), at > 0, at > len(entry.node.types), -entry.node.count

        best = ((entry.node, entry.path, line(entry)) for entry in heapq.nsmallest(limit, found, key=rank))
        matches = [
            Match(id=node.id, name=node.name, path=path, count=node.count, why=_texts(node)[at] if at else None)
            for node, path, at in best
        ]
        return Page(total=len(found), items=matches)

    @cached_property
    def _searchable(self) -> list[_Searchable]:
        return [
            _Searchable(node, path, "\n".join(map(name_key, _texts(node))))
            for top in self.view.outline.root.children
            for node, path in _with_paths(top, [])
        ]


class Trees:
    def __init__(self) -> None:
        self._indexes: Memo[MentionIndex] = Memo(_RUNS_KEPT)
        self._trees: Memo[ShownTree] = Memo(_TREES_KEPT)

    def of(self, folder: RunFolder, stage: str | None) -> ShownTree:
        # One snapshot of the database, though a worker may be writing to it.
        folder.db.execute("BEGIN")
        kept = folder.history.stages_with_trees()
        if not kept or (stage and stage not in kept):
            raise NotFound(f"This run has no tree{f' of the {stage} stage' if stage else ' yet'}.")
        # The steps' times also tell a folder from another that has taken its name.
        steps = [step for step in folder.history.steps() if step.agent != PERSON], folder.fact("state")

        def lay_out() -> ShownTree:
            return ShownTree(folder, self._indexes.get(folder.path, steps, lambda: MentionIndex(folder)), stage)

        return self._trees.get((folder.path, stage), (steps, folder.history.version()), lay_out)


def _texts(node: Branch) -> list[str]:
    return [node.name, *(label for label, _ in node.types), node.definition]


def _with_paths(node: Branch, above: list[str]) -> Iterator[tuple[Branch, list[str]]]:
    yield node, above
    for child in node.children:
        yield from _with_paths(child, [*above, node.name])
