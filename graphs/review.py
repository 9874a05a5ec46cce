"""The node at which a graph waits for a person, and then takes up the tree as they left it."""

from collections.abc import Callable
from typing import Any

from langgraph.runtime import Runtime
from langgraph.types import interrupt

from taxoloom.agents.context import Run
from taxoloom.config.schema import Config
from taxoloom.graphs.state import State
from taxoloom.graphs.steps import Update, Wiring

REVIEW = "review"


def add_review(graph: Wiring, name: str, point_of: Callable[[Config], str | None]) -> None:
    def review(state: State, runtime: Runtime[Run]) -> Update:
        folder, update = runtime.context.folder, dict[str, Any]()
        # A resume can call off the review that it was waiting at; the edits made there still count.
        if point := point_of(runtime.context.config):
            interrupt({"point": point, "leads": [lead.model_dump() for lead in state.leads]})
        if point_of is after_collector and (leads := folder.fact("leads")) is not None:
            update["leads"] = leads
        return {**update, "taxonomy": folder.history.latest_tree(), "steps_taken": folder.history.steps()[-1].number}

    graph.add_node(name, review)


def after_stage(stage: str, config: Config) -> str | None:
    """An induced top level is only there once the inducer is done, so one pause serves for both."""
    if stage == "inducer" and "domains" in config.review and not (config.domains or config.seed):
        return "domains"
    return stage if stage in config.review else None


def after_classifier(config: Config) -> str | None:
    return "domains" if "domains" in config.review and (config.domains or config.seed) else None


def after_collector(config: Config) -> str | None:
    return "topics" if "topics" in config.review else None
