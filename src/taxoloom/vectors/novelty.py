"""New themes among new items: groups as coherent as the old leaves, in places where the old items are not.

Every bar is taken from the old leaves, so none belongs to one embedder or corpus.
"""

import numpy as np

from taxoloom.vectors.embedder import Labels, Vectors, unit
from taxoloom.vectors.neighbours import renumbered, sums
from taxoloom.vectors.shortlists import nearest
from taxoloom.vectors.themes import find_themes

NO_THEME = -1

_FEWEST = 5
# Any large batch has small knots of like wording. A theme needs this share of what the average leaf would get.
_SHARE = 0.5
_NEIGHBOURS = 4
_SAMPLE = 6000
# A loose leaf is at this quantile of cohesion. Groups join, and count as themes, down to these shares of its cohesion.
_LOOSE = 0.25
_LINK, _TIGHT = 0.6, 0.8
# The old items that may lie in a theme's inner half, for each of its own.
_INTRUDERS = 0.2
# A theme's lead over the nearest old leaf, as a share of the lead that old leaves have over each other.
_LEAD = 0.5
# An item joins a theme if it is this share as near to it as the usual member is.
_REACH = 0.5


def find_new_themes(old: Vectors, leaves: Labels, new: Vectors) -> Labels:
    """A theme's number for each new vector, or `NO_THEME`. `leaves` numbers the old vectors' leaves from 0."""
    if len(new) < _FEWEST:
        return np.full(len(new), NO_THEME)
    if (np.bincount(leaves) > 1).sum() < 2:
        return _large_enough(find_themes(new))
    # What all old items share tells none apart. Subtracting their mean would make any two strangers alike.
    common = unit(old.mean(axis=0))
    old, new = (unit(vectors - np.outer(vectors @ common, common)) for vectors in (old, new))
    totals = sums(old, leaves)
    at_home = _to_the_rest(old, totals[leaves])
    to_old = nearest(new, unit(totals), 1)[1][:, 0]
    # Both are thinned alike, which keeps their densities comparable.
    some = slice(None, None, 1 + len(new) // _SAMPLE)
    usual_lead = float(np.median(at_home[some] - nearest(old[some], unit(totals), 2)[1][:, -1]))
    loose = float(np.quantile(_cohesion(totals, np.bincount(leaves)), _LOOSE))
    # Where new items outnumber the old, they find by chance more corners that no old item is in.
    surplus = max(1.0, len(new) / len(old))
    fewest = max(_FEWEST, _SHARE * min(len(new[some]), len(old[some])) / len(totals))
    centres, reaches = [], []
    for rows in _groups_apart(old[some], new[some], _LINK * loose):
        if len(rows) < fewest:
            continue
        total = new[some][rows].sum(axis=0)
        own = _to_the_rest(new[some][rows], total)
        is_tight = _cohesion(total[None], np.array([len(rows)]))[0] >= _TIGHT * loose
        is_vacant = surplus * (old[some] @ unit(total) > np.median(own)).sum() <= _INTRUDERS * len(rows)
        if is_tight and is_vacant and np.median(own - to_old[some][rows]) > _LEAD * usual_lead:
            centres.append(unit(total))
            reaches.append(_REACH * np.median(own))
    if not centres:
        return np.full(len(new), NO_THEME)
    themes, cosines = nearest(new, np.array(centres), 1)
    belongs = cosines[:, 0] > np.maximum(to_old, np.array(reaches)[themes[:, 0]])
    return _large_enough(np.where(belongs, themes[:, 0], NO_THEME))


def _groups_apart(old: Vectors, new: Vectors, similarity: float) -> list[Labels]:
    """The new vectors that are nearer to each other than to the old, by average linkage."""
    from scipy.cluster.hierarchy import average, fcluster
    from scipy.spatial.distance import squareform

    to_new = nearest(new, new, 1 + _NEIGHBOURS)[1][:, 1:].mean(axis=1)
    apart = np.flatnonzero(to_new > nearest(new, old, _NEIGHBOURS)[1].mean(axis=1))
    if len(apart) < 2:
        return []
    distances = np.maximum(0, 1 - squareform(new[apart] @ new[apart].T, checks=False))
    groups = renumbered(fcluster(average(distances), 1 - similarity, criterion="distance"))
    return [apart[groups == group] for group in range(groups.max() + 1)]


def _cohesion(totals: Vectors, sizes: Labels) -> Vectors:
    """The mean cosine between two members, for each group that has two."""
    totals, sizes = totals[sizes > 1], sizes[sizes > 1]
    return np.asarray((np.square(totals).sum(axis=1) - sizes) / (sizes * (sizes - 1)), dtype=np.float32)


def _to_the_rest(members: Vectors, totals: Vectors) -> Vectors:
    """Each member's cosine with its group, itself left out."""
    return np.asarray((members * unit(totals - members)).sum(axis=1))


def _large_enough(themes: Labels) -> Labels:
    return np.where(np.bincount(themes + 1)[themes + 1] >= _FEWEST, themes, NO_THEME)
