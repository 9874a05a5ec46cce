"""The edits that turn a run's tree into what a changed outline says."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import unquote

from taxoloom.runs.revision import Revision
from taxoloom.taxonomy.changes import find_node
from taxoloom.taxonomy.edits import EditRefusedError, Merge, Move, Pin, Rename, SetAside
from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.outline_file import UNPLACED, Line, LineError, Outline
from taxoloom.taxonomy.outline_orphans import find_orphans
from taxoloom.taxonomy.tree import BY_PERSON, ROOT

_DEEPEST = 50
_LEFT_OUT = f"{BY_PERSON} left it out"


def follow_outline(revision: Revision, outline: Outline, written: Outline, types: Mapping[str, str]) -> None:
    """`written` is the outline before the changes. `types` gives the raw type of each id, where it lists types."""
    tree = revision.tree
    were_pinned = {node for node, concept in tree.nodes.items() if concept.pinned}
    _check_ids(outline.lines, lambda id_: (id_ in tree and id_ != ROOT) or id_ in types or _is_tray(id_, types))
    lines = [line for line in outline.lines if line.id not in types and not _is_tray(line.id, types)]
    orphans = find_orphans(outline, written)
    _check_families(lines, orphans)
    # Top down, a node's new parent is in its place already, so no move makes a cycle.
    nodes: dict[Line | None, str] = {None: ROOT}
    listed = {line.id for line in lines}
    for line in lines:
        with _blaming(line):
            nodes[line] = _place(revision, line, orphans.get(line) or nodes[line.parent], listed)
    homes = {line: orphans.get(line) or nodes.get(line.parent) for line in outline.lines if line.id in types}
    _sort_types(revision, homes, types)
    _discard(revision, lines, nodes)
    kept = set(nodes.values())
    for node in reversed([node for node in tree.walk() if node not in kept]):
        revision.remove(node)
    _merge(revision, [line for line in lines if line.into], nodes)
    for line in lines:
        node = nodes[line]
        if node in tree and (node in were_pinned) != line.pinned != tree[node].pinned:
            revision.apply(Pin(node=node, pinned=line.pinned))


def _is_tray(id_: str, types: Mapping[str, str]) -> bool:
    return bool(types) and id_ == UNPLACED


def _check_ids(lines: list[Line], is_known: Callable[[str], bool]) -> None:
    first: dict[str, Line] = {}
    for line in (line for line in lines if line.id):
        if not is_known(line.id):
            advice = "For a new node write [new]; for a bracket in a name, \\["
            raise LineError(line.number, f"no node has the id {line.id}. {advice}")
        if first.setdefault(line.id, line) is not line:
            advice = "Delete one of the two, or write [new] for a new node"
            raise LineError(line.number, f"the id {line.id} is on line {first[line.id].number} too. {advice}")


def _check_families(lines: list[Line], orphans: Mapping[Line, str]) -> None:
    depths: dict[Line | None, int] = {None: 0}
    first: dict[tuple[Line | str | None, str], Line] = {}
    for line in lines:
        if line.parent not in depths and line not in orphans:
            raise LineError(line.number, "only a node can have nodes under it, and the line above it is none")
        depths[line] = depths.get(line.parent, 0) + 1
        if depths[line] > _DEEPEST:
            raise LineError(line.number, f"it lies more than {_DEEPEST} levels deep")
        if not name_key(line.name):
            raise LineError(line.number, "a name cannot be blank")
        place = orphans.get(line, line.parent), name_key(line.name)
        if not line.into and (other := first.setdefault(place, line)) is not line:
            advice = "Rename one, or merge them with “into” in the brackets"
            raise LineError(line.number, f"“{line.name}” is on line {other.number} too, under the same node. {advice}")


def _place(revision: Revision, line: Line, parent: str, listed: set[str]) -> str:
    tree, node, name, definition = revision.tree, line.id, line.name, line.definition
    namesake = tree.child_named(parent, name)
    if not node and namesake and namesake not in listed:
        # The same name in the same place is the same node, though its brackets were deleted.
        node, definition = namesake, definition or tree[namesake].definition
        listed.add(node)
    if namesake not in (None, node):
        if line.into:
            name = f"{name} ({node})"
        else:
            _step_aside(revision, namesake)
    if not node:
        return revision.add(parent, name, definition)
    if tree[node].parent != parent:
        if tree.child_named(parent, tree[node].name):
            _step_aside(revision, node)
        revision.apply(Move(node=node, parent=parent))
    if (name, definition) != (tree[node].name, tree[node].definition):
        revision.apply(Rename(node=node, name=name, definition=definition))
    return node


def _step_aside(revision: Revision, node: str) -> None:
    """Frees a name until the node's own line has its turn, as when two siblings swap names."""
    revision.apply(Rename(node=node, name=f"{revision.tree[node].name} ({node})"))


def _sort_types(revision: Revision, homes: Mapping[Line, str | None], types: Mapping[str, str]) -> None:
    tree, labels = revision.tree, revision.labels
    wanted: dict[str, str | None] = dict.fromkeys(types.values())
    for line, home in homes.items():
        is_reworded = line.definition or name_key(line.name) != name_key(labels[types[line.id]])
        if is_reworded or line.into or line.pinned or line.discard or (line.parent and line.parent.id in types):
            raise LineError(line.number, "this is a raw type: it can only be moved under a node, or deleted")
        wanted[types[line.id]] = home if home and home in tree else None
    going: dict[str | None, list[str]] = {}
    for key, node in wanted.items():
        if tree.index.homes.get(key) != node:
            going.setdefault(node, []).append(key)
    for node, keys in going.items():
        if node:
            revision.put(node, keys, {})
        else:
            revision.apply(SetAside(types=keys, reason=_LEFT_OUT))


def _discard(revision: Revision, lines: list[Line], nodes: Mapping[Line | None, str]) -> None:
    for line in lines:
        if line.discard and nodes[line] in revision.tree:
            revision.discard(nodes[line])
        if line.into and nodes[line] not in revision.tree:
            raise LineError(line.number, "it is discarded, or lies in a node that is, so it cannot be merged")


def _merge(revision: Revision, lines: list[Line], nodes: Mapping[Line | None, str]) -> None:
    """Every target is found first, since one may itself be merged into another."""
    tree, targets = revision.tree, {}
    for line in lines:
        with _blaming(line):
            targets[line] = find_node(tree, unquote(line.into) if unquote(line.into) in tree else line.into)
    merged: dict[str, str] = {}
    for line, target in targets.items():
        while target in merged:
            target = merged[target]
        with _blaming(line):
            if target == ROOT:
                raise EditRefusedError("the root holds no mentions. Delete the line instead")
            revision.apply(Merge(node=nodes[line], into=target))
        merged[nodes[line]] = target


@contextmanager
def _blaming(line: Line) -> Iterator[None]:
    try:
        yield
    except EditRefusedError as error:
        raise LineError(line.number, error) from None
