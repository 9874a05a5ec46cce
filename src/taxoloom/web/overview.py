"""Where each run stands, from its folder and from the queue."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from taxoloom.errors import UserError
from taxoloom.llm.batch_files import request_files
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.status import status_of
from taxoloom.web.errors import NotFound
from taxoloom.web.memo import Memo
from taxoloom.web.notes import NOTES_FILE, read_notes
from taxoloom.web.queue import RunQueue, Standing
from taxoloom.web.replies import Run
from taxoloom.web.workspace import Workspace

_RUNS_REMEMBERED = 2000


class Overview:
    def __init__(self, workspace: Workspace, queue: RunQueue) -> None:
        self._workspace, self._queue = workspace, queue
        self._runs: Memo[Run] = Memo(_RUNS_REMEMBERED)

    def all(self) -> list[Run]:
        """The latest first."""
        standings, runs = self._queue.standings(), []
        for run in {*self._workspace.run_ids(), *standings}:
            # A folder can go while the list is made.
            with suppress(UserError):
                runs.append(self._describe(run, standings.get(run)))
        return sorted(runs, key=lambda run: (-run.modified, run.id))

    def one(self, run: str) -> Run:
        return self._describe(run, self._queue.standings().get(run))

    def _describe(self, run: str, standing: Standing | None) -> Run:
        if self._workspace.has_run(run):
            found = self._from_folder(run)
            if standing is None or standing.job.stopped:
                return found
        elif standing:
            job = standing.job
            subject = (job.config or {}).get("subject")
            found = Run(id=run, state="queued", subject=(subject and str(subject)) or None, modified=job.submitted)
        else:
            raise NotFound(f"There is no run {run!r}.")
        job, live, position = standing
        waiting_for = job.message and self._workspace.relative(job.message)
        news = {"state": "running" if live else job.stopped or "queued", "live": live, "queue_position": position}
        return found.model_copy(update=news | {"waiting_for": waiting_for})

    def _from_folder(self, run: str) -> Run:
        try:
            path = self._workspace.run(run)
            with RunFolder(path) as folder:
                return self._runs.get(run, _stamp(folder), lambda: self._read(run, folder))
        except NotFound:
            raise
        except UserError as error:
            problem = self._workspace.relative(str(error))
        except (OSError, sqlite3.DatabaseError, ValueError, LookupError, TypeError):
            problem = "This run's folder is damaged, and cannot be read."
        return Run(id=run, state="failed", waiting_for=problem)

    def _read(self, run: str, folder: RunFolder) -> Run:
        if folder.fact("evaluation") or folder.fact("classification"):
            raise NotFound(f"{run} holds the calls of `evaluate` or `classify`, and no run.")
        status, config = status_of(folder), folder.fact("config")
        status.waiting_for = status.waiting_for and self._workspace.relative(status.waiting_for)
        return Run(
            id=run,
            state=status.state,
            waiting_for=status.waiting_for,
            **{name: config[name] for name in ("subject", "method", "extract", "budget")},
            review_points=config.get("review", []),
            version=folder.history.version(),
            nodes=status.checkpoints[-1].nodes if status.checkpoints else 0,
            trees=list(folder.history.stages_with_trees()),
            downloads=list(downloads_of(folder)),
            notes=read_notes(folder.path),
            modified=max(time for time, _ in _writes(folder.path)) / 1e9,
            status=status,
        )


def downloads_of(folder: RunFolder) -> dict[str, Path]:
    finished = [folder.report_file, folder.taxonomy_file, folder.assignments_file]
    files = [*finished * folder.taxonomy_file.exists(), *request_files(folder)]
    return {file.name: file for file in files if file.is_file()}


def _stamp(folder: RunFolder) -> object:
    """Changes whenever the status could. Summing a large run's calls anew for each request would be slow."""
    state = folder.fact("state")
    # Any other state depends on who holds the lock, which leaves no trace in the files.
    is_at_rest = state in ("paused", "failed") or (state == "done" and folder.taxonomy_file.exists())
    return (_writes(folder.path), folder.history.version(), state) if is_at_rest else object()


def _writes(run: Path) -> list[tuple[int, int]]:
    """The time and size of the database and the notes, and of the log unless only readers have made that."""
    stats = []
    for name in ("run.db", "run.db-wal", NOTES_FILE):
        with suppress(FileNotFoundError):
            stats.append((run / name).stat())
    return [(stat.st_mtime_ns, stat.st_size) for stat in stats if stat.st_size]
