"""A taxonomy file that is to be shown or compared, and not extended."""

from contextlib import suppress
from pathlib import Path

from taxoloom.errors import UserError
from taxoloom.taxonomy.nested import Node, read_taxonomy


def read_tree_file(path: Path) -> Node:
    """A file like `taxonomy.json` is taken as it is, with its counts. Any other is read as a seed would be."""
    if path.suffix.lower() == ".json":
        with suppress(UserError):
            if (root := read_taxonomy(path)).children:
                return root
    from taxoloom.corpus.seeds import read_seed

    return read_seed(path)
