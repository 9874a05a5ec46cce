"""A run's tree, finished or not."""

from os import PathLike
from pathlib import Path

from taxoloom.errors import UserError
from taxoloom.runs.folder import RunFolder
from taxoloom.taxonomy.nested import Node, nest, read_taxonomy


def show(run: str | PathLike[str]) -> Node:
    """The tree of a run as far as it has got, or of a taxonomy file."""
    if Path(run).is_file():
        return read_taxonomy(Path(run))
    with RunFolder(Path(run)) as folder:
        return current_tree(folder)


def current_tree(folder: RunFolder) -> Node:
    tree = folder.history.latest_tree()
    if tree is None:
        raise UserError(f"The run in {folder.path} has no tree yet. See: taxoloom status {folder.path}")
    return nest(tree, *folder.evidence.type_facts())
