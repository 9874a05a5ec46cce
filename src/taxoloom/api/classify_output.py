"""The file that `classify` writes. It grows in a work folder beside it, and appears only when it is whole."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from taxoloom.config.inputs import Corpus
from taxoloom.corpus.document import Document
from taxoloom.errors import UserError
from taxoloom.llm.batch_queue import BatchQueue
from taxoloom.llm.requests import one_line
from taxoloom.outputs.classified import classified_sheet
from taxoloom.outputs.destination import destination, has_content, in_the_way, require_unprotected
from taxoloom.outputs.table_files import TABLE_SUFFIXES, write_table
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.progress import Progress
from taxoloom.runs.working import recording_state, side_folder

Row = dict[str, Any]
Labelling = Callable[[Sequence[Document]], list[Row]]

_LINES_SUFFIXES = (".jsonl", ".ndjson")
_FIRST_BYTES = b'{"doc_id": '
_encode = json.JSONEncoder(ensure_ascii=False).encode


def work_folder_of(out: Path) -> Path:
    return out.with_name(f"{out.name}.work")


def check_destination(out: Path, corpus: Path, inputs: Sequence[Path], *, force: bool) -> None:
    """Before any work is done."""
    if out.is_dir() or out.suffix.lower() not in (*_LINES_SUFFIXES, *TABLE_SUFFIXES):
        raise UserError(f"--out takes a file whose name ends in .xlsx, .csv or .jsonl, not {out}.")
    if corpus.is_dir() and out.resolve().is_relative_to(corpus.resolve()):
        raise UserError(f"{out} would become part of the corpus in {corpus}. Write it somewhere else.")
    require_unprotected(out, inputs)
    if has_content(out) and not force:
        with out.open("rb") as file:
            if is_table(out) or file.read(len(_FIRST_BYTES)) != _FIRST_BYTES:
                raise in_the_way(out)


def is_table(out: Path) -> bool:
    return out.suffix.lower() in TABLE_SUFFIXES


@contextmanager
def work_folder(path: Path, *, keep: bool) -> Iterator[RunFolder]:
    """A folder like a run's. It is removed once it holds neither unfinished rows nor a trace of calls."""
    is_spent = False
    try:
        with side_folder(path, "classification") as folder, recording_state(folder):
            folder.calls.stage = "classify"
            try:
                yield folder
            finally:
                has_asked = (
                    folder.calls.usage().calls or BatchQueue(folder.db).waiting_count() or (path / "batch").exists()
                )
                is_spent = not (keep or folder.fact("written") or has_asked)
    finally:
        if is_spent:
            # The database goes last: without it, other files would make this look like someone else's folder.
            for pattern in ("vectors.db*", "rows.partial", "run.db*", "run.lock"):
                for file in path.glob(pattern):
                    file.unlink()
            with suppress(OSError):
                path.rmdir()


def collect_rows(
    folder: RunFolder,
    batches: Iterable[Sequence[Document]],
    label: Labelling,
    basis: str,
    progress: Progress,
) -> Path:
    """Goes on after the last batch that was saved, if the documents up to there and the `basis` are the same."""
    partial, saved = folder.path / "rows.partial", folder.fact("written")
    if not saved or not partial.exists() or partial.stat().st_size < saved["bytes"]:
        saved = {"basis": basis, "documents": 0, "bytes": 0}
    if saved["basis"] != basis:
        raise _changed("The taxonomy, its examples or an option has", folder)
    digest, documents = hashlib.sha256(), 0
    with partial.open("ab") as file:
        file.truncate(saved["bytes"])
        for batch in batches:
            digest.update(json.dumps([(document.id, document.text) for document in batch]).encode())
            is_saved, documents = documents < saved["documents"], documents + len(batch)
            if not is_saved:
                size = saved["bytes"] + file.write(_lines(label(batch)))
                file.flush()
                os.fsync(file.fileno())
                saved = {"basis": basis, "documents": documents, "bytes": size, "corpus": digest.hexdigest()}
                folder.set_facts(written=saved)
            elif documents >= saved["documents"]:
                if digest.hexdigest() != saved["corpus"]:
                    raise _changed("The corpus has", folder)
                progress.tell(f"Going on after {documents:,} documents.")
    if documents < saved["documents"]:
        raise _changed("The corpus has", folder)
    return partial


def publish(rows: Path, length: int, out: Path, corpus: Corpus, progress: Progress, *, force: bool) -> None:
    """If this fails, as when `out` is open in Excel, the collected rows are kept for the next try."""
    if is_table(out):
        with destination(out, [], force=force) as partial:
            write_table(partial, classified_sheet(corpus, rows, length), out.suffix, progress.tell)
        rows.unlink()
    elif has_content(out) and not force:
        raise in_the_way(out)
    else:
        rows.replace(out)


def require_same_rows(out: Path, batches: Iterable[Sequence[Document]], label: Labelling) -> None:
    """Repeating a finished command is no error, so that repeating is always the way on."""
    with out.open("rb") as file:
        lines = (_lines(label(batch)) for batch in batches)
        if any(file.read(len(some)) != some for some in lines) or file.read(1):
            raise in_the_way(out)


def _lines(rows: Iterable[Row]) -> bytes:
    return "".join(one_line(_encode(row)) + "\n" for row in rows).encode()


def _changed(what: str, folder: RunFolder) -> UserError:
    return UserError(
        f"{what} changed since these rows were begun. Put it back, or delete {folder.path} to start again."
    )
