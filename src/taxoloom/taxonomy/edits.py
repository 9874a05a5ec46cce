"""The edits. Each either leaves a valid tree with every type accounted for, or is refused whole.

A person may change any node. What they change is pinned, and a name that they do away with is retired.
So are the raw types of a node that they do away with, since the enricher names nodes after raw types.
"""

import re
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from taxoloom.taxonomy.names import name_key, tidy
from taxoloom.taxonomy.tree import BY_PERSON, ROOT, Concept, Origin, Taxonomy, UnplacedMention

_LISTED = 8


class EditRefusedError(ValueError):
    """The edit would break the tree, or change a node that the user fixed."""


class Add(BaseModel):
    op: Literal["add"] = "add"
    node: str
    parent: str
    name: str
    definition: str = ""
    origin: Origin = "corpus"
    terms: list[str] = []

    def apply(self, tree: Taxonomy, by_person: bool = False) -> str:
        _require_present(tree, self.parent)
        _require(self.node not in tree, f"the id {self.node} is taken")
        _require_free_name(tree, self.parent, self.name)
        tree.nodes[self.node] = Concept(
            name=tidy(self.name),
            definition=tidy(self.definition),
            origin=self.origin,
            terms=self.terms,
            pinned=by_person,
        )
        _adopt(tree, self.parent, self.node)
        number = int(self.node[1:]) if re.fullmatch(r"n[0-9]{1,9}", self.node) else 0
        tree.ids_issued = max(tree.ids_issued, number)
        return f"added “{tree[self.node].name}” under “{tree[self.parent].name}”"


class Rename(BaseModel):
    op: Literal["rename"] = "rename"
    node: str
    name: str
    definition: str | None = None

    def apply(self, tree: Taxonomy, by_person: bool = False) -> str:
        _require_present(tree, self.node)
        concept = tree[self.node]
        _require(by_person or not concept.fixed, f"“{concept.name}” is the user's own")
        if name_key(self.name) != name_key(concept.name):
            _require_free_name(tree, concept.parent, self.name)
            del tree.index.children[concept.parent, name_key(concept.name)]
            tree.index.children[concept.parent, name_key(self.name)] = self.node
            if by_person:
                _retire(tree, [concept.name])
        before, concept.name = concept.name, tidy(self.name)
        if self.definition is not None:
            concept.definition = tidy(self.definition)
        concept.pinned |= by_person and self.node != ROOT
        return f"redefined “{before}”" if before == concept.name else f"renamed “{before}” to “{concept.name}”"


class Move(BaseModel):
    op: Literal["move"] = "move"
    node: str
    parent: str

    def apply(self, tree: Taxonomy, by_person: bool = False) -> str:
        _require_free_to_go(tree, self.node, self.parent, by_person)
        _require(not tree.is_within(self.parent, self.node), "a node cannot go under itself")
        _require(by_person or not tree[self.parent].is_pinned_leaf, f"“{tree[self.parent].name}” is pinned")
        _require_free_name(tree, self.parent, tree[self.node].name)
        _detach(tree, self.node)
        _adopt(tree, self.parent, self.node)
        tree[self.node].pinned |= by_person
        return f"moved “{tree[self.node].name}” under “{tree[self.parent].name}”"


class Merge(BaseModel):
    """`node` goes, and `into` takes its children and mentions. Children that then share a name merge too."""

    op: Literal["merge"] = "merge"
    node: str
    into: str

    def apply(self, tree: Taxonomy, by_person: bool = False) -> str:
        _require_free_to_go(tree, self.node, self.into, by_person)
        _require(self.node != self.into, "a node cannot merge into itself")
        _require(not tree.is_within(self.into, self.node), "a node cannot merge into what lies under it")
        _require(by_person or not tree[self.into].pinned, f"“{tree[self.into].name}” is pinned")
        summary = f"merged “{tree[self.node].name}” into “{tree[self.into].name}”"
        _dissolve(tree, self.node, self.into, by_person)
        tree[self.into].pinned |= by_person and self.into != ROOT
        return summary


class Remove(BaseModel):
    """`node` goes, and its parent takes its children and mentions."""

    op: Literal["remove"] = "remove"
    node: str

    def apply(self, tree: Taxonomy, by_person: bool = False) -> str:
        _require_present(tree, self.node)
        name, parent = tree[self.node].name, tree.parent_of(self.node)
        _require_free_to_go(tree, self.node, parent, by_person)
        _dissolve(tree, self.node, parent, by_person)
        tree[parent].pinned |= by_person and parent != ROOT and not tree[parent].children
        return f"removed “{name}” from “{tree[parent].name}”"


class Discard(BaseModel):
    """`node` and all below it go, or with `types` only those leave it. The mentions that lay there are unplaced."""

    op: Literal["discard"] = "discard"
    node: str
    types: list[str] = []

    def apply(self, tree: Taxonomy, by_person: bool = False) -> str:
        _require_present(tree, self.node)
        _require(by_person, "only a person discards")
        name, parent = tree[self.node].name, tree.parent_of(self.node)
        if self.types:
            _set_aside(tree, *tree[self.node].share_of(self.types), f"{BY_PERSON} discarded its type")
            _retire(tree, self.types)
            return f"discarded {listing(self.types, [])} from “{name}”"
        _require_free_to_go(tree, self.node, parent, by_person)
        for node in reversed(list(tree.walk(self.node))):
            concept = tree[node]
            _retire(tree, [concept.name, *concept.members])
            _set_aside(tree, list(concept.members), dict(concept.claimed), f"{BY_PERSON} discarded “{name}”")
            _detach(tree, node)
            del tree.nodes[node]
        return f"discarded “{name}” from “{tree[parent].name}”"


class Pin(BaseModel):
    op: Literal["pin"] = "pin"
    node: str
    pinned: bool = True

    def apply(self, tree: Taxonomy, by_person: bool = False) -> str:
        _require_present(tree, self.node)
        _require(by_person, "only a person pins and unpins")
        _require(self.node != ROOT, "the root needs no pin")
        tree[self.node].pinned = self.pinned
        return f"{'pinned' if self.pinned else 'unpinned'} “{tree[self.node].name}”"


class Assign(BaseModel):
    op: Literal["assign"] = "assign"
    node: str
    types: list[str] = []
    mentions: dict[int, str] = {}

    def apply(self, tree: Taxonomy, by_person: bool = False) -> str:
        _require_present(tree, self.node)
        _release(tree, self.types, self.mentions)
        _give(tree, self.node, list(dict.fromkeys(self.types)), self.mentions)
        return f"put {listing(self.types, self.mentions)} in “{tree[self.node].name}”"


class SetAside(BaseModel):
    op: Literal["set_aside"] = "set_aside"
    types: list[str]
    reason: str
    mentions: dict[int, str] = {}
    """Single mentions, each with its type."""

    def apply(self, tree: Taxonomy, by_person: bool = False) -> str:
        _set_aside(tree, self.types, self.mentions, self.reason)
        return f"left {listing(self.types, self.mentions)} unplaced: {self.reason}"


Edit = Annotated[Add | Rename | Move | Merge | Remove | Discard | Pin | Assign | SetAside, Field(discriminator="op")]


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise EditRefusedError(otherwise)


def _require_present(tree: Taxonomy, node: str) -> None:
    _require(node in tree, f"there is no node {node}")


def _require_free_to_go(tree: Taxonomy, node: str, target: str, by_person: bool) -> None:
    _require_present(tree, node)
    _require_present(tree, target)
    _require(node != ROOT, "the root stays where it is")
    if not by_person:
        _require(not tree.is_anchored(node), f"“{tree[node].name}” is the user's own")
        _require(not tree.leaves_a_pin(node, target), f"“{tree[node].name}” lies in a pinned node")


def _require_free_name(tree: Taxonomy, parent: str | None, name: str) -> None:
    _require(bool(name_key(name)), "a name cannot be blank")
    if parent is not None:
        _require(tree.child_named(parent, name) is None, f"“{tree[parent].name}” already has a “{tidy(name)}”")


def _retire(tree: Taxonomy, names: list[str]) -> None:
    tree.retired = list(dict.fromkeys([*tree.retired, *map(name_key, names)]))


def _detach(tree: Taxonomy, node: str) -> None:
    del tree.index.children[tree[node].parent, name_key(tree[node].name)]
    tree.index.child_order.remove(tree[tree.parent_of(node)].children, node)


def _adopt(tree: Taxonomy, parent: str, node: str) -> None:
    tree.index.children[parent, name_key(tree[node].name)] = node
    tree[node].parent = parent
    tree.index.child_order.append(tree[parent].children, [node])


def _dissolve(tree: Taxonomy, node: str, keeper: str, by_person: bool) -> None:
    if by_person:
        _retire(tree, [tree[node].name, *tree[node].members])
    _detach(tree, node)
    _absorb(tree, keeper, node)


def _absorb(tree: Taxonomy, keeper: str, detached: str) -> None:
    gone = tree.nodes.pop(detached)
    _give(tree, keeper, gone.members, gone.claimed)
    for child in gone.children:
        del tree.index.children[detached, name_key(tree[child].name)]
        if namesake := tree.child_named(keeper, tree[child].name):
            tree[namesake].pinned |= tree[child].pinned
            _absorb(tree, namesake, child)
        else:
            _adopt(tree, keeper, child)


def _give(tree: Taxonomy, node: str, types: list[str], mentions: dict[int, str]) -> None:
    tree.index.homes.update(dict.fromkeys(types, node))
    tree.index.claims.update(dict.fromkeys(mentions, node))
    tree.index.member_order.append(tree[node].members, types)
    tree[node].claimed.update(mentions)


def _set_aside(tree: Taxonomy, types: list[str], mentions: dict[int, str], reason: str) -> None:
    _release(tree, types, mentions)
    tree.unplaced.update(dict.fromkeys(types, reason))
    tree.unplaced_mentions.update({mention: UnplacedMention(key, reason) for mention, key in mentions.items()})


def _release(tree: Taxonomy, types: list[str], mentions: Iterable[int]) -> None:
    for key in types:
        tree.unplaced.pop(key, None)
        if home := tree.index.homes.pop(key, None):
            tree.index.member_order.remove(tree[home].members, key)
    for mention in mentions:
        tree.unplaced_mentions.pop(mention, None)
        if holder := tree.index.claims.pop(mention, None):
            del tree[holder].claimed[mention]


def listing(types: list[str], mentions: list[int] | dict[int, str]) -> str:
    more = f" and {len(types) - _LISTED} more" if len(types) > _LISTED else ""
    parts = [", ".join(types[:_LISTED]) + more] * bool(types) + [f"{len(mentions)} mentions"] * bool(mentions)
    return " and ".join(parts)
