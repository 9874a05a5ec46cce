"""Which files a corpus path stands for."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from os.path import splitext
from pathlib import Path

from taxoloom.corpus.contents import flaw_in, unreadable
from taxoloom.errors import UserError

PROSE_FORMATS = (".txt", ".text", ".md", ".markdown", ".docx", ".xml", ".tei")
TABLE_FORMATS = (".csv", ".tsv", ".tab", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet")
KNOWN_FORMATS = f"Taxoloom reads {', '.join(PROSE_FORMATS + TABLE_FORMATS)}."

_STRAY_PREFIXES = (".", "~$", "__MACOSX")
RUN_MARKS = ("run.db", "run.lock")
"""A folder with either is a run, and no part of a corpus."""


@dataclass(slots=True)
class Listing:
    base: Path
    files: list[Path] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)

    def name_of(self, path: Path) -> str:
        return "/".join(path.parts[len(self.base.parts) :])


def format_of(path: Path) -> str:
    # A second Path for each of a million files would cost more than listing them.
    return splitext(path.name.lower().removesuffix(".gz"))[1]  # noqa: PTH122


def list_files(path: Path) -> Listing:
    """The files of known formats in a file, folder or glob, in an order that is the same on every system."""
    try:
        if path.is_dir():
            listing = _gather(path, path.iterdir())
        elif path.exists():
            if format_of(path) not in PROSE_FORMATS + TABLE_FORMATS:
                raise UserError(f"{path} is of no known format. Convert or rename it: {KNOWN_FORMATS}")
            listing = Listing(path.parent, [path])
        else:
            listing = _gather(*_expand(path))
    except OSError as error:
        raise unreadable(Path(error.filename or path), error) from None
    for file in listing.files:
        if flaw_in(listing.name_of(file)):
            raise UserError(f"The name of {str(file)!a} is not valid Unicode. Rename the file.")
    return listing


def is_present(path: Path) -> bool:
    """Whether anything is where a file, folder or glob points."""
    try:
        return path.exists() or bool(_expand(path)[1])
    except (UserError, OSError):
        return False


def _expand(path: Path) -> tuple[Path, list[Path]]:
    # Folders that exist are taken literally, so brackets in their names are not patterns.
    # On Windows even the drive can be missing.
    base = next((parent for parent in path.parents if parent.is_dir()), Path(path.anchor))
    pattern = path.relative_to(base).as_posix()
    if not any(mark in pattern for mark in "*?["):
        raise UserError(f"{path} does not exist. Check `corpus`: a path there is relative to the config.")
    try:
        matches = list(base.glob(pattern))
    except ValueError as error:
        raise UserError(f"{path} is not a valid glob ({error}). Write one such as **/*.txt.") from None
    if not matches:
        raise UserError(f"No file matches {path}. Check `corpus`: a path there is relative to the config.")
    return base, matches


def _gather(base: Path, entries: Iterable[Path]) -> Listing:
    files: set[Path] = set()
    skipped: set[Path] = set()
    # Links may lead back to a folder already seen.
    visited = {base.resolve()}

    def visit(path: Path) -> None:
        if path.is_file():
            is_readable = format_of(path) in PROSE_FORMATS + TABLE_FORMATS and not path.name.startswith(_STRAY_PREFIXES)
            (files if is_readable else skipped).add(path)
        elif _is_stray(path) or not path.is_dir():
            skipped.add(path)
        elif path.resolve() not in visited:
            visited.add(path.resolve())
            for child in sorted(path.iterdir(), key=lambda child: child.name):
                visit(child)

    is_stray_folder = cache(lambda parts: _is_stray(base.joinpath(*parts)))
    for entry in sorted(entries, key=lambda entry: entry.parts):
        # A glob reaches into folders that a walk would not enter.
        parts = entry.parts[len(base.parts) :]
        stray = next(filter(is_stray_folder, (parts[:depth] for depth in range(1, len(parts)))), None)
        visit(base.joinpath(*stray) if stray else entry)
    return Listing(base, sorted(files, key=Path.as_posix), sorted(skipped, key=Path.as_posix))


def _is_stray(path: Path) -> bool:
    return path.name.startswith(_STRAY_PREFIXES) or any((path / name).exists() for name in RUN_MARKS)
