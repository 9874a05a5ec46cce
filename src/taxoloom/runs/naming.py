"""What a Python caller may give for a run."""

from os import PathLike
from pathlib import Path

from taxoloom.errors import UserError
from taxoloom.taxonomy.nested import Node


def path_of_run(given: object) -> Path:
    if isinstance(given, str | PathLike):
        return Path(given).expanduser()
    what = "a tree alone, which holds no mentions" if isinstance(given, Node) else f"a {type(given).__name__}"
    raise UserError(f"Give a run's folder, or the result of `taxoloom.run`. This is {what}.")
