"""Coherent batches: a model can only group or compare what it sees together."""

import numpy as np

from taxoloom.vectors.embedder import Labels, Vectors
from taxoloom.vectors.ward import ward_linkage

_WARD_LIMIT = 3000


def coherent_batches(vectors: Vectors, size: int) -> list[list[int]]:
    """All rows, in batches of at most `size`. Alike rows share a batch and are neighbours in it."""
    batches: list[list[int]] = []
    for cluster in _clusters(vectors, np.arange(len(vectors)), size):
        if batches and len(batches[-1]) + len(cluster) <= size:
            batches[-1] += cluster
        else:
            batches.append(cluster)
    return batches


def _clusters(vectors: Vectors, rows: Labels, size: int) -> list[list[int]]:
    from scipy.cluster.hierarchy import leaves_list

    if len(rows) < 2:
        return [rows.tolist()] if len(rows) else []
    if len(rows) > _WARD_LIMIT:
        return [cluster for half in _halves(vectors, rows) for cluster in _clusters(vectors, half, size)]
    merges = ward_linkage(vectors[rows])
    order, clusters, waiting = rows[leaves_list(merges)].tolist(), [], [2 * len(rows) - 2]
    while waiting:
        merge = waiting.pop() - len(rows)
        count = int(merges[merge, 3]) if merge >= 0 else 1
        if count <= size:
            clusters.append(order[:count])
            del order[:count]
        else:
            waiting += [int(merges[merge, 1]), int(merges[merge, 0])]
    return clusters


def _halves(vectors: Vectors, rows: Labels) -> list[Labels]:
    from sklearn.decomposition import PCA

    along = PCA(1, svd_solver="covariance_eigh").fit_transform(vectors[rows])[:, 0]
    return np.array_split(rows[np.argsort(along, kind="stable")], 2)
