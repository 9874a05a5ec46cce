"""What comes before every method: plant the seed, filter the documents, find the spans."""

from taxoloom.agents.filter import filter_documents
from taxoloom.agents.intake.seeder import plant
from taxoloom.agents.intake.spanner import find_spans
from taxoloom.graphs.steps import Condition, Wiring, Work

_STEPS: dict[str, Work] = {
    "seeder": lambda run, _: plant(run),
    "filter": lambda run, _: run.save_dropped(filter_documents(run)),
    "spanner": lambda run, _: find_spans(run),
}
_WANTED: dict[str, Condition] = {
    "seeder": lambda run, _: run.config.seed or (run.config.domains and run.config.method != "prompt_corpus"),
    "filter": lambda run, _: run.config.filter.enabled,
    "spanner": lambda run, _: run.config.extract == "spans",
}


def intake() -> Wiring:
    graph = Wiring()
    graph.add_chain("inducer", _STEPS, _WANTED)
    return graph
