"""Scores, as `taxoloom evaluate` prints them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from taxoloom.evaluation.metrics import METRICS
from taxoloom.terminal import table

if TYPE_CHECKING:
    from taxoloom.evaluation.scores import Evaluation


def score_lines(evaluation: "Evaluation") -> Iterator[str]:
    trees, rows = evaluation.trees, []
    for key in evaluation.measured():
        metric = METRICS[key]
        basis = ", ".join(metric.rests_on).replace("_", " ")
        rows.append([metric.group, metric.label, basis, *(metric.text(tree.scores[key]) for tree in trees)])
    yield from table(["Group", "Metric", "Rests on", *(tree.name for tree in trees)], rows, left=3)
    yield from _domains(evaluation)
    yield ""
    for name, text in evaluation.setting().items():
        yield f"{name}: {text}"
    if agreement := evaluation.agreement:
        alphas = [f"{key.replace('_', ' ')} {alpha:.3f}" for key, alpha in agreement.alpha.items() if alpha is not None]
        yield f"Agreement (Krippendorff's alpha): {', '.join(alphas) or 'needs two raters, and scores that vary'}"
    for needs, labels in evaluation.unmeasured().items():
        yield f"Not measured: {', '.join(labels)} (needs {needs})"
    yield from evaluation.notes


def _domains(evaluation: "Evaluation") -> Iterator[str]:
    """The metrics that fit a terminal. The JSON and the report have them all."""
    keys = [
        key
        for key in evaluation.domain_metrics()
        if key in ("nodes", "max_depth", "leaf_accuracy") or METRICS[key].group == "CHisAgent"
    ]
    rows = [
        [domain, tree, *(METRICS[key].text(scores.get(key)) for key in keys)]
        for domain, tree, scores in evaluation.by_domain()
    ]
    yield ""
    yield from table(["Domain", "Tree", *(METRICS[key].label for key in keys)], rows, left=2)
