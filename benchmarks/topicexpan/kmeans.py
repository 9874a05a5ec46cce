"""The baseline: k-means with k = 10 under each parent, on the product's own vectors and phrases.

It clusters only the documents that have no leaf, as the product does. They go to a parent by a classifier that
learns from the visible labels. Of two classifiers and three least sizes of a cluster, the best in hindsight counts.
"""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from benchmarks.topicexpan.splits import Split, Topic
from taxoloom.vectors.embedder import unit
from taxoloom.vectors.topicexpan.inventory import NONE, extracted

K = 10
LEAST_SIZES = (1, 10, 30)


def kmeans_scores(split: Split, embedder) -> dict[str, dict]:
    ids = list(split.texts)
    documents = embedder.embed(list(split.texts.values()))
    is_known = np.array([split.labels[id_] in split.known for id_ in ids])
    opened = [id_ for id_, known in zip(ids, is_known, strict=True) if not known]
    inventory = extracted([split.texts[id_] for id_ in opened], "english")
    meanings = embedder.embed([phrase.text for phrase in inventory.phrases])
    points = {
        "k-means on phrases": unit(np.array([meanings[held[held != NONE]].sum(axis=0) for held in inventory.held])),
        "k-means on whole documents": documents[~is_known],
    }
    leaves = [split.labels[id_] for id_, known in zip(ids, is_known, strict=True) if known]
    with warnings.catch_warnings(action="ignore"):
        routings = [
            [split.labels[id_] or parent for id_, parent in zip(opened, routed, strict=True)]
            for routed in _routings(documents[is_known], leaves, documents[~is_known])
        ]
        return {name: _best(split, opened, vectors, routings) for name, vectors in points.items()}


def _routings(known, leaves, opened):
    parents = sorted({leaf[:-1] for leaf in leaves})
    classes, mean = np.array([parents.index(leaf[:-1]) for leaf in leaves]), known.mean(axis=0)
    centres = unit(np.array([known[classes == number].mean(axis=0) - mean for number in range(len(parents))]))
    yield [parents[number] for number in ((opened - mean) @ centres.T).argmax(axis=1)]
    regression = LogisticRegression(C=10, class_weight="balanced").fit(known, classes)
    yield [parents[number] for number in regression.predict(opened)]


def _best(split, ids, vectors, routings):
    scores = []
    for routed in routings:
        topics = []
        for parent in sorted(set(routed)):
            rows = np.flatnonzero([each == parent for each in routed])
            labels = KMeans(min(K, len(rows)), n_init=3, random_state=0).fit_predict(vectors[rows])
            topics += [Topic(parent, "-", [ids[row] for row in rows[labels == label]]) for label in np.unique(labels)]
        scores += [split.score([each for each in topics if len(each.documents) >= least]) for least in LEAST_SIZES]
    return max(scores, key=lambda score: score["F1"])
