"""`taxoloom evaluate`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import taxoloom
from taxoloom.cli.options import AsJson, Settings
from taxoloom.cli.terminal import put, put_table, say
from taxoloom.errors import RunError

if TYPE_CHECKING:
    from taxoloom.evaluation.scores import Evaluation


def evaluate(
    trees: Annotated[list[Path], typer.Argument(metavar="DIR_OR_FILE...", help="Finished runs, or taxonomy files.")],
    reference: Annotated[Path | None, typer.Option(metavar="FILE", help="A taxonomy to compare with.")] = None,
    heldout: Annotated[str | None, typer.Option(metavar="CORPUS", help="Text that built none of the trees.")] = None,
    judge: Annotated[Path | None, typer.Option(metavar="CONFIG.yaml", help="A config whose model judges.")] = None,
    ask: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Ask the judge only: path, level, novelty, counterpart. Can be repeated."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The judge's working folder.")] = None,
    answers: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A batch's output. Can be repeated.")
    ] = None,
    embeddings: Annotated[str | None, typer.Option(metavar="MODEL", help="The embedder for all trees.")] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="COSINE", help="Above it, two names match. Calibrated if unset.")
    ] = None,
    settings: Settings = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Write a report with charts.")] = None,
    sheet: Annotated[Path | None, typer.Option(metavar="FILE.xlsx", help="Write a blind rating sheet.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of the sheet's sample.")] = 0,
    ratings: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="One rater's filled sheet. Can be repeated.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score runs and taxonomy files side by side, overall and by domain."""
    from taxoloom.cli.telling import Telling
    from taxoloom.config.loading import parse_overrides

    class TellingSteps(Telling):
        def began(self, stage: str, agent: str) -> None:
            say(f"{stage}: {agent}")

    try:
        evaluation = taxoloom.evaluate(
            trees,
            reference=reference,
            heldout=heldout,
            judge=judge,
            ask=ask or [],
            out=out,
            answers=answers or [],
            embeddings=embeddings,
            threshold=threshold,
            overrides=parse_overrides(settings or []),
            report=report,
            sheet=sheet,
            seed=seed,
            ratings=ratings or [],
            progress=TellingSteps(),
        )
    except KeyboardInterrupt:
        raise RunError("Stopped. Repeat the command to go on: no reply is paid for twice.") from None
    if as_json:
        put(evaluation.model_dump_json(indent=1))
    else:
        _put_scores(evaluation)
    if out:
        say(
            f"{evaluation.usage.calls:,} calls and {evaluation.usage.tokens:,} tokens so far. See: taxoloom trace {out}"
        )
    for file in filter(None, (report, sheet)):
        say(f"Wrote {file}")


def _put_scores(evaluation: "Evaluation") -> None:
    from taxoloom.evaluation.metrics import METRICS

    trees, rows = evaluation.trees, []
    for key in evaluation.measured():
        metric = METRICS[key]
        basis = ", ".join(metric.rests_on).replace("_", " ")
        rows.append([metric.group, metric.label, basis, *(metric.text(tree.scores[key]) for tree in trees)])
    put_table(["Group", "Metric", "Rests on", *(tree.name for tree in trees)], rows, left=3)
    _put_domains(evaluation)
    put()
    for name, text in evaluation.setting().items():
        put(f"{name}: {text}")
    if agreement := evaluation.agreement:
        alphas = [f"{key.replace('_', ' ')} {alpha:.3f}" for key, alpha in agreement.alpha.items() if alpha is not None]
        put(f"Agreement (Krippendorff's alpha): {', '.join(alphas) or 'needs two raters, and scores that vary'}")
    for needs, labels in evaluation.unmeasured().items():
        put(f"Not measured: {', '.join(labels)} (needs {needs})")
    for note in evaluation.notes:
        put(note)


def _put_domains(evaluation: "Evaluation") -> None:
    """The metrics that fit a terminal. The JSON and the report have them all."""
    from taxoloom.evaluation.metrics import METRICS

    keys = [
        key
        for key in evaluation.domain_metrics()
        if key in ("nodes", "max_depth", "leaf_accuracy") or METRICS[key].group == "CHisAgent"
    ]
    rows = [
        [domain, tree, *(METRICS[key].text(scores.get(key)) for key in keys)]
        for domain, tree, scores in evaluation.by_domain()
    ]
    put()
    put_table(["Domain", "Tree", *(METRICS[key].label for key in keys)], rows, left=2)
