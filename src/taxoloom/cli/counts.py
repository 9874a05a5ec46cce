"""`taxoloom counts`"""

from pathlib import Path
from typing import Annotated

import typer

import taxoloom
from taxoloom.cli.options import AsJson, Folder, Force
from taxoloom.terminal import put, put_lines


def counts(
    folder: Folder,
    by: Annotated[str, typer.Option(metavar="COLUMN", help="A column, folder, folder:1, document or COLUMN:year.")],
    node: Annotated[str | None, typer.Option(metavar="NAME", help="Keep to this branch: a name, path or id.")] = None,
    depth: Annotated[int | None, typer.Option(min=1, help="Levels to count. The table has 2, and files all.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a .csv or .xlsx file.")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Compare groups of documents: mentions at or below each node, by book, app or year."""
    from taxoloom.api.counts_text import LEVELS_SHOWN, count_lines

    if as_json or out:
        found = taxoloom.counts(folder, by, node=node, depth=depth, out=out, force=force)
        put(found.model_dump_json(indent=1) if as_json else str(out))
        return
    # One level more shows whether there is any.
    put_lines(count_lines(taxoloom.counts(folder, by, node=node, depth=depth or LEVELS_SHOWN + 1), depth))
