"""Where a run stands."""

from collections.abc import Iterator
from os import PathLike
from typing import Literal

from pydantic import BaseModel

from taxoloom.runs.calls import Usage
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.history import STAGES, Step
from taxoloom.runs.naming import path_of_run
from taxoloom.runs.status_text import status_lines
from taxoloom.runs.working import command_of
from taxoloom.terminal import Shown

RunState = Literal["running", "interrupted", "paused", "failed", "done"]


class StageStatus(BaseModel):
    name: str
    state: RunState | Literal["off", "waiting"]
    seconds: float
    usage: Usage


class Status(Shown, BaseModel):
    state: RunState
    command: Literal["run", "evaluate", "classify"] = "run"
    """Whose folder it is. All but a run go on when their command is repeated."""
    waiting_for: str | None
    """Why a run is paused or failed, and what to do."""
    review: str | None
    """The review point that waits for a person."""
    can_undo: bool
    edits_left_behind: int
    """In a fork: a person's edits to the source that came too late to be kept."""
    mode: Literal["local", "models"]
    models: dict[str, str]
    embedder: str | None
    documents: int
    stages: list[StageStatus]
    checkpoints: list[Step]
    calls: int
    tokens: int
    cost: float | None
    usage: Usage
    held_tokens: int
    """The most that requests without a reply, such as those in flight or timed out, may be billed."""
    _folder: str = "DIR"

    def printout(self) -> Iterator[str]:
        return status_lines(self, self._folder)


def status(run: str | PathLike[str]) -> Status:
    """A run's stages, checkpoints, calls, tokens and cost, and what it is waiting for."""
    with RunFolder(path_of_run(run)) as folder:
        found = status_of(folder)
    found._folder = str(folder.path)
    return found


def status_of(folder: RunFolder) -> Status:
    state, config, usage = _state(folder), folder.fact("config", {"models": {}}), folder.calls.usage()
    steps, command = folder.history.steps(), command_of(folder)
    names: list[str] = [command] if command != "run" else [*STAGES, "update"] if folder.fact("update") else [*STAGES]
    switched_on = [*folder.fact("stages", STAGES), "update", command]
    reached = len(names) if state == "done" else names.index(folder.fact("stage", names[0]))
    stages = []
    for place, stage in enumerate(names):
        progress: RunState | Literal["off", "waiting"] = (
            "done" if place < reached else state if place == reached else "waiting"
        )
        stages.append(
            StageStatus(
                name=stage,
                state=progress if stage in switched_on else "off",
                seconds=sum(step.seconds for step in steps if step.stage == stage),
                usage=folder.calls.usage(stage),
            )
        )
    return Status(
        state=state,
        command=command,
        waiting_for=folder.fact("message") or None,
        review=folder.fact("review"),
        can_undo=is_editable(folder) and bool(folder.history.undoable()),
        edits_left_behind=folder.fact("edits_left_behind", 0),
        mode="models" if config["models"] else "local",
        models={name: model["model"] for name, model in config["models"].items()},
        embedder=folder.fact("embedder"),
        documents=folder.db.execute("SELECT coalesce(max(position) + 1, 0) FROM documents").fetchone()[0],
        stages=stages,
        checkpoints=steps,
        calls=usage.calls,
        tokens=usage.tokens,
        cost=usage.cost,
        usage=usage,
        held_tokens=folder.calls.held()[0],
    )


def is_editable(folder: RunFolder) -> bool:
    """Anywhere else, a checkpoint holds a tree that would overwrite the edit."""
    return bool(folder.fact("state") == "done" or folder.fact("review"))


def _state(folder: RunFolder) -> RunState:
    state: RunState = folder.fact("state", "running")
    if state == "running" or (state == "done" and command_of(folder) == "run" and not folder.taxonomy_file.exists()):
        return "running" if folder.is_busy() else "interrupted"
    return state
