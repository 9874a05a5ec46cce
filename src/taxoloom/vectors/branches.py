"""From binary Ward trees to branches with several children (TaxoScale, step 3)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from taxoloom.vectors.embedder import Labels
from taxoloom.vectors.merges import Linkage

_RELATIVE_TOLERANCE = 0.45
_USUAL_FEWEST, _USUAL_MOST = 4, 12


class Branch(NamedTuple):
    rows: Labels
    """A leaf's rows, within the set that was clustered; none for an inner branch."""
    children: list["Branch"]


def height_for(linkages: Sequence[Linkage], splits: int) -> float:
    """The leaf height at which the trees split that many times in all."""
    heights = np.sort(np.concatenate([[0], *(linkage[:, 2] for linkage in linkages)]))[::-1]
    return max(float(heights[min(splits, len(heights) - 1)]), 1e-3)


def branches_of(linkage: Linkage, leaf_height: float, tolerance: float | None) -> Branch:
    """Effective leaves, then height-tolerance collapsing.

    Heights grow with the size of a cluster, so without a tolerance one is taken relative to each parent.
    """
    from scipy.cluster.hierarchy import leaves_list

    size = len(linkage) + 1
    order = leaves_list(linkage) if size > 1 else np.zeros(1, dtype=np.int64)

    def height(part: tuple[int, int]) -> float:
        return float(linkage[part[0] - size, 2]) if part[0] >= size else 0

    def count(cluster: int) -> int:
        return int(linkage[cluster - size, 3]) if cluster >= size else 1

    def collapses(part: tuple[int, int], top: float, siblings: int) -> bool:
        if tolerance is not None:
            return top - height(part) <= tolerance
        return siblings < _USUAL_FEWEST or (siblings < _USUAL_MOST and top - height(part) <= _RELATIVE_TOLERANCE * top)

    # A part is a cluster with the place in `order` at which its rows begin.
    root = Branch(order[:0], [])
    waiting = [((2 * size - 2, 0), root)]
    while waiting:
        part, parent = waiting.pop()
        if height(part) <= leaf_height:
            parent.children.append(Branch(order[part[1] : part[1] + count(part[0])], []))
            continue
        parts = [part]
        while height(highest := max(parts, key=height)) > leaf_height and collapses(highest, height(part), len(parts)):
            left, right = map(int, linkage[highest[0] - size, :2])
            parts.remove(highest)
            parts += [(left, highest[1]), (right, highest[1] + count(left))]
        parent.children.append(branch := Branch(order[:0], []))
        waiting += [(each, branch) for each in reversed(parts)]
    return root.children[0]
