"""The changes that a person asks for, as `edit` takes them. A node is named by its id, its name or its path."""

from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from taxoloom.taxonomy.edits import EditRefusedError, listing
from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.tree import ROOT, Taxonomy

MOST_PARTS = 50
_SHOWN = 5
_LEAST_LIKENESS = 0.6

Name = Annotated[str, Field(max_length=200)]
Definition = Annotated[str, Field(max_length=2000)]
Types = Annotated[list[str], Field(min_length=1)]


class _Change(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class RenameNode(_Change):
    op: Literal["rename"]
    node: str
    name: Name | None = None
    definition: Definition | None = None


class MoveNode(_Change):
    op: Literal["move"]
    node: str
    parent: str


class MergeNode(_Change):
    op: Literal["merge"]
    node: str
    into: str


class RemoveNode(_Change):
    op: Literal["remove"]
    node: str


class DiscardNode(_Change):
    """The node and all below it go, and their mentions are unplaced."""

    op: Literal["discard"]
    node: str
    types: Types | None = None
    """Labels of raw types that lie at the node. Then only these go, and the node stays."""


class MoveTypes(_Change):
    op: Literal["move_types"]
    node: str
    types: Types
    """Labels of raw types that lie at the node."""
    to: str


class AddNode(_Change):
    op: Literal["add"]
    parent: str
    name: Name
    definition: Definition | None = None


class SplitNode(_Change):
    op: Literal["split"]
    node: str
    parts: int | list[Name] = 2
    """How many, or their names."""

    @field_validator("parts", mode="before")
    @classmethod
    def _two_unless_given(cls, parts: object) -> object:
        return 2 if parts is None else parts

    @field_validator("parts")
    @classmethod
    def _enough(cls, parts: int | list[str]) -> int | list[str]:
        if not 2 <= (parts if isinstance(parts, int) else len(parts)) <= MOST_PARTS:
            raise ValueError(f"a split has 2 to {MOST_PARTS} parts")
        return parts


class PinNode(_Change):
    op: Literal["pin", "unpin"]
    node: str


Change = Annotated[
    RenameNode | MoveNode | MergeNode | RemoveNode | DiscardNode | MoveTypes | AddNode | SplitNode | PinNode,
    Field(discriminator="op"),
]
_CHANGE: TypeAdapter[Change] = TypeAdapter(Change)


def read_change(given: Mapping[str, object] | Change) -> Change:
    try:
        return _CHANGE.validate_python(given)
    except ValidationError as error:
        first = error.errors()[0]
        if len(first["loc"]) < 2:
            ops = "rename, move, merge, split, remove, discard, move_types, add, pin or unpin"
            raise EditRefusedError(f"`op` must be {ops}") from None
        raise EditRefusedError(f"`{first['loc'][1]}`: {first['msg'].removeprefix('Value error, ')}") from None


def find_node(tree: Taxonomy, wanted: str) -> str:
    """By its id, else by a name that only it has, else by the end of its path, with > or / between the names."""
    if wanted in tree:
        return wanted
    for names in ([wanted], wanted.split(">"), wanted.split("/")):
        found = _ending_in(tree, [name_key(name) for name in names])
        if len(found) == 1:
            return found[0]
        if found:
            listed = "; ".join(f"{_own_path(tree, node)} ({node})" for node in found[:_SHOWN])
            raise EditRefusedError(f"{len(found)} nodes are named “{wanted}”, so give the id or the path: {listed}")
    names = sorted({concept.name for concept in tree.nodes.values()})
    close = names_near(wanted, names)
    raise EditRefusedError(f"there is no node “{wanted}”" + (f". Nearest: {'; '.join(close)}" if close else ""))


def find_types(tree: Taxonomy, node: str, wanted: list[str], labels: Mapping[str, str]) -> list[str]:
    """The keys of the raw types that lie at the node itself and have these labels."""
    concept, keys = tree[node], []
    here = {key: name_key(labels[key]) for key in [*concept.members, *concept.claimed.values()]}
    for label in wanted:
        if not (found := [key for key in here if here[key] == name_key(label)]):
            homes = (home for key, home in tree.index.homes.items() if name_key(labels[key]) == name_key(label))
            if home := next(homes, None):
                hint = f"It lies at “{tree[home].name}” ({home})"
            else:
                hint = f"It has {listing([labels[key] for key in here], []) or 'none'}"
            raise EditRefusedError(f"“{concept.name}” has no raw type “{label}”. {hint}")
        keys += found
    return list(dict.fromkeys(keys))


def names_near(wanted: str, names: list[str]) -> list[str]:
    """Those that contain it, or else are spelt most like it, as a whole or in a stretch of as many words."""
    key = name_key(wanted.rpartition(">")[2])
    if containing := [name for name in names if key in name_key(name)]:
        return containing[:_SHOWN]
    length = len(key.split())

    def likeness(name: str) -> tuple[float, float]:
        words = name_key(name).split()
        stretches = (" ".join(words[start : start + length]) for start in range(len(words)))
        whole, *parts = (SequenceMatcher(None, key, each).ratio() for each in (name_key(name), *stretches))
        return max([whole, *parts]), whole

    alike = {name: found for name in names if (found := likeness(name))[0] >= _LEAST_LIKENESS}
    return sorted(alike, key=alike.__getitem__, reverse=True)[:_SHOWN]


def _ending_in(tree: Taxonomy, keys: list[str]) -> list[str]:
    def line_of(node: str) -> list[str]:
        return [name_key(tree[above].name) for above in [ROOT, *tree.path(node)]]

    named = (node for node, concept in tree.nodes.items() if name_key(concept.name) == keys[-1])
    lines = {node: line_of(node) for node in named}
    from_root = [node for node, line in lines.items() if len(keys) > 1 and [ROOT, *line[1:]] == keys]
    return from_root or [node for node, line in lines.items() if line[-len(keys) :] == keys]


def _own_path(tree: Taxonomy, node: str) -> str:
    """From the root, where its path is also the end of another node's."""
    if node == ROOT:
        return ROOT
    is_shared = _ending_in(tree, [name_key(tree[above].name) for above in tree.path(node)]) != [node]
    return f"{ROOT} > " * is_shared + tree.path_text(node)
