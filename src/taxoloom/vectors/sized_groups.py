"""Groups of a given number and size, for a tree whose shape the user has set."""

import math

import numpy as np

from taxoloom.vectors.embedder import Labels, Vectors, unit
from taxoloom.vectors.neighbours import sums
from taxoloom.vectors.ward import ward_linkage

_REFINEMENTS = 4
# Seating takes more than the square of its rows.
_MOST_SEATED = 1000


def sized_groups(vectors: Vectors, wanted: int, least: int, most: int) -> Labels:
    """About `wanted` groups of `least` to `most` rows, and at least `least` of them, as their own parent needs."""
    rows = len(vectors)
    if rows < least * least:
        return _one_tight_group(vectors, max(least, rows - most + 1))
    count = min(max(wanted, least, math.ceil(rows / most)), rows // least)
    return _in_parts(vectors, count, least, most)


def _in_parts(vectors: Vectors, count: int, least: int, most: int) -> Labels:
    """Many rows are first cut in two near Ward's last merge, and each side gets its share of the groups."""
    from scipy.cluster.hierarchy import to_tree

    rows = len(vectors)
    if count == 1:
        return np.zeros(rows, dtype=np.int64)
    if rows <= _MOST_SEATED:
        return _seated(vectors, count, least, most)
    tree = to_tree(ward_linkage(vectors))
    cut = min(max(tree.left.count, rows // 4), rows - rows // 4)
    first = min(max(1, round(count * cut / rows)), count - 1)
    second = count - first
    # The cut moves only as far as it must for both sides to fill their groups.
    cut = min(max(cut, first * least, rows - second * most), first * most, rows - second * least)
    low, high = np.split(np.array(tree.pre_order()), [cut])
    labels = np.empty(rows, dtype=np.int64)
    labels[low] = _in_parts(vectors[low], first, least, most)
    labels[high] = first + _in_parts(vectors[high], second, least, most)
    return labels


def _seated(vectors: Vectors, count: int, least: int, most: int) -> Labels:
    """Ward's groups, refined by giving each row the seat that suits all of them best."""
    from scipy.cluster.hierarchy import cut_tree
    from scipy.optimize import linear_sum_assignment

    rows = len(vectors)
    labels: Labels = cut_tree(ward_linkage(vectors), count)[:, 0]
    seats = max(min(most, 3 * rows // count), math.ceil(rows / count))
    # No cosine can make up for leaving one of a group's first seats empty.
    bonus = np.tile(3 * (np.arange(seats) < least), count)
    for _ in range(_REFINEMENTS):
        fit = (vectors @ unit(sums(vectors, labels)).T).repeat(seats, axis=1) + bonus
        labels = linear_sum_assignment(fit, maximize=True)[1] // seats
    return labels


def _one_tight_group(vectors: Vectors, size: int) -> Labels:
    """With too few rows to group them all, the others stay single."""
    similarity = vectors @ vectors.T
    circles = np.argsort(-similarity, axis=1, kind="stable")[:, :size]
    tightest = circles[np.take_along_axis(similarity, circles, axis=1).sum(axis=1).argmax()]
    labels = np.arange(len(vectors))
    labels[tightest] = tightest[0]
    return labels
