"""The edits that turn a run's tree into what a changed outline says."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import unquote

from taxoloom.runs.revision import Revision
from taxoloom.taxonomy.changes import find_node
from taxoloom.taxonomy.edits import EditRefusedError, Merge, Move, Pin, Rename, SetAside
from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.outline_file import UNPLACED, Line, LineError, Outline
from taxoloom.taxonomy.tree import BY_PERSON, ROOT

_DEEPEST = 50
_LEFT_OUT = f"{BY_PERSON} left it out"


def follow_outline(revision: Revision, outline: Outline, written: Outline, types: Mapping[str, str]) -> None:
    """`written` is the outline before the changes. `types` gives the raw type of each id, where it lists types."""
    tree = revision.tree
    were_pinned = {node for node, concept in tree.nodes.items() if concept.pinned}
    _check_ids(outline.lines, lambda id_: (id_ in tree and id_ != ROOT) or id_ in types or _is_tray(id_, types))
    lines = [line for line in outline.lines if line.id not in types and not _is_tray(line.id, types)]
    orphans = _orphans(outline, written)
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


def _orphans(outline: Outline, written: Outline) -> dict[Line, str]:
    """Lines that were left as they stood when their parent's line was deleted, each with that parent's id.

    They now seem to lie under the line above, their host, which nobody meant.
    """
    now, was = ({line.id: line for line in each.lines} for each in (outline, written))
    shifts = {id_: now[id_].indent - was[id_].indent for id_ in now.keys() & was.keys()}
    last_own: dict[tuple[Line | None, int], int] = {}
    families: dict[Line, dict[Line | None, list[Line]]] = {}
    for line in outline.lines:
        if line.id in was and (parent := was[line.id].parent):
            if parent.id not in now:
                families.setdefault(parent, {}).setdefault(line.parent, []).append(line)
            elif now[parent.id] is line.parent:
                last_own[line.parent, line.indent] = line.number
    orphans: dict[Line, str] = {}
    for gone, hosts in families.items():
        branch = next((above.id for above in _ancestors(gone) if above.id in now), "")
        for host, held in hosts.items():
            # One that stands among its host's own lines was put there.
            if not (lines := [line for line in held if line.number > last_own.get((host, line.indent), 0)]):
                continue
            if _stood_above(host, gone, written, now):
                # They can have been indented, but only along with their host and their branch.
                shift = shifts[host.id] if host else 0
                orphans |= {line: gone.id for line in lines if shifts[line.id] == shift == shifts.get(branch, shift)}
            # To move a whole family within its branch gives the same text as to move the lines around it.
            elif len(hosts) == 1 and shifts[lines[0].id] == shifts.get(branch, 0) and host and _is_kin(host, gone, was):
                doubt = f"“{gone.name}” is deleted, and its “{lines[0].name}” may lie under “{host.name}” by chance"
                advice = (
                    f"Put its children right under its parent, or keep its line with “into {host.id}” in the brackets"
                )
                raise LineError(lines[0].number, f"{doubt}. {advice}")
    return orphans


def _ancestors(line: Line) -> Iterator[Line]:
    while line.parent:
        yield (line := line.parent)


def _stood_above(host: Line | None, gone: Line, written: Outline, now: Mapping[str, Line]) -> bool:
    """Whether `host` was the nearest line above `gone` that could take its lines, but for siblings that moved out."""
    for old in reversed(written.lines[: written.lines.index(gone)]):
        if not (line := now.get(old.id)) or old.indent > gone.indent:
            continue
        if line is host or old.indent < gone.indent or (host and line.parent is host.parent):
            return line is host
    return host is None


def _is_kin(host: Line, gone: Line, was: Mapping[str, Line]) -> bool:
    """Whether it was a sibling of `gone`, or is still the child of one."""
    if not (old := was.get(host.id)):
        return False
    if old.parent and host.parent and old.parent.id == host.parent.id and old.indent > gone.indent:
        old = old.parent
    return old.parent is gone.parent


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
