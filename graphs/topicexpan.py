"""TopicExpan, in the inducer's place: label, train and generate, cluster; and with a model, define and judge."""

from langgraph.graph import END, START

from taxoloom.agents.context import Run
from taxoloom.agents.expander.judger import deduplicate
from taxoloom.agents.topicexpan.assigner import assign, labelled_hosts
from taxoloom.agents.topicexpan.definer import define_topics
from taxoloom.agents.topicexpan.discoverer import discover
from taxoloom.agents.topicexpan.phrase_generator import train_and_generate
from taxoloom.graphs.state import State
from taxoloom.graphs.steps import Wiring


def topicexpan() -> Wiring:
    graph = Wiring()
    graph.add_steps(
        "inducer",
        {
            "assigner": lambda run, _: assign(run),
            "trainer": lambda run, _: train_and_generate(run),
            "discoverer": lambda run, _: discover(run),
            "cluster_namer": lambda run, _: define_topics(run),
            "judger": lambda run, _: deduplicate(run, closed=labelled_hosts(run)),
        },
    )
    graph.add_edge(START, "assigner")
    graph.add_edge("assigner", "trainer")
    graph.add_edge("trainer", "discoverer")
    graph.add_branch("discoverer", _after_discovery, ["cluster_namer", END])
    graph.add_edge("cluster_namer", "judger")
    graph.add_edge("judger", END)
    return graph


def _after_discovery(run: Run, _: State) -> str:
    # Without a model the judger would join namesakes, though "toys" for cats and "toys" for dogs differ.
    return END if run.is_local else "cluster_namer"
