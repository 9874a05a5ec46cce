"""Applies edits to a taxonomy, and logs which call caused each."""

from collections.abc import Container, Iterable, Mapping
from itertools import count
from typing import NamedTuple

from taxoloom.taxonomy.edits import Add, Assign, Discard, Edit, EditRefusedError, Merge, Move, SetAside, listing
from taxoloom.taxonomy.nested import Node
from taxoloom.taxonomy.tree import ROOT, Origin, Taxonomy


class LoggedEdit(NamedTuple):
    edit: Edit
    summary: str
    call: int | None


def with_labels(log: Iterable[LoggedEdit], labels: Mapping[str, str]) -> list[LoggedEdit]:
    """The tree knows raw types by their keys, which are in lower case and simplified script. People read labels."""

    def reworded(entry: LoggedEdit) -> LoggedEdit:
        if not isinstance(edit := entry.edit, Assign | Discard | SetAside):
            return entry
        (verb, _, rest), keys = entry.summary.partition(" "), listing(edit.types, [])
        if not rest.startswith(f"{keys} "):
            return entry
        shown = listing([labels.get(key, key) for key in edit.types], [])
        return entry._replace(summary=f"{verb} {shown}{rest.removeprefix(keys)}")

    return list(map(reworded, log))


class Editor:
    def __init__(self, tree: Taxonomy, *, by_person: bool = False) -> None:
        self.tree = tree
        self._by_person = by_person
        self.log: list[LoggedEdit] = []

    def apply(self, edit: Edit, call: int | None) -> None:
        self.log.append(LoggedEdit(edit, edit.apply(self.tree, self._by_person), call))

    def attempt(self, edit: Edit, call: int | None) -> bool:
        """Apply an edit that a model asked for, unless the tree refuses it."""
        try:
            self.apply(edit, call)
        except EditRefusedError:
            return False
        return True

    def add(self, parent: str, name: str, definition: str, origin: Origin, call: int | None) -> str:
        """The child of that name, made if there is none."""
        if existing := self.tree.child_named(parent, name):
            return existing
        node = self.free_id()
        self.apply(Add(node=node, parent=parent, name=name, definition=definition, origin=origin), call)
        return node

    def plant(self, seed: Node, call: int | None) -> None:
        """Adds all that lies below the seed's root, with its own ids where it has any."""
        given, waiting = {node.id for node in seed.walk()}, [(ROOT, child) for child in reversed(seed.children)]
        while waiting:
            parent, node = waiting.pop()
            id_ = node.id if node.id and node.id not in self.tree else self.free_id(reserved=given)
            self.apply(Add(node=id_, parent=parent, name=node.name, definition=node.definition, origin="seed"), call)
            waiting += [(id_, child) for child in reversed(node.children)]

    def free_id(self, reserved: Container[str] = ()) -> str:
        """A seed can bring ids of the same form as ours."""
        ids = (f"n{number}" for number in count(self.tree.ids_issued + 1))
        return next(node for node in ids if node not in self.tree and node not in reserved)

    def move(self, node: str, parent: str, call: int | None) -> bool:
        """Move a node, merging it with a namesake that is already there."""
        if node not in self.tree or parent not in self.tree:
            return False
        namesake = self.tree.child_named(parent, self.tree[node].name)
        edit = Merge(node=node, into=namesake) if namesake else Move(node=node, parent=parent)
        return self.attempt(edit, call)
