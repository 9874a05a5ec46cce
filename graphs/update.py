"""An update: read the new documents, match them to the old nodes, and give new themes nodes of their own."""

from functools import partial

from langgraph.graph import END, START

from taxoloom.agents.context import Run
from taxoloom.agents.update.findings import open_types
from taxoloom.agents.update.matcher import match_items, match_new_wording, match_types
from taxoloom.agents.update.positioner import group_open_types, position_groups
from taxoloom.agents.update.reader import extract_new, filter_new, find_new_spans
from taxoloom.graphs.state import State
from taxoloom.graphs.steps import Update, Wiring, Work


def update_graph() -> Wiring:
    steps: dict[str, Work] = {
        "filter": lambda run, _: filter_new(run),
        "spanner": lambda run, _: find_new_spans(run),
        "extractor": lambda run, _: extract_new(run),
        "matcher": lambda run, _: match_types(run) if run.finds_events else match_items(run),
        "generator": lambda run, _: {"candidates": group_open_types(run)},
        "positioner": _position,
        "verifier": lambda run, _: match_new_wording(run),
    }
    graph, order = Wiring(), list(steps)
    graph.add_steps("update", steps)
    for done, source in enumerate([START, *order]):
        graph.add_branch(source, partial(_next_step, order[done:]), [*order[done:], END])
    return graph


def _next_step(ahead: list[str], run: Run, state: State) -> str:
    wanted = {
        "filter": lambda: run.config.filter.enabled,
        "spanner": lambda: run.config.extract == "spans",
        "extractor": lambda: run.finds_events,
        "matcher": lambda: run.is_local or not run.finds_events,
        "generator": lambda: bool(open_types(run)),
        "positioner": lambda: bool(state.candidates),
        "verifier": lambda: run.finds_events,
    }
    return next((step for step in ahead if wanted[step]()), END)


def _position(run: Run, state: State) -> Update:
    position_groups(run, state.candidates)
    return {"candidates": []}
