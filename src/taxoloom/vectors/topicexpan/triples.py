"""What the model learns from: a (topic, document, phrase) for each topic on a document's label paths."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from taxoloom.vectors.embedder import Labels, Vectors, unit
from taxoloom.vectors.topicexpan.inventory import NONE, Inventory, fitness_as_name

_BLOCK = 512
_HELD_OUT = 0.1


def make_triples(
    topics: Sequence[Sequence[int]], documents: Vectors, names: Vectors, inventory: Inventory, meanings: Vectors
) -> Labels:
    """Rows of (topic, document, phrase). The phrase is the document's nearest to both the topic and itself."""
    members = defaultdict(list)
    for row in np.flatnonzero(inventory.held[:, 0] != NONE).tolist():
        for topic in topics[row]:
            members[topic].append(row)
    mean, triples = documents.mean(axis=0), [np.zeros((0, 3), dtype=np.int64)]
    for topic, rows in sorted(members.items()):
        about = unit(0.5 * names[topic] + unit(documents[rows].mean(axis=0) - mean))
        chosen = nearest_phrases(about + 0.5 * documents[rows], inventory.held[rows], inventory, meanings)
        triples.append(np.column_stack([np.full(len(rows), topic), rows, chosen]))
    return np.concatenate(triples)


def nearest_phrases(targets: Vectors, options: Labels, inventory: Inventory, meanings: Vectors) -> Labels:
    """For each target, the best of its own options."""
    offered = np.unique(options[options != NONE])
    fitness = np.full(len(meanings) + 1, -np.inf, dtype=np.float32)
    fitness[offered] = [fitness_as_name(inventory.phrases[phrase]) for phrase in offered]
    best = []
    for start in range(0, len(targets), _BLOCK):
        some = options[start : start + _BLOCK]
        scores = np.einsum("npd,nd->np", meanings[some], unit(targets[start : start + _BLOCK])) + fitness[some]
        best.append(some[np.arange(len(some)), scores.argmax(axis=1)])
    return np.concatenate(best)


def hold_out(triples: Labels) -> tuple[Labels, Labels]:
    """Those to train on, and the tenth to test on."""
    shuffled = np.random.default_rng(0).permutation(triples)
    count = max(1, round(_HELD_OUT * len(triples)))
    return shuffled[count:], shuffled[:count]
