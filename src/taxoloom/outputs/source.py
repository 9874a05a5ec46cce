"""What is being exported: a run, or a taxonomy file in any form that a seed can have."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from taxoloom.errors import UserError
from taxoloom.outputs.destination import inputs_of
from taxoloom.outputs.language_tags import tag_of_corpus
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.tree import current_tree
from taxoloom.taxonomy.names import tidy
from taxoloom.taxonomy.nested import Node, read_taxonomy
from taxoloom.taxonomy.tree import ROOT


@dataclass(frozen=True)
class Source:
    path: Path
    root: Node
    folder: RunFolder | None = None

    @property
    def inputs(self) -> list[Path]:
        return inputs_of(self.folder) if self.folder else [self.path]

    @property
    def is_done(self) -> bool:
        return bool(self.folder and self.folder.fact("state") == "done")

    def finished_run(self) -> RunFolder:
        if not self.folder:
            raise UserError(f"{self.path} is a taxonomy file, which holds no mentions. Name a run's folder.")
        if not self.is_done:
            raise UserError(f"The run in {self.path} is not done, so its mentions are not all placed. Resume it first.")
        return self.folder

    def default_base(self) -> str:
        """The start of its IRIs. A run's outlasts edits, forks and updates; a file has only its root's name."""
        digest = self.folder.fact("lineage") if self.folder else hashlib.sha256(self.root.name.encode()).hexdigest()
        return f"urn:taxoloom:{digest[:12]}:"

    def corpus_tag(self) -> str | None:
        """The corpus's language tag, unless the config asks for names in a language of its own."""
        if not self.folder or self.folder.fact("config").get("language"):
            return None
        return tag_of_corpus(self.folder)


@contextmanager
def opened(given: str | Path) -> Iterator[Source]:
    path = Path(given).expanduser()
    if path.is_file():
        yield Source(path, _tree_in(path))
        return
    if path.suffix and not path.exists():
        raise UserError(f"{path} does not exist. Name a run's folder or a taxonomy file.")
    with RunFolder(path) as folder:
        # One transaction, so that an edit made meanwhile is seen by every sheet or by none.
        folder.db.execute("BEGIN")
        yield Source(path, current_tree(folder), folder)


def _tree_in(path: Path) -> Node:
    """Every node has an id, and the root a name."""
    from taxoloom.corpus.seeds import read_seed

    root = read_seed(path)
    root.name = root.name or tidy(path.stem) or "taxonomy"
    if path.suffix.lower() == ".json":
        # A seed leaves out the counts that a run's taxonomy.json has.
        with suppress(UserError):
            full = read_taxonomy(path)
            if _outline(full) == _outline(root):
                root = full
    taken = {node.id for node in root.walk()}
    root.id = root.id or (ROOT if ROOT not in taken else "")
    free = (id_ for number in count(1) if (id_ := f"n{number}") not in taken)
    for node in root.walk():
        node.id = node.id or next(free)
    return root


def _outline(root: Node) -> list[tuple[str, str, str, int]]:
    return [(node.id, node.name, node.definition, len(node.children)) for node in root.walk()]
