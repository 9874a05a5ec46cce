"""A run's folder: making one, opening one, and keeping a second writer out."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from taxoloom.errors import UserError
from taxoloom.runs.calls import CallLog
from taxoloom.runs.database import open_run_database
from taxoloom.runs.evidence import EvidenceStore
from taxoloom.runs.history import History

_DATABASE = "run.db"
_UNFINISHED = "run.db.new"
_LOCK = "run.lock"
# A Mac leaves one in a folder that was only looked at.
_FINDERS_FILE = ".DS_Store"

LEARNED_EMBEDDER = "learned from the corpus"
"""The fact `embedder` of a run whose vectors hold for its own corpus only."""


class RunFolder:
    """An open run. Use it as a context manager."""

    def __init__(self, path: str | Path, database: str = _DATABASE) -> None:
        self.path = Path(path).expanduser()
        if database == _DATABASE and not holds_run(self.path):
            raise UserError(f"There is no run in {self.path}. Start one with: taxoloom run CONFIG --out DIR")
        self.db = open_run_database(self.path / database)
        self.calls = CallLog(self.db)
        self.evidence = EvidenceStore(self.db)
        self.history = History(self.db)
        self.taxonomy_file = self.path / "taxonomy.json"
        self.assignments_file = self.path / "assignments.jsonl"
        self.report_file = self.path / "report.html"
        self.vectors_file = self.path / "vectors.db"
        self.checkpoints_file = self.path / "checkpoints.db"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def fact(self, name: str, default: Any = None) -> Any:
        """A small JSON value about the run, such as its config or its state."""
        row = self.db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return json.loads(row["value"]) if row else default

    def set_facts(self, **facts: object) -> None:
        with self.db:
            rows = [(name, json.dumps(value)) for name, value in facts.items()]
            self.db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    def is_busy(self) -> bool:
        try:
            with FileLock(self.path / _LOCK, timeout=0):
                return False
        except Timeout:
            return True


def holds_run(path: Path) -> bool:
    return (path / _DATABASE).is_file()


def require_unused(path: Path) -> None:
    if holds_run(path):
        raise UserError(
            f"{path} already holds a run, and is never overwritten. "
            f"Go on with it (taxoloom resume {path}), or choose another folder with --out."
        )
    if path.exists() and (not path.is_dir() or any(not _is_leftover(file) for file in path.iterdir())):
        raise UserError(f"{path} is not an empty folder. Choose another with --out.")


@contextmanager
def writing(path: Path) -> Iterator[RunFolder]:
    """Open a run as its only writer."""
    with RunFolder(path) as folder, _locked(folder.path):
        yield folder


@contextmanager
def creating(path: Path, fill: Callable[[RunFolder], None]) -> Iterator[RunFolder]:
    """Make a run and open it as its only writer. It appears whole or not at all."""
    require_unused(path)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot make the folder {path}: {error.strerror}.") from None
    with _locked(path):
        require_unused(path)
        for leftover in path.glob(f"{_UNFINISHED}*"):
            leftover.unlink()
        with RunFolder(path, _UNFINISHED) as unfinished:
            fill(unfinished)
        (path / _UNFINISHED).rename(path / _DATABASE)
        with RunFolder(path) as folder:
            yield folder


def copy_database(source: Path, target: Path) -> None:
    """A consistent copy, even while the source is being written."""
    with ExitStack() as stack:
        origin, copy = sqlite3.connect(source), sqlite3.connect(target)
        stack.callback(origin.close)
        stack.callback(copy.close)
        origin.backup(copy)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write that takes the place of `path` only once it is complete."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    # The short wait outlasts a `status` that is only checking the lock.
    lock = FileLock(path / _LOCK, timeout=0.5)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"Another process is working on {path}. Watch it with: taxoloom status {path}") from None
    try:
        yield
    finally:
        lock.release()


def _is_leftover(file: Path) -> bool:
    return file.name in (_LOCK, _FINDERS_FILE) or file.name.startswith(_UNFINISHED)
