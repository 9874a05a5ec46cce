"""A classifier for a run's tree, learned from where the run put its own mentions."""

from collections.abc import Callable, Sequence

from taxoloom.agents.classify.events import EventClassifier
from taxoloom.agents.classify.labels import Classifier
from taxoloom.agents.classify.passages import PassageClassifier
from taxoloom.agents.context import Run
from taxoloom.runs.evidence import Assignment
from taxoloom.vectors.embedder import Vectors


def learn(
    run: Run, assignments: Sequence[Assignment], embed: Callable[[Sequence[str]], Vectors] | None = None
) -> Classifier:
    """The assignments point into `run.texts` and `run.tree`. `embed` is for new texts, by default the run's own."""
    if run.finds_events:
        return EventClassifier(run, assignments)
    return PassageClassifier(run, assignments, embed or run.embedder.embed)
