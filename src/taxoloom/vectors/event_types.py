"""The geometry of event types: their vectors, their leaves and their domains."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from taxoloom.taxonomy.names import name_key
from taxoloom.vectors.embedder import Embedder, Labels, Vectors, unit
from taxoloom.vectors.local import ENGLISH
from taxoloom.vectors.neighbours import closest, sums
from taxoloom.vectors.vocabulary import verb_vectors
from taxoloom.vectors.ward import ward_linkage

NO_DOMAIN = -1

_PASSAGES = 8
_PASSAGE_WEIGHT = 0.75
# Leaves grow slowly with the list: 2 types each among 10, 4 among 100, 8 among 1,000.
_LEAF_EXPONENT = 0.7
_NEIGHBOURS = 10
_PHRASE_END = re.compile("[,;:.，；：。、]")
_NEIGHBOURS_SAY = 0.6
# A type fits a domain if it is as near to it as this share of all pairs of types are to each other.
_RELATED_PAIRS = 0.04
_FEWEST_EXAMPLES, _FEWEST_TO_REFUSE = 2, 150


def type_vectors(labels: Sequence[str], passages: Sequence[Sequence[str]], embedder: Embedder) -> Vectors:
    """One unit row per event type: its label, moved towards what sets its passages apart from the rest."""
    samples = [sample[:_PASSAGES] for sample in passages]
    distinct = {text: row for row, text in enumerate(sorted({text for sample in samples for text in sample}))}
    if not distinct:
        return embedder.embed(labels)
    # Types that come with passages are the corpus's own verbs.
    vectors = verb_vectors(labels, embedder) if embedder.name == ENGLISH else embedder.embed(labels)
    embedded = embedder.embed(list(distinct))
    embedded = embedded - embedded.mean(axis=0)
    settings = np.array([embedded[[distinct[text] for text in sample]].sum(axis=0) for sample in samples])
    # The floor keeps rounding noise small for a type that has all the passages.
    settings /= np.maximum(np.linalg.norm(settings, axis=1, keepdims=True), 0.01)
    # One passage says more about its own story than about the type.
    sizes = np.array([[len(set(sample))] for sample in samples])
    return unit(vectors + _PASSAGE_WEIGHT * sizes / (sizes + 2) * settings)


def group_types(vectors: Vectors, counts: Sequence[int], granularity: float = 1.0) -> Labels:
    """Each type's leaf, numbered from 0 by falling number of mentions. More granularity gives more leaves."""
    from scipy.cluster.hierarchy import fcluster

    if len(vectors) < 2:
        return np.zeros(len(vectors), dtype=np.int64)
    distinct = len({row.tobytes() for row in vectors})
    leaves = min(distinct, max(1, round(granularity * distinct**_LEAF_EXPONENT)))
    # Rare types are known too poorly to found a leaf: together they make only leaves of odds and ends.
    founders = np.asarray(counts) >= min(np.median(counts) + 1, np.sort(counts)[-min(len(counts), 2 * leaves)])
    # Beyond that, counts carry no weight: with it, each frequent verb stood alone, apart from its synonyms.
    founded = fcluster(ward_linkage(vectors[founders]), leaves, "maxclust") - 1
    groups = closest(vectors, unit(sums(vectors[founders], founded)))
    groups[founders] = founded
    by_mentions = np.argsort(-np.bincount(groups, counts), kind="stable")
    return np.asarray(np.argsort(by_mentions)[groups], dtype=np.int64)


def domains_of_types(
    vectors: Vectors,
    counts: Sequence[int],
    labels: Sequence[str],
    domains: Sequence[tuple[str, str, Sequence[str]]],
    embedder: Embedder,
) -> Labels:
    """Each type's domain, or NO_DOMAIN."""
    if not len(vectors):
        return np.zeros(0, dtype=np.int64)
    rows = {name_key(label): row for row, label in reversed(list(enumerate(labels)))}
    keys = [name_key(label) for label in labels]
    given = np.array([np.isin(keys, list(map(name_key, examples))) for _, _, examples in domains]).T
    anchors = [_anchors(*domain, vectors, rows, embedder) for domain in domains]
    centres = unit(np.array([found.sum(axis=0) for found in anchors]))
    # A domain is a whole and a collection of unlike things, so both its centre and its nearest anchors count.
    scores = vectors @ unit(centres - centres.mean(axis=0)).T
    nearness = np.array([np.sort(vectors @ found.T, axis=1)[:, -2:].mean(axis=1) for found in anchors]).T
    scores += nearness
    # Some descriptions are a little like everything. Only half of that is removed: some domains are large.
    scores -= 0.5 * scores.mean(axis=0)
    scores = _shared_with_neighbours(scores, vectors, counts)
    best = (scores + (np.ptp(scores) + 1) * given).argmax(axis=1)
    # Only examples from the corpus are on the scale of its types, so a domain without them takes all comers.
    may_refuse = (given.sum(axis=0) >= _FEWEST_EXAMPLES)[best] & ~given.any(axis=1)
    if len(vectors) < _FEWEST_TO_REFUSE or not may_refuse.any():
        return np.asarray(best)
    fit = _shared_with_neighbours(np.take_along_axis(nearness, best[:, None], axis=1), vectors, counts)[:, 0]
    sample = vectors[:: 1 + len(vectors) // 1000]
    related = np.quantile((sample @ sample.T)[np.triu_indices(len(sample), 1)], 1 - _RELATED_PAIRS)
    return np.where(may_refuse & (fit < related), NO_DOMAIN, best)


def _anchors(
    name: str,
    description: str,
    examples: Sequence[str],
    vectors: Vectors,
    rows: Mapping[str, int],
    embedder: Embedder,
) -> Vectors:
    """What stands for a domain: its description, whole and phrase by phrase, and its examples."""
    phrases = [phrase for phrase in map(str.strip, _PHRASE_END.split(description)) if phrase]
    anchors = embedder.embed([*examples, name, f"{name}: {description}", *phrases])
    for index, example in enumerate(examples):
        # An example that the corpus uses is better known by its passages.
        if (row := rows.get(name_key(example))) is not None:
            anchors[index] = vectors[row]
    return anchors


def _shared_with_neighbours(scores: Vectors, vectors: Vectors, counts: Sequence[int]) -> Vectors:
    """Label spreading: types that are alike end up in one domain, and the frequent ones lead."""
    from sklearn.neighbors import kneighbors_graph
    from sklearn.preprocessing import normalize

    # In a short list, the tenth nearest type has nothing to do with the first.
    neighbours = min(_NEIGHBOURS, len(vectors) // 10)
    if not neighbours:
        return scores
    graph = kneighbors_graph(vectors, neighbours, mode="distance", metric="cosine")
    graph.data = np.maximum(1 - graph.data, 1e-3) ** 2 * np.log(2 + np.asarray(counts))[graph.indices]
    graph = normalize(graph, "l1")
    spread = scores
    for _ in range(10):
        spread = (1 - _NEIGHBOURS_SAY) * scores + _NEIGHBOURS_SAY * (graph @ spread)
    return spread
