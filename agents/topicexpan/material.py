"""The seed, the texts and their phrases in the model's terms. The trainer and the discoverer share them."""

import hashlib
import json
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from taxoloom.agents.context import Run
from taxoloom.agents.topicexpan.assigner import assigned, documents_by_text, workshop
from taxoloom.agents.topicexpan.inputs import phrase_columns
from taxoloom.taxonomy.tree import ROOT
from taxoloom.vectors.embedder import Labels, Vectors
from taxoloom.vectors.local import ENGLISH, MULTILINGUAL
from taxoloom.vectors.topicexpan.clusters import TELLING
from taxoloom.vectors.topicexpan.inventory import Inventory, extracted, listed

if TYPE_CHECKING:
    from taxoloom.vectors.topicexpan.network import Network

# Of the texts with a leaf, and of those without. Texts are in random order, so the first are a fair sample.
_MOST_READ = 20_000


class Material:
    def __init__(self, run: Run) -> None:
        self.run, tree = run, run.tree
        self.nodes = list(tree.walk())
        self._numbers = {node: number for number, node in enumerate(self.nodes)}
        self._labels = assigned(run)
        self.parents = np.array([-1, *(self._numbers[tree.parent_of(node)] for node in self.nodes[1:])])
        self.hosts = np.unique(self.parents[1:])
        """The inner nodes, each of which gets a virtual child."""
        self.names = [tree[node].name.replace("_", " ") for node in self.nodes]
        self.homes = np.array([self._numbers[nodes[0] if nodes else ROOT] for nodes in self._labels])
        """Each text's node: the root, if it has no label."""
        self.is_open = np.isin(self.homes, self.parents)
        """Whether a text is without a leaf, and so can be of a missing topic."""
        halves = [np.flatnonzero(half)[:_MOST_READ] for half in (self.is_open, ~self.is_open)]
        self.read: Labels = np.sort(np.concatenate(halves))
        """The texts that the model reads. It numbers them by their place here."""
        self.texts = [run.distinct_texts[row] for row in self.read]

    @cached_property
    def topics(self) -> list[list[int]]:
        paths = {node: [self._numbers[above] for above in self.run.tree.path(node)] for node in self.nodes}
        return [sorted({topic for node in self._labels[row] for topic in paths[node]}) for row in self.read]

    @cached_property
    def inventory(self) -> Inventory:
        if self.run.config.topicexpan.phrases:
            return listed(self.texts, map(_items, self._cells()), self.run.language)
        return extracted(self.texts, self.run.language)

    @cached_property
    def vectors(self) -> Vectors:
        """Of all texts."""
        return self.run.embedder.embed(self.run.distinct_texts)

    @cached_property
    def meanings(self) -> Vectors:
        """Of the phrases."""
        return self.run.embedder.embed([phrase.text for phrase in self.inventory.phrases])

    @cached_property
    def network(self) -> "Network":
        from taxoloom.vectors.topicexpan.document_encoder import Pretrained
        from taxoloom.vectors.topicexpan.network import Network, Reading

        settings = self.run.config.topicexpan
        name = settings.encoder or (ENGLISH if self.run.language == "english" else MULTILINGUAL)
        reading = Reading(self.parents.tolist(), self.names, self.texts, self.topics, self.inventory)
        return Network(reading, settings, Pretrained(name, settings.device), workshop(self.run), self.run.progress)

    @property
    def weights_file(self) -> Path:
        """Named after what it learns from, so that other labels or phrases never meet old weights."""
        given = self.run.config.topicexpan.model_dump(), self.names, self.topics, self.inventory.phrases
        return workshop(self.run) / f"model-{hashlib.sha256(repr(given).encode()).hexdigest()[:16]}.safetensors"

    def lacks_documents(self, node: int) -> bool:
        """Whether it is a leaf with too few labelled texts to show what it is about."""
        return node not in self.hosts and int((self.homes == node).sum()) < TELLING

    def lies_within(self, tops: Labels) -> NDArray[np.bool_]:
        """For each node, which of `tops` it is, or lies under."""
        within: NDArray[np.bool_] = np.arange(len(self.nodes))[:, None] == tops
        for node, parent in enumerate(self.parents[1:], start=1):
            within[node] |= within[parent]
        return within

    def _cells(self) -> list[list[str]]:
        groups = documents_by_text(self.run)
        if not (names := phrase_columns(self.run.config, (one for group in groups for one in group))):
            return [[text] for text in self.texts]
        return [[one.metadata.get(name, "") for one in groups[row] for name in names] for row in self.read]


def _items(cells: list[str]) -> list[str]:
    items = []
    for cell in cells:
        parts = cell.replace("；", ";").split(";")
        if cell.startswith("["):
            with suppress(ValueError, RecursionError):
                parts = [part for part in json.loads(cell) if isinstance(part, str)]
        items += parts
    return items
