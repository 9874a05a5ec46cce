"""What differs between two trees, given what is known of their common past and of the mentions that both hold."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Literal, get_args

from pydantic import BaseModel

from taxoloom.taxonomy.diff_text import diff_lines
from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.nested import Node
from taxoloom.terminal import Shown

Kind = Literal["added", "removed", "moved", "renamed", "merged", "redefined"]
KINDS: tuple[Kind, ...] = get_args(Kind)

Path = tuple[str, ...]
"""A node by the names down to it. Ids cannot serve: a file may have none, and two runs both have an n1."""


class Place(BaseModel):
    id: str
    name: str
    path: list[str]
    """The names from the top level down to the node's own."""
    definition: str
    count: int


class Difference(BaseModel):
    before: Place | None
    after: Place | None
    """Of a merged node, the one that it went into."""


class Mentions(BaseModel):
    shared: int
    moved: int
    """Shared mentions that lie elsewhere, and did not just follow their node."""
    only_before: int
    only_after: int


class Diff(Shown, BaseModel):
    related: bool
    """Whether the two have a common past, so that nodes were matched by their ids."""
    added: list[Difference] = []
    removed: list[Difference] = []
    moved: list[Difference] = []
    renamed: list[Difference] = []
    merged: list[Difference] = []
    redefined: list[Difference] = []
    mentions: Mentions | None = None
    """Known only between two runs."""

    def by_kind(self) -> dict[Kind, list[Difference]]:
        return {kind: getattr(self, kind) for kind in KINDS}

    def printout(self) -> Iterator[str]:
        return diff_lines(self)


class Side:
    def __init__(self, root: Node) -> None:
        self.nodes: dict[Path, Node] = dict(_paths(root, ()))
        self.by_id = {node.id: path for path, node in self.nodes.items() if node.id}

    def place(self, path: Path) -> Place:
        node = self.nodes[path]
        return Place(id=node.id, name=node.name, path=list(path), definition=node.definition, count=node.count)


Overlap = Counter[tuple[Path | None, Path | None]]
"""How many things lie at each node before and at each node after. `None` stands for unplaced."""


class Comparison:
    """Pairs the nodes, by the surest sign first: `same` ids, names, ids that look kept, and then what nodes hold."""

    def __init__(self, before: Side, after: Side, same: set[str] | None, overlap: Overlap) -> None:
        """`same` is `None` where no log says which ids mean the same on both sides."""
        self._before, self._after, self._overlap = before, after, overlap
        self._partner: dict[Path, Path] = {(): ()}
        self._pair_by(lambda _, node: node.id if node.id in (same or ()) else None)
        self._pair_by(lambda path, _: tuple(map(name_key, path)))
        self._pair_by(lambda path, _: tuple(map(name_key, path[-2:])))
        self._pair_by(lambda _, node: name_key(node.name))
        self.related = self._ids_look_kept() if same is None else bool(same)
        if same is None and self.related:
            self._pair_by(lambda _, node: node.id or None)
        self._pair_by_holdings()

    def diff(self, fates: Mapping[str, str | None], totals: tuple[int, int] | None) -> Diff:
        """`fates` has, by id, what the log says a node was merged into, or `None` if it was removed."""
        found, heirs = Diff(related=self.related), self._heirs(fates)

        def note(kind: Kind, old: Path | None, new: Path | None) -> None:
            before = None if old is None else self._before.place(old)
            getattr(found, kind).append(
                Difference(before=before, after=None if new is None else self._after.place(new))
            )

        for old, node in self._before.nodes.items():
            if (new := self._partner.get(old)) is None:
                note("merged" if old in heirs else "removed", old, heirs.get(old))
                continue
            if old and new[:-1] != self._partner.get(old[:-1], heirs.get(old[:-1])):
                note("moved", old, new)
            if old and node.name != self._after.nodes[new].name:
                note("renamed", old, new)
            elif old and node.definition != self._after.nodes[new].definition:
                note("redefined", old, new)
        kept = set(self._partner.values())
        for new in (path for path in self._after.nodes if path not in kept):
            note("added", None, new)
        if totals:
            shared = self._overlap.total()
            stayed = sum(self._overlap[pair] for pair in [(None, None), *heirs.items(), *self._partner.items()])
            only = [total - shared for total in totals]
            found.mentions = Mentions(shared=shared, moved=shared - stayed, only_before=only[0], only_after=only[1])
        return found

    def _pair_by(self, sign: Callable[[Path, Node], Hashable]) -> None:
        """Those that are alone with their sign, among the unpaired of each side."""
        sharing: dict[Hashable, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
        sides = ((self._before, set(self._partner)), (self._after, set(self._partner.values())))
        for number, (side, paired) in enumerate(sides):
            for path, node in side.nodes.items():
                if path not in paired and (key := sign(path, node)) is not None:
                    sharing[key][number].append(path)
        self._partner |= {olds[0]: news[0] for olds, news in sharing.values() if len(olds) == len(news) == 1}

    def _ids_look_kept(self) -> bool:
        """Two runs from one list of domains agree on those ids, and on no other."""
        pairs = [
            (self._before.nodes[old], self._after.nodes[self._after.by_id[id_]])
            for id_, old in self._before.by_id.items()
            if old and id_ in self._after.by_id
        ]
        alike = sum(name_key(a.name) == name_key(b.name) or "" != a.definition == b.definition for a, b in pairs)
        return 2 * alike > len(pairs)

    def _pair_by_holdings(self) -> None:
        """Two nodes are one if they share more than half of what either holds."""
        both: Counter[tuple[Path, Path]] = Counter()
        held_before: Counter[Path] = Counter()
        held_after: Counter[Path] = Counter()
        for (old, new), count in self._overlap.items():
            held_before.update(dict.fromkeys(_down_to(old), count))
            held_after.update(dict.fromkeys(_down_to(new), count))
            both.update({(a, b): count for a in _down_to(old) for b in _down_to(new)})
        shares = {(a, b): count / (held_before[a] + held_after[b] - count) for (a, b), count in both.items()}
        taken = set(self._partner.values())
        for old, new in sorted(shares, key=lambda pair: (-shares[pair], abs(len(pair[0]) - len(pair[1])), pair)):
            if shares[old, new] > 0.5 and old not in self._partner and new not in taken:
                self._partner[old] = new
                taken.add(new)

    def _heirs(self, fates: Mapping[str, str | None]) -> dict[Path, Path]:
        """What each merged node went into: by the log, or else where more than half of its own holdings lie."""
        spread: dict[Path | None, Counter[Path | None]] = defaultdict(Counter)
        for (old, new), count in self._overlap.items():
            spread[old][new] = count
        heirs = {}
        for old, node in self._before.nodes.items():
            heir = None
            if old in self._partner:
                continue
            if node.id in fates:
                heir = self._after.by_id.get(fates[node.id] or "")
            elif old in spread:
                ((largest, count),) = spread[old].most_common(1)
                # A removed node leaves its mentions to its parent.
                if 2 * count > spread[old].total() and largest != self._partner.get(old[:-1]):
                    heir = largest
            if heir is not None:
                heirs[old] = heir
        return heirs


def shared_members(before: Side, after: Side) -> Overlap:
    """For files, which list their nodes' raw types but no mentions."""
    homes = {name_key(member): path for path, node in before.nodes.items() for member in node.members}
    return Counter(
        (homes[key], path) for path, node in after.nodes.items() for key in map(name_key, node.members) if key in homes
    )


def _paths(node: Node, path: Path) -> Iterator[tuple[Path, Node]]:
    yield path, node
    for child in node.children:
        yield from _paths(child, (*path, child.name))


def _down_to(path: Path | None) -> list[Path]:
    return [path[:depth] for depth in range(1, len(path or ()) + 1)] if path else []
