"""Which node a document's known label names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.tree import ROOT, Taxonomy


class LabelMatcher:
    def __init__(self, tree: Taxonomy) -> None:
        self._tree = tree
        self._by_path = {
            _key(tree[above].name for above in tree.path(node)): node for node in tree.walk() if node != ROOT
        }
        self._by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for path, node in self._by_path.items():
            for start in range(len(path)):
                self._by_ending[path[start:]].append(node)

    def node(self, label: Sequence[str]) -> str | None:
        """By its whole path, by the end of just one path, or by its id. `None` if it names no node, or several."""
        path = _key(label)
        if path not in self._by_ending and self.is_root(label[:1]):
            path = path[1:]
        if path in self._by_path:
            return self._by_path[path]
        if nodes := self._by_ending.get(path):
            return nodes[0] if len(nodes) == 1 else None
        return label[0] if len(label) == 1 and label[0] in self._tree and label[0] != ROOT else None

    def is_root(self, label: Sequence[str]) -> bool:
        return _key(label) == _key([self._tree[ROOT].name])


def _key(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name_key(name.replace("_", " ")) for name in names)
