"""Which node of a seed each item belongs under (TaxoScale, step 1)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoloom.corpus.language import HAN
from taxoloom.corpus.quotes import folded
from taxoloom.vectors.embedder import Labels, Vectors, unit
from taxoloom.vectors.neighbours import sums
from taxoloom.vectors.shortlists import nearest

UNASSIGNED = -1

# Shares of the way from the cosine of unrelated texts to that of equal ones, which carry over between embedders.
_RELATED, _TYPICAL, _SAME = 0.3, 0.4, 0.5
# The cosine of two themes once what the whole corpus shares is taken out.
_AKIN = 0.15
_RIDGE = 2
_COVERING = 0.4
_TEXTS_PER_THEME = 150
_PROFILE_CELLS = 15_000_000


class Descriptors(NamedTuple):
    """Texts that stand for the seed's nodes, as vectors."""

    vectors: Vectors
    nodes: Labels
    """The node that each stands for."""
    hosts: Labels
    """For each node, where a new relative of it would go: itself, or a leaf's parent."""
    is_leaf: NDArray[np.bool_]
    names: Sequence[str] = ()


def assign_by_threshold(vectors: Vectors, descriptors: Descriptors, threshold: float) -> Labels:
    """The paper's rule: each item to its nearest descriptor."""
    best, cosines = nearest(vectors, descriptors.vectors, 1)
    return np.where(cosines[:, 0] >= threshold, descriptors.nodes[best[:, 0]], UNASSIGNED)


def assign_by_theme(vectors: Vectors, texts: Sequence[str], themes: Labels, descriptors: Descriptors) -> Labels:
    """Themes are assigned whole, since one that the seed lacks would be scattered item by item.

    An item still goes its own way if a descriptor is nearer to it than its theme is, or if it uses that node's name.
    """
    totals = sums(vectors, themes)
    centres = unit(totals)
    cosines = centres @ descriptors.vectors.T
    unrelated = float(np.quantile(cosines, 0.25))
    related, typical, same = (unrelated + share * (1 - unrelated) for share in (_RELATED, _TYPICAL, _SAME))
    fits = np.full((len(centres), len(descriptors.hosts)), -1, dtype=np.float32)
    np.maximum.at(fits.T, descriptors.nodes, cosines.T)

    fit, fitting = fits.max(axis=1), fits.argmax(axis=1)
    # Where the seed names much of the corpus, the other themes are likely its relatives. Where it names little,
    # they are likely about something else, and the root is the honest place.
    if np.mean(fit >= same) >= _COVERING:
        distinctive = unit(totals / np.bincount(themes)[:, None] - vectors.mean(axis=0))
        hosts, akin = _hosts_of_relatives(fits, typical, distinctive, word_profiles(texts, themes), descriptors)
        hosts = np.where(akin | (fit >= related), hosts, UNASSIGNED)
    else:
        hosts = np.where(fit >= typical, descriptors.hosts[fitting], UNASSIGNED)
    homes = np.where(fit >= same, fitting, hosts)
    best, direct = nearest(vectors, descriptors.vectors, 1)
    candidates = np.flatnonzero(direct[:, 0] >= same)
    nearer = candidates[direct[candidates, 0] > np.einsum("nd,nd->n", vectors[candidates], centres[themes[candidates]])]
    assigned: Labels = homes[themes]
    closest = descriptors.nodes[best[:, 0]]
    assigned[nearer] = closest[nearer]
    if descriptors.names:
        stems = [_stems(name) for name in descriptors.names]
        near_a_leaf = (direct[:, 0] >= typical) & descriptors.is_leaf[closest] & (closest != assigned)
        for row in np.flatnonzero(near_a_leaf).tolist():
            text = folded(texts[row])
            if all(stem in text for stem in stems[closest[row]]):
                assigned[row] = closest[row]
    return assigned


def _hosts_of_relatives(
    fits: Vectors, typical: float, distinctive: Vectors, profiles: Vectors, descriptors: Descriptors
) -> tuple[Labels, NDArray[np.bool_]]:
    """Each theme's likeliest host, and whether the theme is akin to any that the seed knows."""
    # The theme nearest to a leaf shows how the corpus words that leaf, far better than its name does.
    shown = np.flatnonzero(descriptors.is_leaf & (fits.max(axis=0) >= typical))
    examples, example_of = np.unique(fits.argmax(axis=0)[shown], return_inverse=True)
    known_hosts = np.zeros((len(examples), len(descriptors.hosts)))
    known_hosts[example_of, descriptors.hosts[shown]] = 1
    support = support_for_hosts(distinctive, profiles, examples, known_hosts, _RIDGE)
    # The descriptors speak for hosts that have no example.
    support += 0.15 * _by_host(fits, descriptors.hosts)
    return support.argmax(axis=1), (distinctive @ distinctive[examples].T).max(axis=1, initial=-1) >= _AKIN


def support_for_hosts(
    meanings: Vectors, profiles: Vectors, examples: Labels, hosts: NDArray[np.floating], ridge: float
) -> Vectors:
    """Themes by hosts: kernel ridge regression on meanings and words, from the themes whose `hosts` are known."""
    likeness = 0.5 * meanings @ meanings[examples].T + profiles @ profiles[examples].T
    support: Vectors = likeness @ np.linalg.solve(likeness[examples] + ridge * np.eye(len(examples)), hosts)
    return support


def _stems(name: str) -> list[str]:
    """Without the endings, so that "Crashes" is found in "it crashed"."""
    return [word[: max(4, len(word) - 2)] for word in folded(name).replace("_", " ").split()]


def _by_host(fits: Vectors, hosts: Labels) -> Vectors:
    """A host fits as well as its two best members, so that no one stray name decides."""
    by_host = np.full_like(fits, -np.inf)
    for host in np.unique(hosts):
        by_host[:, host] = np.sort(fits[:, hosts == host], axis=1)[:, -2:].mean(axis=1)
    return by_host


def word_profiles(texts: Sequence[str], themes: Labels) -> Vectors:
    """Which words each theme uses. Themes of one field share words that vectors blur."""
    from sklearn.feature_extraction.text import CountVectorizer

    by_theme = np.split(np.argsort(themes, kind="stable"), np.cumsum(np.bincount(themes))[:-1])
    rows = np.concatenate([members[:_TEXTS_PER_THEME] for members in by_theme])
    counter = CountVectorizer(
        binary=True, token_pattern=rf"[{HAN}]|[^\W{HAN}]{{2,}}|^", max_features=_PROFILE_CELLS // len(by_theme)
    )
    used = counter.fit_transform([texts[row][:1000] for row in rows])
    edges = np.cumsum([0, *(min(len(members), _TEXTS_PER_THEME) for members in by_theme)])
    shares = np.array([np.ravel(used[a:b].mean(axis=0)) for a, b in pairwise(edges)], np.float32)
    profiles = unit(shares**0.25 * np.log((1 + len(shares)) / (1 + (shares > 0.02).sum(axis=0))))
    return unit(profiles - profiles.mean(axis=0))
