"""The Enricher: collect, conceptualize, de-duplicate and position candidates."""

from itertools import pairwise

from langgraph.graph import END, START

from taxoloom.agents.context import Run
from taxoloom.agents.enricher.candidates import distinct_candidates
from taxoloom.agents.enricher.collector import collect_leads, frequent_types
from taxoloom.agents.enricher.conceptualizer import conceptualize
from taxoloom.agents.enricher.positioner import position
from taxoloom.graphs.review import REVIEW, add_review, after_collector
from taxoloom.graphs.state import State
from taxoloom.graphs.steps import Update, Wiring, Work


def enricher() -> Wiring:
    steps: dict[str, Work] = {
        "collector": lambda run, _: {"candidates": frequent_types(run), "leads": collect_leads(run)},
        "conceptualizer": lambda run, state: {
            "candidates": state.candidates + conceptualize(run, state.leads),
            "leads": [],
        },
        "judger": lambda run, state: {"candidates": distinct_candidates(run, state.candidates)},
        "positioner": _position,
    }
    graph = Wiring()
    graph.add_steps("enricher", steps)
    add_review(graph, REVIEW, after_collector)
    graph.add_edge(START, "collector")
    graph.add_branch(
        "collector",
        lambda run, _: REVIEW if after_collector(run.config) else "conceptualizer",
        [REVIEW, "conceptualizer"],
    )
    for source, target in pairwise([REVIEW, *list(steps)[1:], END]):
        graph.add_edge(source, target)
    return graph


def _position(run: Run, state: State) -> Update:
    position(run, state.candidates)
    return {"candidates": []}
