"""`taxoloom init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import taxoloom
from taxoloom.cli.options import CorpusPath, Encoding, IdColumn, TextColumn
from taxoloom.cli.terminal import put, say


def init(
    corpus: CorpusPath,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="A new file. By default, taxoloom.yaml.")] = None,
    text: TextColumn = None,
    id: IdColumn = None,
    encoding: Encoding = None,
) -> None:
    """Look at a corpus, and write a commented config for it."""
    from taxoloom.cli.telling import Telling

    path = taxoloom.init(corpus, out, text=text, id=id, encoding=encoding, progress=Telling())
    put(str(path))
    say(f"Wrote {path}. Read it, then: taxoloom run {shlex.quote(path.as_posix())}")
