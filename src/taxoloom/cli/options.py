"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.", show_default=False)]
ConfigFile = Annotated[Path, typer.Argument(metavar="CONFIG.yaml", help="The config.", show_default=False)]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in expander=false."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
CorpusPath = Annotated[str, typer.Argument(metavar="CORPUS", help="A file, a folder or a glob.", show_default=False)]
TextColumn = Annotated[str | None, typer.Option("--text", metavar="COLUMN", help="The column that holds the text.")]
IdColumn = Annotated[
    str | None, typer.Option("--id", metavar="COLUMN", help="The column of ids, or false for row numbers.")
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", metavar="NAME", help="If not UTF-8: gb18030, big5, utf-16, cp1252 and so on."),
]
SheetName = Annotated[str | None, typer.Option("--sheet", metavar="NAME", help="Read only this sheet of a workbook.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the file at --out, if there is one.")]
