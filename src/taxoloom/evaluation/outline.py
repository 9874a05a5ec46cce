"""A taxonomy to score, as flat lists with one row per node. The root is no category, and has no row."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoloom.corpus.tree_files import read_tree_file
from taxoloom.errors import UserError
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.tree import current_tree
from taxoloom.taxonomy.names import name_key, tidy
from taxoloom.taxonomy.nested import Node

NO_ROW = -1
Mask = NDArray[np.bool_]


class Labelled(NamedTuple):
    node: str | None
    path: tuple[str, ...]


@dataclass(frozen=True)
class Evidence:
    """What a run's folder knows beyond its tree."""

    config: dict[str, Any]
    """As stored, so that a run of another version can still be scored."""
    prompts: dict[str, str]
    texts: list[str]
    items: list[str]
    """What was organised: the event types, or the documents."""
    samples: dict[str, list[str]]
    """Passages by the label of their raw type."""
    labelled: list[Labelled]
    unplaced_share: float


@dataclass
class Outline:
    name: str
    root: Node
    evidence: Evidence | None = None
    nodes: list[Node] = field(init=False, default_factory=list)
    paths: list[list[int]] = field(init=False, default_factory=list)
    """Each node's rows, from its top-level node down to itself."""

    def __post_init__(self) -> None:
        waiting: list[tuple[Node, list[int]]] = [(node, []) for node in reversed(self.root.children)]
        while waiting:
            node, above = waiting.pop()
            self.paths.append([*above, len(self.nodes)])
            self.nodes.append(node)
            waiting += [(child, self.paths[-1]) for child in reversed(node.children)]

    @cached_property
    def names(self) -> list[str]:
        return [tidy(node.name) for node in self.nodes]

    @cached_property
    def depths(self) -> NDArray[np.int64]:
        return np.array([len(path) for path in self.paths])

    @cached_property
    def tops(self) -> NDArray[np.int64]:
        return np.array([path[0] for path in self.paths])

    @cached_property
    def child_counts(self) -> NDArray[np.int64]:
        return np.array([len(node.children) for node in self.nodes])

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return np.array([node.count for node in self.nodes])

    def path_text(self, row: int, last: int = 0) -> str:
        return " > ".join(self.names[step] for step in self.paths[row][-last:])

    def domains(self) -> dict[str, Mask]:
        """The rows at or below each top-level node."""
        masks: dict[str, Mask] = {}
        for top in np.unique(self.tops):
            masks[self.names[top]] = masks.get(self.names[top], False) | (self.tops == top)
        return masks


def read_outlines(paths: Sequence[Path]) -> list[Outline]:
    """Each is named by as little of its path as tells it from the others."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise UserError("The same taxonomy is named twice.")
    short = Counter(path.resolve().name for path in paths)
    return [read_outline(path, path.resolve().name if short[path.resolve().name] == 1 else str(path)) for path in paths]


def read_outline(path: Path, name: str) -> Outline:
    if not path.exists():
        raise UserError(f"There is no run or taxonomy file at {path}.")
    if path.is_file():
        outline = Outline(name, read_tree_file(path))
    else:
        with RunFolder(path) as folder:
            if folder.fact("evaluation"):
                raise UserError(f"{path} is the working folder of an evaluation, and holds no taxonomy.")
            if not folder.taxonomy_file.exists():
                raise UserError(f"{path} holds no finished run. See: taxoloom status {path}")
            outline = Outline(name, current_tree(folder), _evidence(folder))
    if not outline.nodes:
        raise UserError(f"The taxonomy in {path} has no node below its root, so there is nothing to score.")
    if not all(outline.names):
        raise UserError(f"The taxonomy in {path} has a node with a blank name.")
    return outline


def _evidence(folder: RunFolder) -> Evidence:
    config, tree = folder.fact("config"), folder.history.latest_tree()
    assert tree
    documents, types = folder.evidence.documents(), folder.evidence.types().values()
    rows = list(folder.evidence.assignments(tree))
    homes: dict[int, Counter[str]] = defaultdict(Counter)
    for row in rows:
        if row.node:
            homes[row.document][row.node] += 1
    texts = [text for text in dict.fromkeys(document.text for document in documents) if text.strip()]
    return Evidence(
        config=config,
        prompts=folder.fact("prompts", {}),
        texts=texts,
        items=texts if config["extract"] == "none" else [raw.label for raw in types],
        samples={raw.label: raw.samples for raw in types},
        labelled=[
            Labelled(max(homes[position], key=homes[position].__getitem__, default=None), tuple(map(name_key, path)))
            for position, document in enumerate(documents)
            for path in document.labels[:1]
        ],
        unplaced_share=sum(row.node is None for row in rows) / max(1, len(rows)),
    )
