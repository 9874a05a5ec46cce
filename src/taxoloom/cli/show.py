"""`taxoloom show`"""

from typing import Annotated

import typer

import taxoloom
from taxoloom.cli.options import Folder
from taxoloom.taxonomy.display import as_text
from taxoloom.terminal import put, say


def show(
    folder: Folder,
    depth: Annotated[int | None, typer.Option(min=1, help="Show only this many levels.")] = None,
    definitions: Annotated[bool, typer.Option("--definitions", help="Show each node's definition.")] = False,
) -> None:
    """Show the tree, with the number of mentions at or below each node."""
    root = taxoloom.show(folder, depth=depth)
    if folder.is_dir() and not (folder / "taxonomy.json").exists():
        say("This run is not done. Its tree so far:")
    put(as_text(root, definitions))
