"""`taxoloom classify`"""

from pathlib import Path
from typing import Annotated

import typer

from taxoloom.cli.options import CorpusPath, Encoding, Force, IdColumn, Settings, SheetName, TextColumn
from taxoloom.terminal import put, say


def classify(
    source: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder, or a taxonomy file.")],
    corpus: CorpusPath,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the rows go: .xlsx, .csv or .jsonl.")],
    text: TextColumn = None,
    id: IdColumn = None,
    sheet: SheetName = None,
    encoding: Encoding = None,
    examples: Annotated[str | None, typer.Option(metavar="CORPUS", help="Labelled documents to learn from.")] = None,
    labels: Annotated[str, typer.Option(metavar="COLUMN", help="The examples' column of labels.")] = "labels",
    threshold: Annotated[
        float | None, typer.Option(metavar="0..1", help="The confidence that a label needs. By default, calibrated.")
    ] = None,
    ask: Annotated[bool, typer.Option("--ask", help="Send doubtful cases to the run's model.")] = False,
    answers: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A batch's output, with --ask.")] = None,
    force: Force = False,
    settings: Settings = None,
) -> None:
    """Label a corpus with a taxonomy. After a stop, repeat the command."""
    from taxoloom.api.classify import Classification, classify
    from taxoloom.cli.watching import showing
    from taxoloom.config.loading import parse_overrides

    with showing("To resume, repeat this command.") as progress:
        done = classify(
            source,
            corpus,
            out,
            text=text,
            id=id,
            sheet=sheet,
            encoding=encoding,
            examples=examples,
            labels=labels,
            threshold=threshold,
            ask=ask,
            answers=answers or (),
            force=force,
            overrides=parse_overrides(settings or []),
            progress=progress,
        )
    assert isinstance(done, Classification)
    put(f"Done: {done.labelled:,} of {done.documents:,} documents got {done.labels:,} labels.")
    put(f"  {done.path}")
    if calls := done.usage.calls:
        say(f"{calls:,} calls, {done.usage.tokens:,} tokens. See them with: taxoloom trace {done.path}.work")
