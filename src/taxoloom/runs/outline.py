"""`outline.txt` in a run's folder: writing it, and taking in what a person changed."""

from collections import defaultdict
from pathlib import Path

from taxoloom.errors import EditConflict, UserError
from taxoloom.runs.folder import RunFolder, replacing
from taxoloom.runs.history import PERSON
from taxoloom.runs.outline_edits import follow_outline
from taxoloom.runs.revision import Revision, is_sorting_types
from taxoloom.taxonomy.names import tidy
from taxoloom.taxonomy.nested import Node, nest
from taxoloom.taxonomy.outline_file import TYPE, UNPLACED, LineError, Outline, read_outline, write_outline
from taxoloom.taxonomy.tree import ROOT
from taxoloom.textfiles import open_utf8

_SORTING = """Under each domain stand the raw types that were sorted into it, which the run will group next.
Move a type's line to put it in another domain, or delete it to leave its mentions unplaced."""


def outline_file(folder: RunFolder) -> Path:
    return folder.path / "outline.txt"


def offer_outline(folder: RunFolder) -> Path | None:
    """Writes it, unless it holds a person's work. Returns where that went, if it is of an older tree."""
    file, aside = outline_file(folder), None
    if _holds_work(folder):
        if f"stamp {_current(folder).stamp}".encode() in file.read_bytes():
            return None
        names = (file.with_name(f"outline-old-{number}.txt") for number in range(1, 1 << 30))
        aside = file.rename(next(name for name in names if not name.exists()))
    write_for_person(file, _text(folder))
    return aside


def refresh_outline(folder: RunFolder) -> None:
    """After an edit, an outline that was offered follows the tree. One that holds a person's work is left."""
    if outline_file(folder).exists() and not _holds_work(folder):
        write_for_person(outline_file(folder), _text(folder))


def take_outline(revision: Revision, file: Path) -> dict[str, str]:
    """Makes the edits that the file asks for. Returns what the history notes as asked."""
    folder = revision.folder
    try:
        outline = _read(file)
        if outline.stamp is None:
            raise UserError(
                f"{file} has no “stamp” line, which says what tree it was written from. Nothing was changed. "
                f"Start from the outline that this writes: taxoloom edit {folder.path}"
            )
        if outline.stamp == (written := _current(folder)).stamp:
            follow_outline(revision, outline, written, _type_ids(folder))
        elif outline.is_changed and not _was_taken(folder, outline):
            raise EditConflict(
                f"The tree has changed since {file} was written, and the file would undo that. Nothing was "
                f"changed. Get a new outline, and make your changes there: taxoloom edit {folder.path}"
            )
    except LineError as error:
        raise UserError(f"{file}, {error}. Nothing was changed.") from None
    return {"outline": _mark(outline)}


def write_for_person(file: Path, text: str) -> None:
    # By the byte order mark, every Notepad knows that it is UTF-8.
    with replacing(file) as partial:
        partial.write_text(text, encoding="utf-8-sig")


def _read(file: Path) -> Outline:
    with open_utf8(file, "outline") as lines:
        return read_outline(lines)


def _holds_work(folder: RunFolder) -> bool:
    if not outline_file(folder).exists():
        return False
    try:
        outline = _read(outline_file(folder))
    except (LineError, UserError):
        return True
    return outline.is_changed and (outline.stamp == _current(folder).stamp or not _was_taken(folder, outline))


def _was_taken(folder: RunFolder, outline: Outline) -> bool:
    """A kill can fall between an outline's edits and its refresh, and an editor can save it once more."""
    query = """SELECT 1 FROM calls JOIN edits ON edits.call = calls.id
        WHERE calls.agent = ? AND json_extract(question, '$.outline') = ?"""
    return bool(folder.db.execute(query, (PERSON, _mark(outline))).fetchone())


def _mark(outline: Outline) -> str:
    return f"{outline.stamp} to {outline.digest}"


def _current(folder: RunFolder) -> Outline:
    return read_outline(_text(folder).split("\n"))


def _type_ids(folder: RunFolder) -> dict[str, str]:
    keys = sorted(folder.evidence.type_facts()[0]) if is_sorting_types(folder) else []
    return {f"{TYPE}{number}": key for number, key in enumerate(keys, start=1)}


def _text(folder: RunFolder) -> str:
    tree, (counts, labels) = folder.history.latest_tree(), folder.evidence.type_facts()
    assert tree
    then = "taxoloom resume DIR" if folder.fact("review") else "taxoloom edit DIR apply"
    title = [tree[ROOT].name, f"Change this file and save it. Then, with this folder as DIR: {then}"]
    further: dict[str, list[Node]] = defaultdict(list)
    if types := _type_ids(folder):
        title.append(_SORTING)
        for id_, key in sorted(types.items(), key=lambda pair: -counts[pair[1]]):
            further[tree.index.homes.get(key, UNPLACED)].append(Node(id=id_, name=tidy(labels[key]), count=counts[key]))
        further[ROOT].append(Node(id=UNPLACED, name="In no domain", count=sum(n.count for n in further[UNPLACED])))
    return write_outline(nest(tree, counts, labels), "\n".join(title), further)
