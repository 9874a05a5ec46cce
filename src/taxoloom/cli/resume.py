"""`taxoloom resume`"""

from pathlib import Path
from typing import Annotated

import typer

import taxoloom
from taxoloom.cli.options import Folder, Settings


def resume(
    folder: Folder,
    settings: Settings = None,
    answers: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A batch's output. Can be repeated.")
    ] = None,
    from_stage: Annotated[
        str | None,
        typer.Option("--from", metavar="STAGE", help="Fork at inducer, expander, enricher or finisher."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="NEW_DIR", help="The fork's folder.")] = None,
) -> None:
    """Go on with a stopped run, taking in your changes at a review; or fork a run from a stage."""
    from taxoloom.cli.watching import watch
    from taxoloom.config.loading import parse_overrides

    overrides = parse_overrides(settings or [])
    watch(
        lambda progress: taxoloom.resume(
            folder,
            overrides=overrides,
            answers=answers or [],
            from_stage=from_stage,
            out=out,
            progress=progress,
        )
    )
