"""Routes that start, stop and follow runs."""

import asyncio
import time
from collections.abc import AsyncIterable
from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent

from taxoloom.errors import UserError
from taxoloom.web.dependencies import RunId, RunPath, Served
from taxoloom.web.errors import Busy
from taxoloom.web.replies import Run
from taxoloom.web.requests import Fork, NewRun, Resumption
from taxoloom.web.worker import Job, admit

_SECONDS_BETWEEN_LOOKS = 0.3

router = APIRouter(prefix="/runs", tags=["Runs"])


@router.get("")
def list_runs(service: Served) -> list[Run]:
    """The latest first, those made by the command line included."""
    return service.overview.all()


@router.post("", status_code=202)
def start_run(service: Served, new: NewRun) -> Run:
    """Queue a new run. Its corpus is read when its turn comes; `/api/estimate` finds faults in it beforehand."""
    corpus = PurePath(service.gate.new(new.config)["corpus"]["path"])
    run = service.queue.add_run(new.name or corpus.stem, lambda run: Job(run=run, config=new.config))
    return service.overview.one(run)


@router.get("/{run}")
def read_run(service: Served, run: RunId) -> Run:
    """Where a run stands."""
    return service.overview.one(run)


@router.delete("/{run}", status_code=204)
def dismiss_run(service: Served, run: RunId) -> None:
    """Forget a run that stopped before it had a folder. A run's folder is never deleted."""
    if service.workspace.has_run(run):
        raise Busy(f"{run} has a folder. To be rid of it, delete that from the workspace.")
    service.queue.dismiss(run)


@router.get("/{run}/events", response_class=EventSourceResponse)
async def follow_run(service: Served, run: Annotated[Run, Depends(read_run)]) -> AsyncIterable[ServerSentEvent]:
    """Server-sent events: `run`, with the run as it stands, on each change; then `end`, once it has come to rest."""
    yield ServerSentEvent(event="run", data=run)
    took = 0.0
    while run.is_active:
        # Summing a large run's calls takes a while, and watching must not slow the run.
        await asyncio.sleep(max(_SECONDS_BETWEEN_LOOKS, min(10 * took, 2)))
        began = time.monotonic()
        if service.queue.closing:
            return
        try:
            latest = await run_in_threadpool(service.overview.one, run.id)
        except UserError:
            break
        took = time.monotonic() - began
        if latest != run:
            yield ServerSentEvent(event="run", data=(run := latest))
    yield ServerSentEvent(event="end", data=run.state)


@router.post("/{run}/pause")
def pause_run(service: Served, run: Annotated[Run, Depends(read_run)]) -> Run:
    """Stop at once. Every reply so far is kept; requests in flight are asked again on resuming."""
    service.queue.pause(run.id)
    return service.overview.one(run.id)


@router.post("/{run}/resume", status_code=202)
def resume_run(service: Served, run: Annotated[Run, Depends(read_run)], asked: Resumption | None = None) -> Run:
    """Go on, with a higher budget or with batch answers if it needs them. This approves a review that waits."""
    asked = asked or Resumption()
    changes_nothing = not (asked.overrides or asked.answers)
    if run.is_active or run.state == "done":
        if changes_nothing:
            return run
        raise Busy(f"{run.id} is done. To change it, fork it." if run.state == "done" else f"Pause {run.id} first.")
    standing = service.queue.standings().get(run.id)
    if standing and not service.workspace.has_run(run.id):
        if not changes_nothing:
            raise Busy(f"{run.id} never began, so it has no settings to change. Start a new run.")
        job = standing.job.model_copy(update={"stopped": None, "message": None})
    else:
        version = run.version if asked.version is None else asked.version
        job = Job(run=run.id, overrides=asked.overrides, answers=asked.answers, version=version)
    admit(job, service.gate)
    service.queue.add(job)
    return service.overview.one(run.id)


@router.post("/{run}/fork", status_code=202)
def fork_run(service: Served, run: RunId, path: RunPath, fork: Fork) -> Run:
    """Queue a new run that keeps this one's work up to a stage."""
    service.gate.changed(path, fork.overrides)
    new = service.queue.add_run(
        fork.name or path.name,
        lambda new: Job(run=new, source=run, from_stage=fork.from_stage, overrides=fork.overrides),
    )
    return service.overview.one(new)
