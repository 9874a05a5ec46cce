"""Turns an agent's work into a graph node whose edits are logged and whose mentions are accounted for."""

import time
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from taxoloom.agents.context import Run
from taxoloom.errors import UserError
from taxoloom.graphs.state import State
from taxoloom.runs.history import Stage, Step
from taxoloom.taxonomy.editor import Editor, with_labels
from taxoloom.taxonomy.tree import ROOT

Update = dict[str, Any]
Work = Callable[[Run, State], Update | None]
Condition = Callable[[Run, State], object]


class Wiring(StateGraph[State, Run]):
    """A graph whose nodes and branches are handed the run and the state."""

    def __init__(self) -> None:
        super().__init__(State, context_schema=Run)

    def add_steps(self, stage: Stage, steps: Mapping[str, Work]) -> None:
        for agent, work in steps.items():
            self.add_node(agent, _node(stage, agent, work))

    def add_chain(self, stage: Stage, steps: Mapping[str, Work], wanted: Mapping[str, Condition]) -> None:
        """The whole graph: steps in their order, each taken only if it is wanted when its turn comes."""

        def next_step(ahead: list[str], run: Run, state: State) -> str:
            return next((step for step in ahead if wanted[step](run, state)), END)

        self.add_steps(stage, steps)
        order = list(steps)
        for done, source in enumerate([START, *order]):
            self.add_branch(source, partial(next_step, order[done:]), [*order[done:], END])

    def add_branch(self, source: str, choose: Callable[[Run, State], Hashable], targets: list[str]) -> None:
        def branch(state: State, runtime: Runtime[Run]) -> Hashable:
            return choose(_run_at(state, runtime), state)

        self.add_conditional_edges(source, branch, targets)


def _node(stage: Stage, agent: str, work: Work) -> Any:
    def node(state: State, runtime: Runtime[Run]) -> Update:
        run, number, began = _run_at(state, runtime), state.steps_taken + 1, time.monotonic()
        run.editor = Editor(state.taxonomy.model_copy(deep=True))
        run.folder.calls.stage, run.folder.calls.step = stage, number
        run.folder.set_facts(stage=stage)
        run.progress.began(stage, agent)
        update = work(run, state) or {}
        accounted_for = sorted([*run.tree.types_within(ROOT), *run.tree.unplaced])
        if stage not in ("inducer", "update") and accounted_for != sorted(run.types):
            raise AssertionError(f"After the {agent}, some type is not in exactly one place.")
        placed = run.counts()[ROOT]
        unplaced = sum(raw.mentions for raw in run.types.values()) - placed
        step = Step(number, stage, agent, time.monotonic() - began, len(run.tree.nodes) - 1, placed, unplaced)
        labels = {key: raw.label for key, raw in run.types.items()}
        run.folder.history.record(step, with_labels(run.editor.log, labels), run.tree)
        run.progress.ended(step)
        return {**update, "taxonomy": run.tree, "steps_taken": number}

    return node


def _run_at(state: State, runtime: Runtime[Run]) -> Run:
    if not isinstance(run := runtime.context, Run):
        raise UserError("This graph needs a run folder. Start it through the `launch` graph, or `taxoloom run`.")
    run.editor = Editor(state.taxonomy)
    return run
