"""A seed as its file gives it, and the rules that make a tree of it whatever the format."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from taxoloom.errors import UserError
from taxoloom.taxonomy.names import name_key, tidy
from taxoloom.taxonomy.nested import Node

MAX_BYTES = 50_000_000
MAX_NODES = 50_000
"""Counted after nodes with several parents are repeated."""
MAX_LINES = 200_000
"""Of an outline or a table, where a node may take several."""
MAX_DEPTH = 20
MAX_NAME = 300
MAX_DEFINITION = 10_000

TREE_SHEET = "Taxonomy"
"""The sheet that is read, if a workbook has one of this name."""
NAME_KEYS = ("name", "label", "preflabel", "title", "term", "名称", "名")
DEFINITION_KEYS = ("definition", "description", "desc", "定义", "描述", "说明")
ID_KEYS = ("id", "code", "uri", "编号", "代码")


@dataclass(eq=False, slots=True)
class Entry:
    """It may lie under several parents."""

    name: str
    definition: str = ""
    id: str = ""
    children: list["Entry"] = field(default_factory=list)
    position: float = math.inf
    """Its place among its siblings, where the source states one."""

    def below(self, names: Iterable[str]) -> "Entry":
        """The end of a new path down from here. Paths that start alike are united later."""
        entry = self
        for name in names:
            entry.children.append(entry := Entry(name))
        return entry


def position_in(text: str) -> float:
    return float(text) if re.fullmatch(r"-?\d+(?:\.\d+)?", text) else math.inf


def tops_of(entries: Sequence[Entry], path: Path) -> list[Entry]:
    """For formats that link entries to their parents. The order of rows means nothing, so siblings are sorted."""
    ordered = sorted(entries, key=_rank)
    for entry in ordered:
        entry.children.sort(key=_rank)
    try:
        TopologicalSorter({entry: entry.children for entry in ordered}).prepare()
    except CycleError as error:
        raise cycle([entry.name for entry in reversed(error.args[1])], path) from None
    below = {child for entry in entries for child in entry.children}
    return [entry for entry in ordered if entry not in below]


def cycle(names: Sequence[str], path: Path) -> UserError:
    return UserError(f"The seed {path} has a cycle: {_trail(names)}. Remove one of these links.")


def too_many(path: Path) -> UserError:
    return UserError(f"The seed {path} is over the limit of {MAX_NODES:,} nodes, repeats included. Use a branch.")


def too_long(path: Path) -> UserError:
    return UserError(f"The seed {path} is over the limit of {MAX_LINES:,} lines or rows. Use a branch.")


def too_deep(path: Path) -> UserError:
    return UserError(f"The seed {path} is deeper than the limit of {MAX_DEPTH} levels below its root. Flatten it.")


def as_tree(tops: Sequence[Entry], path: Path) -> Node:
    """The only top entry is the root; several get one with an empty name."""
    count = 0

    def united(entries: Sequence[Entry], above: tuple[str, ...]) -> Node:
        nonlocal count
        if (count := count + 1) > MAX_NODES:
            raise too_many(path)
        if len(above) > MAX_DEPTH:
            raise too_deep(path)
        name = tidy(entries[0].name)
        definition = " ".join(dict.fromkeys(filter(None, (tidy(entry.definition) for entry in entries))))
        if above and not name:
            raise UserError(f"The seed {path} has a node with no name, under {_trail(above) or 'its root'}. Name it.")
        # A run's root is named by its subject, which may be a few sentences.
        if len(name) > (MAX_NAME if above else MAX_DEFINITION) or len(definition) > MAX_DEFINITION:
            raise UserError(
                f"In the seed {path}, {_trail([*above, name])} is over the limit of {MAX_NAME} characters "
                f"for a name, or {MAX_DEFINITION:,} for a definition. Shorten it."
            )
        families = _by_name(child for entry in entries for child in entry.children)
        children = [united(family, (*above, name)) for family in families]
        given = next(filter(None, (tidy(entry.id) for entry in entries)), "")
        return Node(id=given, name=name, definition=definition, children=children)

    families = _by_name(tops)
    root = united(families[0] if len(families) == 1 else [Entry("", children=list(tops))], ())
    if not root.children:
        found = f"only {root.name!r}" if root.name else "no category"
        raise UserError(f"The seed {path} holds {found}. It needs several names, or one with others below it.")
    _make_ids_distinct(root)
    return root


def _by_name(entries: Iterable[Entry]) -> list[list[Entry]]:
    families: dict[str, list[Entry]] = {}
    for entry in dict.fromkeys(entries):
        families.setdefault(name_key(entry.name), []).append(entry)
    return list(families.values())


def _make_ids_distinct(root: Node) -> None:
    nodes = [node for node in root.walk() if node.id]
    given, copies = {node.id for node in nodes}, dict[str, int]()
    for node in nodes:
        source = node.id
        copies[source] = copies.get(source, 0) + 1
        while copies[source] > 1 and (new := f"{source}~{copies[source]}") in given:
            copies[source] += 1
        if copies[source] > 1:
            node.id = new


def _rank(entry: Entry) -> tuple[float, int, str, str, str, str]:
    return entry.position, len(entry.id), entry.id, name_key(entry.name), entry.name, entry.definition


def _trail(names: Sequence[str]) -> str:
    return " > ".join(tidy(name)[:60] for name in names[:30] if name)
