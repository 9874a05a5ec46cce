"""A run's tree, finished or not."""

from os import PathLike
from pathlib import Path

from taxoloom.errors import UserError
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.naming import path_of_run
from taxoloom.taxonomy.nested import Node, check_depth, nest, read_taxonomy


def show(run: str | PathLike[str] | Node, *, depth: int | None = None) -> Node:
    """The tree of a run as far as it has got, or of a taxonomy file. `depth` keeps to so many levels."""
    check_depth(depth)
    root = run if isinstance(run, Node) else _tree_at(path_of_run(run))
    return root.down_to(depth) if depth else root


def _tree_at(path: Path) -> Node:
    if path.is_file():
        return read_taxonomy(path)
    with RunFolder(path) as folder:
        return current_tree(folder)


def current_tree(folder: RunFolder) -> Node:
    tree = folder.history.latest_tree()
    if tree is None:
        raise UserError(f"The run in {folder.path} has no tree yet. See: taxoloom status {folder.path}")
    return nest(tree, *folder.evidence.type_facts())
