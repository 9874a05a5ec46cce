"""`edit`: a person's changes to a finished run, or to one that waits for a review."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from taxoloom.errors import EditConflict, UserError
from taxoloom.runs.folder import RunFolder, writing
from taxoloom.runs.naming import path_of_run
from taxoloom.runs.outline import offer_outline, outline_file, refresh_outline, take_outline
from taxoloom.runs.revision import Revision
from taxoloom.runs.status import is_editable
from taxoloom.taxonomy import changes as asked
from taxoloom.taxonomy.changes import Change, find_node, find_types, read_change
from taxoloom.taxonomy.edits import EditRefusedError, Merge, Move, Pin, Rename
from taxoloom.taxonomy.tree import ROOT

_NODE_FIELDS = ("node", "parent", "into", "to")


@dataclass(frozen=True)
class Edited:
    version: int
    summaries: list[str]
    """What was done, an edit to a line. Empty if nothing changed."""


def edit(
    run: str | PathLike[str],
    changes: str | PathLike[str] | Sequence[Mapping[str, object] | Change] = (),
    *,
    undo: int = 0,
    version: int | None = None,
) -> Edited:
    """Make all of `changes`, a list or a changed outline file, or none. `undo` takes back that many such calls.

    With `version`, nothing happens unless the tree is still at that version.
    """
    if undo and changes:
        raise UserError("Give either changes or undo.")
    with _editing(run) as folder:
        if version is not None and version != folder.history.version():
            raise EditConflict("The tree has changed since you last saw it. Look again, then repeat the change.")
        summaries = _undo(folder, undo) if undo else _change(folder, changes)
        refresh_outline(folder)
        if folder.fact("state") == "done" and not folder.taxonomy_file.exists():
            from taxoloom.outputs.run_files import write_outputs

            write_outputs(folder)
        return Edited(folder.history.version(), summaries)


def outline(run: str | PathLike[str]) -> tuple[Path, Path | None]:
    """Write the run's outline. Returns it, and where a changed outline of an older tree was put aside."""
    with _editing(run) as folder:
        return outline_file(folder), offer_outline(folder)


@contextmanager
def _editing(run: str | PathLike[str]) -> Iterator[RunFolder]:
    with writing(path_of_run(run)) as folder:
        if not is_editable(folder) or not folder.history.steps():
            raise UserError(
                f"Only a run that is done or waits for a review can be edited. See: taxoloom status {folder.path}"
            )
        yield folder


def _undo(folder: RunFolder, count: int) -> list[str]:
    steps = folder.history.undoable()
    if not 0 < count <= len(steps):
        raise UserError(
            f"You can undo between 1 and {len(steps)} edits."
            if steps
            else "There is no edit to undo. One that agents have built on since cannot be undone."
        )
    undone = folder.history.changes("step >= ?", steps[-count].number)
    _withdraw_outputs(folder)
    folder.history.undo(count)
    return [f"undid: {change.summary}" for change in reversed(undone)]


def _change(folder: RunFolder, changes: str | PathLike[str] | Sequence[Mapping[str, object] | Change]) -> list[str]:
    revision = Revision(folder)
    request: Mapping[str, object]
    if isinstance(changes, str | PathLike):
        request = take_outline(revision, Path(changes).expanduser())
    else:
        given = [changes] if isinstance(changes, Mapping) else changes
        request = {"changes": [_make(revision, change, number, len(given)) for number, change in enumerate(given, 1)]}
    if not revision.settle():
        return []
    _withdraw_outputs(folder)
    return revision.save(request)


def _withdraw_outputs(folder: RunFolder) -> None:
    """Without `taxonomy.json`, a run that is killed now counts as interrupted, and `resume` writes its files."""
    folder.taxonomy_file.unlink(missing_ok=True)


def _make(revision: Revision, given: Mapping[str, object] | Change, number: int, total: int) -> dict[str, object]:
    try:
        change = read_change(given)
        # Ids would mean nothing to whoever reads the history.
        tree, told = revision.tree, change.model_dump(exclude_none=True)
        told |= {field: tree[find_node(tree, told[field])].name for field in _NODE_FIELDS if field in told}
        _apply(revision, change)
    except EditRefusedError as error:
        raise UserError(
            f"Cannot make {f'change {number}' if total > 1 else 'the change'}: {error}. Nothing was changed."
        ) from None
    return told


def _apply(revision: Revision, change: Change) -> None:
    tree = revision.tree
    if isinstance(change, asked.AddNode):
        revision.add(find_node(tree, change.parent), change.name, change.definition or "")
        return
    node = find_node(tree, change.node)
    concept = tree[node]
    match change:
        case asked.RenameNode(name=name, definition=definition):
            name = concept.name if name is None else name
            if name != concept.name or definition not in (None, concept.definition):
                revision.apply(Rename(node=node, name=name, definition=definition))
        case asked.MoveNode():
            if (parent := find_node(tree, change.parent)) != concept.parent:
                revision.apply(Move(node=node, parent=parent))
        case asked.MergeNode():
            if (into := find_node(tree, change.into)) == ROOT:
                raise EditRefusedError("the root holds no mentions. Remove the node instead")
            revision.apply(Merge(node=node, into=into))
        case asked.RemoveNode():
            revision.remove(node)
        case asked.DiscardNode(types=labels):
            revision.discard(node, find_types(tree, node, labels or [], revision.labels))
        case asked.MoveTypes(types=labels):
            keys = find_types(tree, node, labels, revision.labels)
            if (to := find_node(tree, change.to)) == ROOT:
                raise EditRefusedError("the root holds no mentions. Discard the types instead")
            if to != node:
                revision.put(to, *concept.share_of(keys))
        case asked.PinNode(op=op):
            if concept.pinned != (op == "pin"):
                revision.apply(Pin(node=node, pinned=op == "pin"))
        case asked.SplitNode():
            from taxoloom.agents.splitter import split

            split(revision, node, change.parts)
