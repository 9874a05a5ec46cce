"""`taxoloom export`"""

from pathlib import Path
from typing import Annotated

import typer

import taxoloom
from taxoloom.cli.options import Force
from taxoloom.outputs.formats import FORMATS
from taxoloom.terminal import put


def export(
    source: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder, or a taxonomy file.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")],
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"{', '.join(FORMATS)}. By default, from the file's suffix.")
    ] = None,
    base: Annotated[str | None, typer.Option(metavar="IRI", help="For SKOS: how each concept's IRI starts.")] = None,
    language: Annotated[str | None, typer.Option(metavar="TAG", help="For SKOS: the labels' language.")] = None,
    force: Force = False,
) -> None:
    """Write the taxonomy as a workbook, CSV, SKOS, Markdown, GraphML or JSON."""
    put(str(taxoloom.export(source, format, out, base=base, language=language, force=force)))
