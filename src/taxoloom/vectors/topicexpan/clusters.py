"""From generated phrases to new topics: cluster under each parent, select by size, drop what the seed has."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoloom.vectors.embedder import Labels, Vectors, unit
from taxoloom.vectors.neighbours import closest, refined, renumbered, sums
from taxoloom.vectors.topicexpan.inventory import NONE

TELLING = 5
"""So many documents show what a leaf is about."""

_PHRASE_WEIGHT = 0.3
_ROUNDS = 4
_BLOCK = 4096
_OUTERMOST = 0.05
_AS_COHERENT = 0.6
_CLOSEST_LEAVES = 0.9
_LEAST_TO_JOIN = 0.5
# A cluster repeats a leaf if labelled documents are at least this share as common in it as they are in leaves.
_AS_LABELLED = 1 / 3


class Cluster(NamedTuple):
    host: int
    rows: Labels


def cluster_phrases(
    documents: Vectors, phrases: Vectors, hosts: Labels, themes: Labels, *, count: int | None, fewest: int
) -> list[Cluster]:
    """K-means under each host, on each phrase with its document, which says in what sense it is meant.

    With no `count`, it starts from the themes that have enough documents under that host.
    """
    points, found = unit(_PHRASE_WEIGHT * phrases + documents), []
    for host in np.unique(hosts).tolist():
        if len(rows := np.flatnonzero(hosts == host)) >= fewest:
            own = points[rows]
            labels = _from_count(own, count) if count else _from_themes(own, themes[rows], fewest)
            found += [Cluster(host, rows[labels == label]) for label in np.flatnonzero(np.bincount(labels) >= fewest)]
    return found


def _from_count(points: Vectors, count: int) -> Labels:
    from sklearn.cluster import kmeans_plusplus

    return _refined(points, kmeans_plusplus(points, min(count, len(points)), random_state=0)[0])


def _from_themes(points: Vectors, themes: Labels, fewest: int) -> Labels:
    themes = renumbered(themes)
    return _refined(points, unit(sums(points, themes))[: max(1, (np.bincount(themes) >= fewest).sum())])


def _refined(points: Vectors, centres: Vectors) -> Labels:
    return refined(points, renumbered(closest(points, centres)), _ROUNDS)


def joined(clusters: list[Cluster], documents: Vectors, labelled: Vectors, leaves: Labels) -> list[Cluster]:
    """Siblings become one where they are closer than nearly any two leaves, which show how fine the seed is."""
    leaves = np.unique(leaves, return_inverse=True)[1]
    known = [labelled[leaves == leaf].mean(axis=0) for leaf in np.flatnonzero(np.bincount(leaves) >= TELLING)]
    mean = np.mean([*known, *(documents[cluster.rows].mean(axis=0) for cluster in clusters)], axis=0)
    bar = _LEAST_TO_JOIN
    if known:
        bar = max(bar, float(np.quantile(_between(np.array(known) - mean).max(axis=1), _CLOSEST_LEAVES)))
    found = []
    for host in sorted({cluster.host for cluster in clusters}):
        family = [cluster.rows for cluster in clusters if cluster.host == host]
        while (cosines := _between(np.array([documents[rows].mean(axis=0) - mean for rows in family]))).max() > bar:
            first, second = sorted(divmod(int(cosines.argmax()), len(family)))
            family[first] = np.concatenate([family[first], family.pop(second)])
        found += [Cluster(host, rows) for rows in family]
    return found


def _between(centres: Vectors) -> Vectors:
    cosines: Vectors = unit(centres) @ unit(centres).T
    np.fill_diagonal(cosines, -1)
    return cosines


def are_coherent(members: Vectors, clusters: Labels, labelled: Vectors, leaves: Labels) -> NDArray[np.bool_]:
    """Whether each cluster holds together nearly as well as the seed's leaves do. Odds and ends do not."""
    count = clusters.max() + 1
    points = np.concatenate([members, labelled])
    groups = np.concatenate([clusters, count + np.unique(leaves, return_inverse=True)[1]])
    sizes = np.bincount(groups)
    points = unit(points - (sums(points, groups) / sizes[:, None]).mean(axis=0))
    # The mean cosine of a group's pairs, which does not depend on its size.
    pairs = np.square(sums(points, groups)).sum(axis=1) - sizes
    coherence = np.sqrt(np.maximum(pairs, 0) / np.maximum(sizes * (sizes - 1), 1))
    usual = coherence[count:][sizes[count:] >= TELLING]
    return np.asarray(coherence[:count] >= (_AS_COHERENT * np.median(usual) if len(usual) else 0))


def repeated_leaves(members: Vectors, clusters: Labels, labelled: Vectors, leaves: Labels) -> Labels:
    """For each cluster, the leaf that it repeats, or `NONE`.

    Clusters and leaves compete for all documents. A new topic draws few labelled ones, however near it lies to a
    leaf, while a repeat draws its leaf's. So this needs no cosine, and holds whatever share has labels.
    """
    known, leaves = np.unique(leaves, return_inverse=True)
    count = clusters.max() + 1
    if not len(known):
        return np.full(count, NONE)
    totals = np.concatenate([sums(members, clusters), sums(labelled, leaves)])
    drawn = np.zeros((len(totals), len(known)))
    np.add.at(drawn, (_nearest_without_self(labelled, count + leaves, totals), leaves), 1)
    unlabelled = np.bincount(_nearest_without_self(members, clusters, totals), minlength=len(totals))
    odds = drawn.max(axis=1) / (1 + unlabelled)
    usual = np.quantile(odds, 0.5, weights=drawn.max(axis=1), method="inverted_cdf")
    return np.where(odds >= _AS_LABELLED * usual, known[drawn.argmax(axis=1)], NONE)[:count]


def _nearest_without_self(points: Vectors, own: Labels, totals: Vectors) -> Labels:
    """A small group would otherwise always hold on to its own points."""
    centres, nearest = unit(totals), []
    for start in range(0, len(points), _BLOCK):
        some, groups = points[start : start + _BLOCK], own[start : start + _BLOCK]
        cosines = some @ centres.T
        cosines[np.arange(len(some)), groups] = np.einsum("nd,nd->n", some, unit(totals[groups] - some))
        nearest.append(cosines.argmax(axis=1))
    return np.concatenate(nearest)


def followers(strays: Vectors, is_allowed: NDArray[np.bool_], members: Vectors, groups: Labels) -> Labels:
    """For each stray, the nearest group that it may join, or `NONE` if it is further out than nearly all members."""
    known, groups = np.unique(groups, return_inverse=True)
    totals = sums(members, groups)
    reach = np.quantile(np.einsum("nd,nd->n", members, unit(totals[groups] - members)), _OUTERMOST)
    cosines = np.where(is_allowed[:, known], strays @ unit(totals).T, -np.inf)
    return np.where(cosines.max(axis=1) >= reach, known[cosines.argmax(axis=1)], NONE)
