"""Jobs wait here for a worker. The queue is kept in the workspace, so a restarted server goes on with it."""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Literal, NamedTuple

from pydantic import TypeAdapter, ValidationError

from taxoloom.errors import UserError
from taxoloom.outputs.spans import Collector
from taxoloom.runs.folder import replacing, writing
from taxoloom.web.children import SPAWN
from taxoloom.web.errors import Busy, NotFound, QueueFull
from taxoloom.web.gate import Gate
from taxoloom.web.replies import Live
from taxoloom.web.worker import Ended, Job, Opened, work

_JOBS = TypeAdapter(list[Job])
_PAUSED = "Paused on request."
_NOT_APPLIED = "\nIt was paused before it took the new settings or answers. Give them again when you resume."


@dataclass
class _Worker:
    process: BaseProcess
    live: Live = field(default_factory=Live)
    pausing: bool = False
    gone: threading.Event = field(default_factory=threading.Event)


class Standing(NamedTuple):
    job: Job
    live: Live | None
    """While a worker has the job."""
    position: int | None
    """While it waits for one."""


class RunQueue:
    def __init__(self, gate: Gate, workers: int, limit: int, collector: Collector | None) -> None:
        self._gate, self._size, self._limit, self._collector = gate, workers, limit, collector
        self._file = gate.workspace.own / "queue.json"
        self._lock = threading.RLock()
        self._workers: dict[str, _Worker] = {}
        self.closing = False
        try:
            jobs = _JOBS.validate_json(self._file.read_bytes()) if self._file.exists() else []
        except ValidationError:
            raise UserError(f"{self._file} is damaged. Delete it, then resume the runs that it held.") from None
        self._jobs = {job.run: job for job in jobs}

    def standings(self) -> dict[str, Standing]:
        with self._lock:
            positions = {job.run: position for position, job in enumerate(self._waiting(), start=1)}
            live = {run: worker.live for run, worker in self._workers.items()}
            return {run: Standing(job, live.get(run), positions.get(run)) for run, job in self._jobs.items()}

    def add_run(self, name: str, make_job: Callable[[str], Job]) -> str:
        """Under the first free id that the name gives."""
        with self._lock:
            run = self._gate.workspace.free_run_id(name, {run.lower() for run in self._jobs})
            self.add(make_job(run))
            return run

    def add(self, job: Job) -> None:
        with self._lock:
            if job.run in self._jobs and not self._jobs[job.run].stopped:
                raise Busy(f"{job.run} is already running or queued.")
            if len(self._workers) + len(self._waiting()) >= self._size + self._limit:
                raise QueueFull(f"The queue is full, with {self._limit} runs waiting. Try again when one has begun.")
            self._jobs.pop(job.run, None)
            self._jobs[job.run] = job
            self.advance()

    def pause(self, run: str) -> None:
        with self._lock:
            if run not in self._jobs or self._jobs[run].stopped:
                raise Busy(f"This server is not working on {run}, so there is nothing to pause.")
            worker = self._workers.get(run)
            if worker is None:
                self._rest(self._jobs[run], "paused", _PAUSED)
                return
            worker.pausing = True
            worker.process.kill()
        worker.gone.wait()

    def dismiss(self, run: str) -> None:
        with self._lock:
            if run not in self._jobs:
                raise NotFound(f"There is no run {run!r}.")
            if not self._jobs[run].stopped:
                raise Busy(f"Pause {run} first.")
            del self._jobs[run]
            self._save()

    def advance(self) -> None:
        """Give each free worker a job."""
        with self._lock:
            self._save()
            for job in [] if self.closing else self._waiting()[: self._size - len(self._workers)]:
                ours, theirs = SPAWN.Pipe(duplex=False)
                process = SPAWN.Process(target=work, args=(job, self._gate, self._collector, theirs))
                with theirs:
                    process.start()
                self._workers[job.run] = worker = _Worker(process)
                threading.Thread(target=self._follow, args=(job, worker, ours), daemon=True).start()

    def close(self) -> None:
        """End the workers, and keep their jobs for the next start."""
        with self._lock:
            self.closing, workers = True, list(self._workers.values())
            for worker in workers:
                worker.process.kill()
        for worker in workers:
            worker.gone.wait()

    def _waiting(self) -> list[Job]:
        return [job for run, job in self._jobs.items() if run not in self._workers and not job.stopped]

    def _follow(self, job: Job, worker: _Worker, pipe: Connection) -> None:
        try:
            ended = self._listen(job, worker, pipe)
            worker.process.join()
            with self._lock:
                del self._workers[job.run]
                if ended:
                    self._end(job, ended.problem)
                elif worker.pausing:
                    self._rest(job, "paused", _PAUSED)
                elif not self.closing:
                    self._rest(job, "failed", _crash(worker.process.exitcode))
                self.advance()
        finally:
            worker.gone.set()

    def _listen(self, job: Job, worker: _Worker, pipe: Connection) -> Ended | None:
        with pipe, suppress(EOFError, OSError):
            while not isinstance(message := pipe.recv(), Ended):
                if isinstance(message, Opened):
                    with self._lock:
                        job.begun = True
                        self._save()
                else:
                    worker.live = message
            return message
        return None

    def _end(self, job: Job, problem: str | None) -> None:
        if problem:
            self._rest(job, "failed", problem)
        else:
            del self._jobs[job.run]

    def _rest(self, job: Job, state: Literal["paused", "failed"], message: str) -> None:
        """Say why a job stopped: in the run's folder if there is one, where `taxoloom status` finds it too."""
        job.stopped, job.message = state, message
        with suppress(UserError, OSError, sqlite3.DatabaseError):
            if self._gate.workspace.has_run(job.run):
                del self._jobs[job.run]
                with writing(self._gate.workspace.run(job.run)) as folder:
                    if folder.fact("state", "running") == "running":
                        folder.set_facts(state=state, message=message)
                    elif state == "failed":
                        folder.set_facts(message=message)
                    if state == "paused" and not job.begun and (job.overrides or job.answers) and not job.source:
                        folder.set_facts(message=f"{folder.fact('message').removesuffix(_NOT_APPLIED)}{_NOT_APPLIED}")
        self._save()

    def _save(self) -> None:
        with replacing(self._file) as partial:
            partial.write_bytes(_JOBS.dump_json(list(self._jobs.values())))


def _crash(status: int | None) -> str:
    return (
        f"The run's process ended unexpectedly (exit status {status}), perhaps for lack of memory; "
        "the server's log may say more. The work so far is saved."
    )
