"""The taxonomy that the agents share. It changes only through the edits in `edits.py`."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from pydantic import BaseModel

from taxoloom.taxonomy.names import name_key

ROOT = "root"
BY_PERSON = "a person"
"""Begins the reason of a type that a person left unplaced."""

Origin = Literal["user", "seed", "corpus", "knowledge", "frequent", "topic", "ontology"]


class Concept(BaseModel):
    name: str
    definition: str = ""
    origin: Origin = "corpus"
    parent: str | None = None
    children: list[str] = []
    members: list[str] = []
    """Keys of the raw types whose mentions lie here."""
    claimed: dict[int, str] = {}
    """Single mentions that lie here wherever their type does, each with its type."""
    terms: list[str] = []
    """Phrases that stand for it, the best first, where the method ranks any."""
    pinned: bool = False
    """By a person. It is fixed, nothing leaves it, and if it is a leaf it stays one."""

    @property
    def given(self) -> bool:
        """A domain, a node of the seed, or one that a person added."""
        return self.origin in ("user", "seed")

    @property
    def fixed(self) -> bool:
        """Agents leave its name, definition and place as they are."""
        return self.pinned or self.given

    @property
    def is_pinned_leaf(self) -> bool:
        return self.pinned and not self.children

    @property
    def holds_mentions(self) -> bool:
        return bool(self.members or self.claimed)

    def share_of(self, types: Iterable[str]) -> tuple[list[str], dict[int, str]]:
        """Its members and its claimed mentions that are of these types."""
        wanted = set(types)
        claimed = {mention: key for mention, key in self.claimed.items() if key in wanted}
        return [key for key in self.members if key in wanted], claimed


class UnplacedMention(NamedTuple):
    type: str
    reason: str


class _Arrivals:
    """Lists that only grow at the end are sorted by time of arrival, so an entry is found by bisection."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._times = {entry: time for time, entry in enumerate(entries)}
        self._now = len(self._times)

    def append(self, held: list[str], entries: Sequence[str]) -> None:
        self._times.update((entry, time) for time, entry in enumerate(entries, self._now))
        self._now += len(entries)
        held.extend(entries)

    def remove(self, held: list[str], entry: str) -> None:
        del held[bisect_left(held, self._times[entry], key=self._times.__getitem__)]


class Index:
    """Look-ups that the edits keep current, so that none has to scan siblings or members."""

    def __init__(self, nodes: Mapping[str, Concept]) -> None:
        self.children = {(concept.parent, name_key(concept.name)): node for node, concept in nodes.items()}
        self.homes = {key: node for node, concept in nodes.items() for key in concept.members}
        self.claims = {mention: node for node, concept in nodes.items() for mention in concept.claimed}
        self.child_order = _Arrivals(child for concept in nodes.values() for child in concept.children)
        self.member_order = _Arrivals(self.homes)


class Taxonomy(BaseModel):
    nodes: dict[str, Concept]
    unplaced: dict[str, str] = {}
    """Raw types that went nowhere, each with the reason."""
    unplaced_mentions: dict[int, UnplacedMention] = {}
    """Single mentions that a person took out of the tree, wherever their type lies."""
    ids_issued: int = 0
    retired: list[str] = []
    """Keys of the names that a person did away with, and of the raw types that lay there. Agents add no such node."""

    @cached_property
    def index(self) -> Index:
        return Index(self.nodes)

    @classmethod
    def named(cls, name: str, definition: str = "") -> "Taxonomy":
        return cls(nodes={ROOT: Concept(name=name, definition=definition, origin="user")})

    def __getitem__(self, node: str) -> Concept:
        return self.nodes[node]

    def __contains__(self, node: str) -> bool:
        return node in self.nodes

    def walk(self, top: str = ROOT) -> Iterator[str]:
        """`top` and all below it, parents first."""
        waiting = [top]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(self[node].children))

    def path(self, node: str) -> list[str]:
        """From the top level down to `node`; empty for the root."""
        path = []
        while (parent := self[node].parent) is not None:
            path.append(node)
            node = parent
        return path[::-1]

    def path_text(self, node: str) -> str:
        """As in "War > Sieges". The root has its own name."""
        return " > ".join(self[above].name for above in self.path(node) or [node])

    def parent_of(self, node: str) -> str:
        return self[node].parent or ROOT

    def is_within(self, node: str, top: str) -> bool:
        return top == ROOT or top in self.path(node)

    def child_named(self, parent: str, name: str) -> str | None:
        return self.index.children.get((parent, name_key(name)))

    def is_anchored(self, node: str) -> bool:
        """Whether a fixed node lies at or below it, so that agents can neither move nor remove it."""
        return any(self[below].fixed for below in self.walk(node))

    def leaves_a_pin(self, source: str, target: str) -> bool:
        """Whether what goes from `source` to `target` would leave a pinned node."""
        return any(self[above].pinned and not self.is_within(target, above) for above in self.path(source))

    def may_take(self, node: str, key: str, mention: int = -1) -> bool:
        """Whether an agent can put a type, or one mention of it, in a node without undoing a person's choice."""
        if mention in self.unplaced_mentions:
            return False
        if holder := self.index.claims.get(mention) or self.index.homes.get(key):
            return not self.leaves_a_pin(holder, node)
        # The mentions that a node had claimed were not thrown out with their type, so it can claim more like them.
        is_thrown_out = self.unplaced.get(key, "").startswith(BY_PERSON)
        return not is_thrown_out or (mention >= 0 and key in self[node].claimed.values())

    def is_retired(self, name: str) -> bool:
        return name_key(name) in self.retired

    def types_within(self, top: str) -> list[str]:
        return [member for node in self.walk(top) for member in self[node].members]

    def homes(self) -> dict[str, str]:
        """The node of each placed type."""
        return {member: node for node, concept in self.nodes.items() for member in concept.members}

    def counts(self, mentions_by_type: Mapping[str, int]) -> dict[str, int]:
        """Mentions at or below each node."""
        taken = Counter(key for concept in self.nodes.values() for key in concept.claimed.values())
        taken.update(key for key, _ in self.unplaced_mentions.values())
        counts: dict[str, int] = {}
        for node in reversed(list(self.walk())):
            concept = self[node]
            own = len(concept.claimed) + sum(mentions_by_type[key] - taken[key] for key in concept.members)
            counts[node] = own + sum(counts[child] for child in concept.children)
        return counts


def name_for_rest(name: str, *, is_chinese: bool) -> str:
    """The name for what a node holds besides its named kinds."""
    return f"{name}（其他）" if is_chinese else f"{name} (other)"
