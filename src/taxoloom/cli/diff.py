"""`taxoloom diff`"""

from pathlib import Path
from typing import Annotated

import typer

import taxoloom
from taxoloom.cli.options import AsJson
from taxoloom.terminal import put, put_lines


def diff(
    before: Annotated[Path, typer.Argument(metavar="A", help="A run's folder, or a taxonomy file.")],
    after: Annotated[Path, typer.Argument(metavar="B", help="Another.")],
    as_json: AsJson = False,
) -> None:
    """Show what was added, removed, moved, renamed and merged from A to B."""
    found = taxoloom.diff(before, after)
    if as_json:
        put(found.model_dump_json(indent=1))
    else:
        put_lines(found.printout())
