"""`taxoloom examples`"""

from pathlib import Path
from typing import Annotated

import typer

import taxoloom
from taxoloom.terminal import put, say


def examples(out: Annotated[Path, typer.Argument(metavar="[DIR]", help="A new folder.")] = Path("examples")) -> None:
    """Copy the bundled example configs and corpora into a folder."""
    folder = taxoloom.examples(out)
    for config in sorted(folder.glob("*.yaml")):
        put(str(config))
    say(f"Try one with: taxoloom run {folder / 'reviews.yaml'}")
