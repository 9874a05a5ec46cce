"""`taxoloom update`"""

from pathlib import Path
from typing import Annotated

import typer

import taxoloom
from taxoloom.cli.options import CorpusPath, Encoding, Folder, IdColumn, Settings, SheetName, TextColumn


def update(
    folder: Folder,
    corpus: CorpusPath,
    out: Annotated[Path, typer.Option(metavar="NEW_DIR", help="A new folder. DIR is left as it is.")],
    text: TextColumn = None,
    id: IdColumn = None,
    sheet: SheetName = None,
    encoding: Encoding = None,
    id_prefix: Annotated[str, typer.Option(metavar="TEXT", help="Put before each id, if old ids are used again.")] = "",
    settings: Settings = None,
) -> None:
    """Add new documents to a finished run. Old nodes and assignments hold."""
    from taxoloom.cli.watching import watch
    from taxoloom.config.loading import parse_overrides

    overrides = parse_overrides(settings or [])
    watch(
        lambda progress: taxoloom.update(
            folder,
            corpus,
            out,
            text=text,
            id=id,
            sheet=sheet,
            encoding=encoding,
            id_prefix=id_prefix,
            overrides=overrides,
            progress=progress,
        )
    )
