"""Documents into leaves, without being told how many.

Vectors are smoothed over their neighbour graph and joined by Ward's method. The tree is cut where the
silhouette is best, measured on the unsmoothed vectors, since smoothing makes any cut look clean.
"""

from collections.abc import Callable
from hashlib import blake2b

import numpy as np

from taxoloom.vectors.embedder import Labels, Vectors, unit
from taxoloom.vectors.neighbours import closest, refined, renumbered, smoothed, sums
from taxoloom.vectors.ward import ward_linkage

_SAMPLE = 12_000
_TWIGS = 1500
_NEIGHBOURS = 20
_SMOOTHING_STEPS = 3
_CUTS_TRIED = 20
_NEARBY = 3
# Silhouettes within about this share of the best are a tie.
_TIE = 0.02
_PRIOR_WIDTH = 0.8
# Below this silhouette there is so little structure that its ups and downs count for less.
_WEAK = 0.1


def find_themes(vectors: Vectors, granularity: float = 1.0, *, at_least: int = 1) -> Labels:
    """A leaf from 0 to k - 1 for each vector, the largest leaf first. `granularity` multiplies k.

    Equal vectors share a leaf, and the order of the rows does not change the leaves.
    """
    if not len(vectors):
        return np.zeros(0, dtype=np.int64)
    # Sorting by hash drops repeats and shuffles the rest, so any prefix is a fair sample.
    hashes = [int.from_bytes(blake2b(row.tobytes(), digest_size=7).digest()) for row in vectors]
    _, distinct, position = np.unique(hashes, return_index=True, return_inverse=True)
    if len(distinct) < 4:
        return renumbered(position)

    sample = vectors[distinct[:_SAMPLE]]
    mean = sample.mean(axis=0)
    points = unit(sample - mean)
    labels = _cluster(points, granularity, at_least)
    if len(distinct) > len(points):
        centres = unit(sums(points, labels))
        blocks = (distinct[start : start + _SAMPLE] for start in range(0, len(distinct), _SAMPLE))
        labels = np.concatenate([closest(vectors[block] - mean, centres) for block in blocks])
    return renumbered(labels[position])


def _cluster(points: Vectors, granularity: float, at_least: int) -> Labels:
    neighbours = min(_NEIGHBOURS, int(0.8 * len(points) ** 0.5))
    smooth = smoothed(points, neighbours, _SMOOTHING_STEPS)
    cut = _ward_cuts(smooth)
    count = _natural_count(points, lambda count: refined(smooth, cut(count), rounds=1))
    return refined(smooth, cut(max(1, round(max(count, at_least) * granularity))), rounds=4)


def _ward_cuts(points: Vectors) -> Callable[[int], Labels]:
    """Cuts of Ward's tree by number of groups. The tree is built on small k-means clusters, to be quick."""
    from scipy.cluster.hierarchy import fcluster

    twigs = np.arange(len(points))
    if len(points) > _TWIGS:
        twigs = refined(points, renumbered(closest(points, points[:_TWIGS])), rounds=1)
    centres = unit(sums(points, twigs))
    if len(centres) == 1:
        return lambda _: twigs
    tree = ward_linkage(centres)
    return lambda count: renumbered(fcluster(tree, count, criterion="maxclust")[twigs])


def _natural_count(points: Vectors, cut: Callable[[int], Labels]) -> int:
    """The best count near the middle of the silhouette's peak, which is steadier than its highest point.

    Nested themes give a plateau in place of a peak; there the rule of thumb k = √n decides.
    """
    usual = len(points) ** 0.5
    fewest, most = max(2, usual / 8), max(2, min(len(points) / 2, 3.5 * usual))
    counts = np.unique(np.geomspace(fewest, most, _CUTS_TRIED).round().astype(int))
    scores = np.array([_silhouette(points, cut(count)) for count in counts])
    tie = _TIE * max(scores.max(), _WEAK)
    penalty = (scores.max() - scores) / tie + np.log(counts / usual) ** 2 / (2 * _PRIOR_WIDTH**2)
    middle = round(np.exp(np.average(np.log(counts), weights=np.exp(-penalty))))
    nearby = range(max(2, middle - _NEARBY), min(round(most), middle + _NEARBY) + 1)
    return max(nearby, key=lambda count: _silhouette(points, cut(count)))


def _silhouette(points: Vectors, labels: Labels) -> float:
    """The mean cosine silhouette, exactly, from the groups' sums: no pair of points is compared."""
    sizes, rows = np.bincount(labels).astype(np.float32), np.arange(len(points))
    if len(sizes) == 1:
        return 0.0
    similarity = points @ sums(points, labels).T
    within = 1 - (similarity[rows, labels] - 1) / np.maximum(sizes[labels] - 1, 1)
    similarity /= sizes
    similarity[rows, labels] = -1
    between = 1 - similarity.max(axis=1)
    scores = (between - within) / np.maximum(np.maximum(within, between), 1e-6)
    return float(np.mean(scores * (sizes[labels] > 1)))
