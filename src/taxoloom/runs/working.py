"""Work in a run's folder, or in one like it, and the record of how it ended."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from taxoloom.errors import RunPaused, TaxoloomError, UserError
from taxoloom.runs.folder import RunFolder, creating, holds_run, writing

SideWork = Literal["evaluation", "classification"]
_COMMANDS: dict[SideWork, Literal["evaluate", "classify"]] = {"evaluation": "evaluate", "classification": "classify"}


def command_of(folder: RunFolder) -> Literal["run", "evaluate", "classify"]:
    """Whose folder it is."""
    return next((command for kind, command in _COMMANDS.items() if folder.fact(kind)), "run")


@contextmanager
def recording_state(folder: RunFolder, **facts: object) -> Iterator[None]:
    """Running, and then done, paused or failed. A kill or a crash leaves it running, which counts as interrupted."""
    folder.set_facts(state="running", message="", **facts)
    try:
        yield
    except TaxoloomError as error:
        folder.set_facts(state="paused" if isinstance(error, RunPaused) else "failed", message=str(error))
        raise
    folder.set_facts(state="done")


@contextmanager
def side_folder(path: Path, kind: SideWork) -> Iterator[RunFolder]:
    """A folder like a run's for other work, whose calls are then traced, cached, budgeted and batched."""
    with writing(path) if holds_run(path) else creating(path, lambda new: new.set_facts(**{kind: True})) as folder:
        if not folder.fact(kind):
            raise UserError(f"{path} holds a run or other work, and is never overwritten. Choose another --out.")
        yield folder
