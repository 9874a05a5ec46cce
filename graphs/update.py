"""An update: read the new documents, match them to the old nodes, and give new themes nodes of their own."""

from taxoloom.agents.context import Run
from taxoloom.agents.update.findings import open_types
from taxoloom.agents.update.matcher import match_items, match_new_wording, match_types
from taxoloom.agents.update.positioner import group_open_types, position_groups
from taxoloom.agents.update.reader import extract_new, filter_new, find_new_spans
from taxoloom.graphs.state import State
from taxoloom.graphs.steps import Condition, Update, Wiring, Work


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
    wanted: dict[str, Condition] = {
        "filter": lambda run, _: run.config.filter.enabled,
        "spanner": lambda run, _: run.config.extract == "spans",
        "extractor": lambda run, _: run.finds_events,
        "matcher": lambda run, _: run.is_local or not run.finds_events,
        "generator": lambda run, _: open_types(run),
        "positioner": lambda _, state: state.candidates,
        "verifier": lambda run, _: run.finds_events,
    }
    graph = Wiring()
    graph.add_chain("update", steps, wanted)
    return graph


def _position(run: Run, state: State) -> Update:
    position_groups(run, state.candidates)
    return {"candidates": []}
