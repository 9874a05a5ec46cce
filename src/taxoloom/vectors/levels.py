"""One bottom-up round: the nodes of a level into their parents.

Nodes are placed by a spectral embedding of their similarities, so that those with the same relatives
lie together even when they are not much alike, and then grouped by weighted k-means with a size limit.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taxoloom.vectors.embedder import Labels, Vectors, unit
from taxoloom.vectors.neighbours import closest, renumbered, sums
from taxoloom.vectors.ward import ward_linkage

_DIMENSIONS = 40
_USUAL_FILL = 0.6
_RANDOM_STARTS = 20
_RESAMPLES = 30
_RESAMPLED_SHARE = 0.8


class Leaves(NamedTuple):
    vectors: Vectors
    counts: Sequence[int]
    owners: Labels
    """The row of the node that each lies under."""


def group_level(
    vectors: Vectors,
    counts: Sequence[int],
    *,
    fewer_than: int = 10,
    max_children: int = 12,
    leaves: Leaves | None = None,
) -> Labels:
    """A parent from 0 to k - 1 for each node. Two or more nodes always get fewer parents.

    Call it again on the parents until fewer than `fewer_than` remain: k is chosen so that the
    rounds still to come branch about equally. Given the nodes' `leaves`, every round keeps to the same subjects.
    """
    if len(vectors) < 3:
        return np.zeros(len(vectors), dtype=np.int64)
    max_children = max(2, max_children)
    sizes = np.maximum(np.asarray(counts, dtype=np.float32), 1)
    top, parents = _plan(len(vectors), float(sizes.sum()), fewer_than, max_children)
    # Large nodes count for more, but not so much that the small ones are only their satellites.
    weights = np.sqrt(sizes)
    points = _spectral(vectors, weights)
    # Broad subjects show best while the nodes are many, so no parent may straddle two of them.
    subjects = _subjects(leaves or Leaves(vectors, counts, np.arange(len(vectors))), fewer_than, max_children)
    if parents == top:
        fits = np.bincount(subjects).max() <= max_children and 1 < subjects.max() + 1 < len(subjects)
        labels = subjects if fits else _partition(points, weights, parents, max_children)
    else:
        labels = np.empty_like(subjects)
        for subject in range(subjects.max() + 1):
            inside = subjects == subject
            share = max(round(parents * inside.mean()), math.ceil(inside.sum() / max_children))
            parts = _partition(vectors[inside], weights[inside], share, max_children)
            labels[inside] = subject * len(points) + parts
    return _without_giant(points, sizes, renumbered(labels))


def _plan(nodes: int, total: float, fewer_than: int, max_children: int) -> tuple[int, int]:
    """How many nodes the top level should have, and how many parents this round."""
    # A corpus has about √n leaves, and a level about the square root of what lies below it.
    natural = min(max(nodes**0.5, total**0.25), nodes / 3)
    top = min(max(2, round(natural)), max(1, fewer_than - 1))
    rounds = math.ceil(math.log(nodes / top) / math.log(max(2, _USUAL_FILL * max_children)))
    parents = round(top * (nodes / top) ** (1 - 1 / rounds))
    return top, min(nodes - 1, max(parents, math.ceil(nodes / max_children)))


def _subjects(leaves: Leaves, fewer_than: int, max_children: int) -> Labels:
    """Each node's broad subject. One k-means run turns on a few borderline leaves, so many runs vote."""
    from scipy.cluster.hierarchy import average, fcluster
    from scipy.spatial.distance import pdist

    # The same leaves in another order must give the same subjects.
    order = np.lexsort((leaves.vectors[:, 0], np.asarray(leaves.counts)))
    sizes = np.maximum(np.asarray(leaves.counts, dtype=np.float32), 1)[order]
    count, weights = _plan(len(order), float(sizes.sum()), fewer_than, max_children)[0], np.sqrt(sizes)
    points, random = _spectral(leaves.vectors[order], weights), np.random.default_rng(0)
    votes = []
    for _ in range(_RESAMPLES):
        some = random.permutation(len(points))[: math.ceil(_RESAMPLED_SHARE * len(points))]
        labels = _partition(points[some], weights[some], count, len(points), random_starts=2)
        votes.append(closest(points, unit(sums(points[some] * weights[some, None], labels))))
    agreed = fcluster(average(pdist(np.transpose(votes), "hamming")), count, criterion="maxclust") - 1
    shares = sums(np.eye(count, dtype=np.float32)[agreed] * sizes[:, None], leaves.owners[order])
    return renumbered(shares.argmax(axis=1))


def _spectral(vectors: Vectors, weights: Vectors) -> Vectors:
    centred = unit(vectors - np.average(vectors, axis=0, weights=weights))
    affinity = np.maximum(centred @ centred.T, 0) ** 2 + 1e-6
    np.fill_diagonal(affinity, 0)
    scale = np.sqrt(affinity.sum(axis=1))
    values, axes = np.linalg.eigh(affinity / scale / scale[:, None])
    return unit(axes[:, -_DIMENSIONS:] * np.maximum(values[-_DIMENSIONS:], 0))


def _partition(
    points: Vectors, weights: Vectors, count: int, capacity: int, random_starts: int = _RANDOM_STARTS
) -> Labels:
    """The tightest of several k-means runs: one from Ward's groups, the others from random nodes."""
    from scipy.cluster.hierarchy import fcluster

    if count == 1:
        return np.zeros(len(points), dtype=np.int64)
    weighted = points * weights[:, None]
    random = np.random.default_rng(0)
    joined = unit(sums(weighted, fcluster(ward_linkage(points), count, criterion="maxclust") - 1))
    # Ties can leave Ward with too few groups.
    starts = [np.concatenate([joined, points])[:count]]
    # Random starts stop beating Ward's once there are many groups.
    tries = random_starts if count < 20 else 0
    starts += [points[random.permutation(len(points))[:count]] for _ in range(tries)]
    runs = []
    for centres in starts:
        for _ in range(6):
            labels = _assign(weighted @ centres.T, capacity)
            moved = unit(sums(weighted, labels))
            centres[: len(moved)] = moved
        runs.append(labels)
    return renumbered(max(runs, key=lambda labels: np.linalg.norm(sums(weighted, labels), axis=1).sum()))


def _assign(similarity: Vectors, capacity: int) -> Labels:
    from scipy.optimize import linear_sum_assignment

    labels: Labels = similarity.argmax(axis=1)
    if np.bincount(labels).max() > capacity:
        labels = linear_sum_assignment(similarity.repeat(capacity, axis=1), maximize=True)[1] // capacity
    return labels


def _without_giant(points: Vectors, sizes: Vectors, labels: Labels) -> Labels:
    """Splits a parent that would hold most of the corpus."""
    while 1 < (count := labels.max() + 1) < len(labels) - 1:
        shares = np.bincount(labels, sizes) / sizes.sum()
        inside = labels == shares.argmax()
        if shares.max() <= max(0.5, 1.4 / count) or inside.sum() == 1:
            break
        labels[inside] += count * _partition(points[inside], sizes[inside], 2, int(inside.sum()) - 1)
        labels = renumbered(labels)
    return labels
