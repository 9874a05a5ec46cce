"""Samples to learn from, and thresholds from held-out answers."""

import numpy as np
from numpy.typing import NDArray

from taxoloom.vectors.embedder import Labels

Mask = NDArray[np.bool_]
Scores = NDArray[np.floating]


def capped_sample(groups: Labels, size: int) -> tuple[Labels, Scores]:
    """About `size` rows, the largest groups cut first; and how many rows each stands for."""
    counts = np.bincount(groups)
    ordered = np.sort(counts)
    spare = size - (np.cumsum(ordered) - ordered)
    cap = max(1, int((spare // np.arange(len(ordered), 0, -1)).max(initial=0)))
    order = np.lexsort((np.random.default_rng(0).random(len(groups)), groups))
    rank = np.arange(len(groups)) - (np.cumsum(counts) - counts)[groups[order]]
    rows = np.sort(order[rank < cap])
    return rows, np.maximum(1, counts / cap)[groups[rows]]


def best_split(scores: Scores, wanted: Mask, weights: Scores) -> float:
    """The threshold that finds the wanted rows with the best F1: halfway between the last row in and the first out."""
    order = np.argsort(-scores, kind="stable")
    found, given = np.cumsum((weights * wanted)[order]), np.cumsum(weights[order])
    last = int(np.argmax(found / (given + found[-1])))
    return float(scores[order[last : last + 2]].mean()) if last + 1 < len(scores) else 0.0
