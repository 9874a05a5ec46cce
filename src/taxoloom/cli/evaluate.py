"""`taxoloom evaluate`"""

from pathlib import Path
from typing import Annotated

import typer

import taxoloom
from taxoloom.cli.options import AsJson, Settings
from taxoloom.errors import RunError
from taxoloom.terminal import put, put_lines, say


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
    from taxoloom.config.loading import parse_overrides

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
        )
    except KeyboardInterrupt:
        raise RunError("Stopped. Repeat the command to go on: no reply is paid for twice.") from None
    if as_json:
        put(evaluation.model_dump_json(indent=1))
    else:
        put_lines(evaluation.printout())
    if out:
        say(
            f"{evaluation.usage.calls:,} calls and {evaluation.usage.tokens:,} tokens so far. See: taxoloom trace {out}"
        )
    for file in filter(None, (report, sheet)):
        say(f"Wrote {file}")
