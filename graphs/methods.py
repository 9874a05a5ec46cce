"""A method's whole graph. With CHisAgent's inducer it is that paper's Figure 1, between our intake and finisher."""

from functools import partial

from langgraph.graph import END, START

from taxoloom.agents.context import Run
from taxoloom.config.schema import Method
from taxoloom.graphs.baselines import BASELINES
from taxoloom.graphs.enricher import enricher
from taxoloom.graphs.expander import expander
from taxoloom.graphs.finisher import finisher
from taxoloom.graphs.inducer import inducer
from taxoloom.graphs.intake import intake
from taxoloom.graphs.review import REVIEW, add_review, after_stage
from taxoloom.graphs.state import State
from taxoloom.graphs.steps import Wiring
from taxoloom.graphs.taxoscale import taxoscale
from taxoloom.graphs.topicexpan import topicexpan
from taxoloom.runs.history import STAGES, Stage

_INDUCERS = {"chisagent": inducer, "taxoscale": taxoscale, "topicexpan": topicexpan, **BASELINES}


def method_graph(method: Method) -> Wiring:
    graph = Wiring()
    graph.add_node("intake", intake().compile())
    for stage, subgraph in zip(STAGES, (_INDUCERS[method](), expander(), enricher(), finisher()), strict=True):
        graph.add_node(stage, subgraph.compile())
    graph.add_branch(START, _first_node, ["intake", *STAGES[1:], END])
    graph.add_edge("intake", "inducer")
    for done, stage in enumerate(STAGES, start=1):
        review, ahead = f"{stage}_{REVIEW}", STAGES[done:]
        add_review(graph, review, partial(after_stage, stage))
        graph.add_branch(stage, partial(_after, stage, ahead), [review, *ahead, END])
        graph.add_branch(review, partial(_next_stage, ahead), [*ahead, END])
    return graph


def _first_node(run: Run, state: State) -> str:
    """A fork starts further on."""
    ahead = STAGES[STAGES.index(state.first_stage) :]
    return "intake" if state.first_stage == "inducer" else _next_stage(ahead, run, state)


def _after(stage: Stage, ahead: tuple[Stage, ...], run: Run, state: State) -> str:
    return f"{stage}_{REVIEW}" if after_stage(stage, run.config) else _next_stage(ahead, run, state)


def _next_stage(ahead: tuple[Stage, ...], run: Run, _: State) -> str:
    return next((stage for stage in ahead if run.config.runs_stage(stage)), END)
