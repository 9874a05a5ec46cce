"""Nearest-neighbour graphs, and sums and assignments by label, for unit vectors."""

import numpy as np
from numpy.typing import NDArray

from taxoloom.vectors.embedder import Labels, Vectors, unit
from taxoloom.vectors.shortlists import nearest


def closest(vectors: Vectors, centres: Vectors) -> Labels:
    """The most similar centre for each vector."""
    return nearest(vectors, centres, 1)[0][:, 0]


def smoothed(vectors: Vectors, neighbours: int, steps: int) -> Vectors:
    """Each vector drawn towards its neighbours, which keeps what they share and drops its own wording."""
    from scipy import sparse

    size = len(vectors)
    # Each vector's nearest is itself.
    edges = nearest(vectors, vectors, 1 + neighbours)[0][:, 1:].ravel(), np.arange(size + 1) * neighbours
    by_rank = np.arange(2, neighbours + 2, dtype=np.float32) ** np.float32(-0.7)
    ranked = sparse.csr_array((np.tile(by_rank, size), *edges), shape=(size, size))
    near = ranked.sign() + sparse.eye_array(size, dtype=np.float32)
    # An edge between two themes joins points that have few neighbours in common.
    weights = (ranked + ranked.T).multiply(near @ near.T)
    walk = (sparse.diags_array(1 / weights.sum(axis=1)) @ weights).tocsr()
    for _ in range(steps):
        vectors = 0.2 * vectors + 0.8 * (walk @ vectors)
    return unit(vectors)


def sums(vectors: Vectors, labels: Labels) -> Vectors:
    """The sum of the vectors with each label."""
    from scipy import sparse

    members = sparse.csr_array((np.ones(len(labels), dtype=np.float32), (labels, np.arange(len(labels)))))
    return np.asarray(members @ vectors, dtype=np.float32)


def refined(points: Vectors, labels: Labels, rounds: int) -> Labels:
    """Rounds of k-means on the sphere, from these groups."""
    for _ in range(rounds):
        labels = renumbered(closest(points, unit(sums(points, labels))))
    return labels


def renumbered(labels: NDArray[np.integer]) -> Labels:
    """The same groups as 0 to k - 1, the largest first."""
    _, inverse, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[inverse].astype(np.int64)
