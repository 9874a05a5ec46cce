"""`taxoloom init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import taxoloom
from taxoloom.cli.options import CorpusPath, Encoding, IdColumn, SheetName, TextColumn
from taxoloom.terminal import put, say


def init(
    corpus: CorpusPath,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A new file. By default, taxoloom.yaml.")] = None,
    text: TextColumn = None,
    id: IdColumn = None,
    sheet: SheetName = None,
    encoding: Encoding = None,
) -> None:
    """Look at a corpus, and write a commented config for it."""
    path = taxoloom.init(corpus, out, text=text, id=id, sheet=sheet, encoding=encoding)
    put(str(path))
    say(f"Wrote {path}. Read it, then: taxoloom run {shlex.quote(path.as_posix())}")
