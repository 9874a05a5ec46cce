"""Which virtual topic each document speaks for, and how surely."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoloom.vectors.embedder import Labels, Vectors, unit
from taxoloom.vectors.neighbours import sums
from taxoloom.vectors.seeding import support_for_hosts, word_profiles

# Evidence is counted in its own standard deviations over the hosts.
_NAME_WEIGHT = 0.5
_LEAVES_WEIGHT = 2.0
_WITHOUT_LEAVES = 2.0
_RIDGE = 0.3
# A share of the way from the cosine of unrelated themes to one.
_RELATED = 0.3
# The cosine of two themes once what the whole corpus shares is taken out.
_AKIN = 0.2


class Hosts(NamedTuple):
    """The inner nodes, from the root."""

    names: Vectors
    holds: NDArray[np.bool_]
    """For each node of the seed, the hosts that it is, or lies under."""
    has_leaves: NDArray[np.bool_]


class Grouped(NamedTuple):
    texts: Sequence[str]
    vectors: Vectors
    groups: Labels


def kinship(themed: Grouped, labelled: Grouped, hosts: Hosts) -> Vectors:
    """Themes by hosts: how far a theme shares the words and meaning of the leaves there, and fits the host's name.

    The model has only seen what sets known leaves apart, which says too little about a topic unlike them all.
    """
    count, mean = themed.groups.max() + 1, np.concatenate([themed.vectors, labelled.vectors]).mean(axis=0)
    known, leaves = np.unique(labelled.groups, return_inverse=True)
    groups = np.concatenate([themed.groups, count + leaves])
    centres = sums(np.concatenate([themed.vectors, labelled.vectors]), groups) / np.bincount(groups)[:, None]
    meanings, below = unit(centres - mean), hosts.holds[known].T.astype(np.float32)
    evidence = _NAME_WEIGHT * _standard(meanings[:count] @ unit(hosts.names - hosts.names.mean(axis=0)).T)
    profiles = word_profiles([*themed.texts, *labelled.texts], groups)
    support = support_for_hosts(meanings, profiles, count + np.arange(len(known)), unit(below).T, _RIDGE)
    evidence += _LEAVES_WEIGHT * _standard(support[:count])
    evidence -= _WITHOUT_LEAVES * ~hosts.has_leaves
    # What is like nothing in the seed is a new top-level topic.
    cosines = unit(centres[:count]) @ np.concatenate([unit(centres[count:]), hosts.names[1:]]).T
    unrelated = np.quantile(cosines, 0.25)
    is_related = cosines.max(axis=1) >= unrelated + _RELATED * (1 - unrelated)
    is_akin = (meanings[:count] @ meanings[count:].T).max(axis=1) >= _AKIN
    evidence[~is_related & ~is_akin, 0] = np.inf
    return evidence


def route(
    scores: Vectors, is_open: NDArray[np.bool_], kin: Vectors, is_allowed: NDArray[np.bool_], themes: Labels
) -> Labels:
    """Each open document's virtual topic. Themes go whole, or a new topic would scatter over parents."""
    from scipy.special import logsumexp

    own = (scores - logsumexp(scores, axis=0))[is_open].astype(np.float32)
    shared = sums(own, themes) / np.bincount(themes).astype(np.float32)[:, None]
    evidence = (_standard(shared) + kin)[themes]
    chosen: Labels = np.where(is_allowed, evidence, -np.inf).argmax(axis=1)
    return chosen


def confidences(scores: Vectors, is_open: NDArray[np.bool_], routes: Labels) -> Vectors:
    """The score for a document's own virtual topic, on a scale from that topic's worst document to its best."""
    lowest, spread = scores.min(axis=0), np.maximum(np.ptp(scores, axis=0), 1e-6)
    scaled: Vectors = (scores[is_open, routes] - lowest[routes]) / spread[routes]
    return scaled


def _standard(evidence: Vectors) -> Vectors:
    centred: Vectors = evidence - evidence.mean(axis=1, keepdims=True)
    return centred / max(float(centred.std()), 1e-6)
