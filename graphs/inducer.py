"""The Inducer: extract, classify, then group bottom up until few nodes remain."""

from collections.abc import Callable, Mapping

from langgraph.graph import END, START

from taxoloom.agents.context import Run
from taxoloom.agents.inducer.classifier import classify
from taxoloom.agents.inducer.extractor import extract
from taxoloom.agents.inducer.namer import name_documents
from taxoloom.agents.inducer.rounds import induction_tasks
from taxoloom.agents.inducer.seed_classifier import classify_into_seed
from taxoloom.graphs.grouping import grouping_steps, needs_round
from taxoloom.graphs.review import REVIEW, add_review, after_classifier
from taxoloom.graphs.state import State
from taxoloom.graphs.steps import Wiring, Work


def up_to_the_classifier(sort_types: Callable[[Run], None], later_steps: Mapping[str, Work]) -> Wiring:
    graph = Wiring()
    first_steps: dict[str, Work] = {
        "extractor": lambda run, _: extract(run),
        "namer": lambda run, _: name_documents(run),
        "classifier": lambda run, _: sort_types(run),
    }
    graph.add_steps("inducer", {**first_steps, **later_steps})
    graph.add_branch(START, lambda run, _: "extractor" if run.finds_events else "namer", ["extractor", "namer"])
    graph.add_edge("extractor", "classifier")
    graph.add_edge("namer", "classifier")
    return graph


def inducer() -> Wiring:
    graph = up_to_the_classifier(
        lambda run: classify_into_seed(run) if run.config.seed else classify(run), grouping_steps(induction_tasks)
    )
    add_review(graph, REVIEW, after_classifier)
    graph.add_branch("classifier", _after_classifier, [REVIEW, "generator", END])
    graph.add_branch(REVIEW, _next_round, ["generator", END])
    graph.add_edge("generator", "merger")
    graph.add_branch("merger", _next_round, ["generator", END])
    return graph


def _after_classifier(run: Run, state: State) -> str:
    return REVIEW if after_classifier(run.config) else _next_round(run, state)


def _next_round(run: Run, state: State) -> str:
    return "generator" if needs_round(induction_tasks, run, state) else END
