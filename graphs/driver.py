"""Runs a method's graph in a run folder, from its last checkpoint if it has one."""

from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from taxoloom.agents.context import open_run
from taxoloom.config.models import Server
from taxoloom.config.schema import Config
from taxoloom.graphs.checkpoints import open_checkpoints
from taxoloom.graphs.isolation import isolated
from taxoloom.graphs.methods import method_graph
from taxoloom.graphs.state import State
from taxoloom.graphs.update import update_graph
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.progress import Progress
from taxoloom.taxonomy.names import tidy
from taxoloom.taxonomy.tree import Taxonomy

_THREAD: RunnableConfig = {"configurable": {"thread_id": "run"}}


def drive(config: Config, folder: RunFolder, progress: Progress) -> dict[str, Any] | None:
    """Returns the review that the graph waits at, if it does."""
    return isolated(lambda: _drive(config, folder, progress))


def _drive(config: Config, folder: RunFolder, progress: Progress) -> dict[str, Any] | None:
    with open_checkpoints(folder.checkpoints_file) as saver, open_run(config, folder, progress) as run:
        if isinstance(config.embeddings, Server):
            folder.calls.stage = folder.fact("first_stage", "inducer")
            run.embedder.embed(["probe"])
        start: State | Command[str] | None = None if saver.get_tuple(_THREAD) else _first_state(config, folder)
        graph = update_graph() if folder.fact("update") else method_graph(config.method)
        compiled = graph.compile(checkpointer=saver)
        # The approval is a fact of the folder, so that a kill on either side of it neither loses nor repeats it.
        while stops := compiled.invoke(start, _THREAD, context=run, durability="sync").get("__interrupt__"):
            waiting: dict[str, Any] = stops[0].value
            if waiting["point"] not in folder.fact("approved", []):
                return waiting
            start = Command(resume="approved")
        return None


def _first_state(config: Config, folder: RunFolder) -> State:
    seed = folder.fact("seed") or {"name": "", "definition": ""}
    name = tidy(seed["name"]) or tidy(config.subject or "") or "Taxonomy"
    return State(
        taxonomy=folder.history.latest_tree() or Taxonomy.named(name, tidy(seed["definition"])),
        first_stage=folder.fact("first_stage", "inducer"),
        steps_taken=len(folder.history.steps()),
    )
