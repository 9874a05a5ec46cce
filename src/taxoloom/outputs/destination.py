"""Writing a file that the user names: whole or not at all, never over a run's files or inputs, nor unasked over any."""

import filecmp
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from taxoloom.corpus.files import is_present, list_files
from taxoloom.errors import UserError
from taxoloom.runs.folder import RunFolder, holds_run

_RUN_FILES = (
    *("taxonomy.json", "assignments.jsonl", "report.html", "run.lock", "*.db", "*.db-*"),
    *("outline.txt", "outline-old-*.txt", "topics.txt", "batch/*.jsonl"),
)


def inputs_of(folder: RunFolder) -> list[Path]:
    """The files, folders and globs that a run's config names, and those that its updates added."""
    config = folder.fact("config", {})
    tables = [config.get("corpus", {}), *config.get("enricher", {}).get("ontologies", [])]
    named = [*(table.get("path") for table in tables), config.get("seed"), *config.get("prompts", {}).values()]
    return [Path(path) for path in (*named, *folder.fact("added_corpora", [])) if path]


@contextmanager
def destination(out: Path, inputs: Sequence[Path], *, force: bool) -> Iterator[Path]:
    """A file to write, which becomes `out` once it is complete. Only with `force` does it replace other bytes."""
    try:
        target = out.resolve()
        require_unprotected(out, inputs)
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
            yield (partial := Path(scratch, target.name))
            if not force and has_content(target) and not filecmp.cmp(partial, target, shallow=False):
                raise in_the_way(out)
            partial.replace(target)
    except OSError as error:
        raise UserError(f"Cannot write {out}: {error.strerror}. If it is open in another program, close it.") from None


def has_content(out: Path) -> bool:
    return out.exists() and out.stat().st_size > 0


def in_the_way(out: Path) -> UserError:
    return UserError(f"{out} already exists, and was left as it is. Choose another --out, or replace it with --force.")


def require_unprotected(out: Path, inputs: Sequence[Path]) -> None:
    target = out.resolve()
    folded = Path(target.as_posix().lower())
    if any(folded.match(name) and holds_run(target.parents[name.count("/")]) for name in _RUN_FILES):
        raise UserError(f"{out} is one of a run's own files, and is never overwritten. Choose another with --out.")
    if not target.exists():
        return
    if not target.is_file():
        raise UserError(f"{out} is not a file. Give --out a file's name.")
    for given in filter(is_present, inputs):
        if any(map(target.samefile, [given] if given.is_file() else list_files(given).files)):
            raise UserError(f"{out} is among the inputs ({given}), and is never overwritten. Choose another --out.")
