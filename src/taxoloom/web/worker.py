"""A job, and the process that carries it out."""

import logging
import sqlite3
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from pydantic import BaseModel, Field

import taxoloom
from taxoloom.errors import EditConflict, TaxoloomError
from taxoloom.outputs.spans import Collector, send_spans
from taxoloom.runs.calls import Usage
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.history import Step
from taxoloom.runs.progress import Progress
from taxoloom.web.children import settle_in
from taxoloom.web.gate import Gate, Raw
from taxoloom.web.notes import add_notes
from taxoloom.web.replies import Live
from taxoloom.web.requests import Settings
from taxoloom.web.workspace import Workspace

_SECONDS_BETWEEN_REPORTS = 0.2


class Job(BaseModel):
    """A request as it came, to start a run (`config`), to fork one (`source`), or else to resume one."""

    run: str
    config: Settings | None = None
    source: str | None = None
    from_stage: str | None = None
    overrides: Settings = {}
    answers: list[str] = []
    version: int | None = None
    """Of the tree, when the run was asked to resume."""
    submitted: float = Field(default_factory=time.time)
    begun: bool = False
    """The run's folder now holds all that the request said."""
    stopped: Literal["paused", "failed"] | None = None
    """Only for a job that stopped before it made a folder in which to say so."""
    message: str | None = None


class Opened(BaseModel):
    pass


class Ended(BaseModel):
    problem: str | None = None


def admit(job: Job, gate: Gate) -> Callable[[Progress], object]:
    """The call that does the job. The gate is passed on submission, and again when the job's turn comes."""
    workspace, out = gate.workspace, gate.workspace.place_of(job.run)
    if not workspace.has_run(job.run):
        if job.config is not None:
            config = gate.new(job.config)
            return lambda progress: taxoloom.run(config, out, progress=progress)
        source = workspace.run(job.source or job.run)
        return _resuming(source, gate.changed(source, job.overrides), from_stage=job.from_stage, out=out)
    with RunFolder(workspace.run(job.run)) as folder:
        state, version = folder.fact("state"), folder.history.version()
    if job.begun or job.config is not None or job.source:
        # The server was stopped. If the run had come to rest by then, resuming it could approve an unseen review.
        return _resuming(out, gate.changed(out, {})) if state not in ("paused", "failed") else lambda _: None
    if job.version != version:
        raise EditConflict("The tree has changed since you last saw it. Look again, then resume.")
    answers = [workspace.inside(file) for file in job.answers]
    return _resuming(out, gate.changed(out, job.overrides), answers=answers)


def work(job: Job, gate: Gate, collector: Collector | None, pipe: Connection) -> None:
    """A worker's whole life. It sends `Opened`, `Live` as it goes, and `Ended` unless it crashes."""
    settle_in(gate.workspace)
    progress, ended = _PipedProgress(pipe, gate.workspace), Ended()
    if job.begun:
        progress.tell("This run was interrupted when the server stopped. It goes on from where it was.")
    try:
        admit(job, gate)(progress)
    except TaxoloomError as error:
        ended.problem = str(error)
    except (OSError, sqlite3.DatabaseError) as error:
        ended.problem = f"Could not read or write a file: {error}. Mend that, then resume."
    if collector and progress.folder:
        send_new_spans(progress.folder, collector)
    pipe.send(ended)


def _resuming(run: Path, overrides: Raw, **options: Any) -> Callable[[Progress], object]:
    return lambda progress: taxoloom.resume(run, overrides=overrides, reread=False, progress=progress, **options)


def send_new_spans(run: Path, collector: Collector) -> None:
    with RunFolder(run) as folder:
        try:
            sent = send_spans(folder, collector, after=folder.fact("spans_sent", 0))
            folder.set_facts(spans_sent=sent.last_call)
        except TaxoloomError as error:
            logging.getLogger(__name__).warning("%s", error)


class _PipedProgress(Progress):
    def __init__(self, pipe: Connection, workspace: Workspace) -> None:
        self.folder: Path | None = None
        self._pipe, self._sending = pipe, Lock()
        self._workspace = workspace
        self._unsaved: list[str] = []
        self._live = Live()
        self._sent_at = 0.0

    def opened(self, folder: Path, used: Usage) -> None:
        self.folder = folder
        self._pipe.send(Opened())
        self._note()

    def began(self, stage: str, agent: str) -> None:
        self._report(stage=stage, agent=agent, done=0, total=None)

    def expect(self, items: int) -> None:
        self._report(done=0, total=items)

    def advance(self, items: int) -> None:
        self._live.done += items
        if time.monotonic() - self._sent_at > _SECONDS_BETWEEN_REPORTS:
            self._report()

    def ended(self, step: Step) -> None:
        self._report()

    def tell(self, message: str) -> None:
        self._note(self._workspace.relative(message))

    def _note(self, *messages: str) -> None:
        """Notes wait until the run has opened its folder, which the gate has checked for links by then."""
        with self._sending:
            self._unsaved += messages
            if self.folder and self._unsaved:
                add_notes(self.folder, self._unsaved)
                self._unsaved = []

    def _report(self, **changes: object) -> None:
        with self._sending:
            self._live, self._sent_at = self._live.model_copy(update=changes), time.monotonic()
            self._pipe.send(self._live)
