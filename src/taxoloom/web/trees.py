"""A run's trees, laid out once for each version and then kept, since a large one takes a second."""

from collections.abc import Iterator
from functools import cached_property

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
        words, whole = list(map(name_key, query.split())), name_key(query)
        found = []
        for node, path, name, everything in self._searchable:
            if all(word in everything for word in words):
                texts = [name, *everything.split("\n")[1:]]
                if (at := next((n for n, text in enumerate(texts) if all(w in text for w in words)), None)) is not None:
                    rank = (name != whole) + (at > 0) + (at > len(node.types))
                    found.append((rank, -node.count, len(found), node, path, at))
        matches = [
            Match(id=node.id, name=node.name, path=path, count=node.count, why=_texts(node)[at] if at else None)
            for *_, node, path, at in sorted(found)[:limit]
        ]
        return Page(total=len(found), items=matches)

    @cached_property
    def _searchable(self) -> list[tuple[Branch, list[str], str, str]]:
        return [
            (node, path, name_key(node.name), "\n".join(map(name_key, _texts(node))))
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
