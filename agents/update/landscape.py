"""Where something new lies among the old nodes, judged without a model. Each bar comes from the old nodes."""

from functools import cached_property

import numpy as np

from taxoloom.agents.context import Run
from taxoloom.agents.geometry import mass, vectors_of_types
from taxoloom.agents.intake.seeder import has_domains
from taxoloom.taxonomy.tree import ROOT
from taxoloom.vectors.embedder import Vectors, unit
from taxoloom.vectors.shortlists import nearest

_LOOSEST = 0.1


class Landscape:
    def __init__(self, run: Run) -> None:
        self._run, self._tree, self._has_domains = run, run.tree, has_domains(run)
        self._masses = {node: found for node in run.tree.walk() if (found := mass(run, node)) is not None}
        # A frequent type's node is about that one word.
        self._holders = [
            node
            for node in self._masses
            if node != ROOT and run.tree[node].members and run.tree[node].origin != "frequent"
        ]
        self._centres = unit(np.array([self._masses[node] for node in self._holders]))

    def nearest_holders(self, vectors: Vectors) -> tuple[list[str], Vectors]:
        if not self._holders:
            return [ROOT] * len(vectors), np.full(len(vectors), -np.inf, dtype=np.float32)
        rows, cosines = nearest(vectors, self._centres, 1)
        return [self._holders[row] for row in rows[:, 0]], cosines[:, 0]

    def usual_fit(self, quantile: float) -> float:
        """How near an old type lies to the other types of its node."""
        fits: list[float] = []
        for keys in (self._tree.types_within(node) for node in self._holders):
            if len(keys) > 1:
                vectors = vectors_of_types(self._run, keys)
                fits.extend((vectors * unit(vectors.sum(axis=0) - vectors)).sum(axis=1))
        return float(np.quantile(fits, quantile)) if fits else np.inf

    def empty_leaf_for(self, vector: Vectors) -> str | None:
        """One whose name suits the vector better than any other, and about as well as names suit their own nodes."""
        tree = self._tree
        empty = [node for node in tree.walk() if not tree[node].children and not tree[node].holds_mentions]
        if not (empty := [node for node in empty if node != ROOT]):
            return None
        names = self._run.embedder.embed([tree[node].name.replace("_", " ") for node in empty + self._holders])
        best = int((names @ vector).argmax())
        usual = np.quantile((names[len(empty) :] * self._centres).sum(axis=1), _LOOSEST) if self._holders else 0
        return empty[best] if best < len(empty) and names[best] @ vector >= usual else None

    def parent_for(self, vector: Vectors) -> str:
        """The lowest node above the nearest leaf that the vector is as near to as children are to their siblings."""
        (leaf,), _ = self.nearest_holders(vector[None])
        path = self._tree.path(leaf)
        last_resort = path[0] if path and self._has_domains else ROOT
        return next((n for n in reversed(path[:-1]) if unit(self._masses[n]) @ vector >= self._kinship), last_resort)

    @cached_property
    def _kinship(self) -> float:
        fits = [
            unit(found) @ unit(self._masses[parent] - found)
            for node, found in self._masses.items()
            if (parent := self._tree.parent_of(node)) != ROOT
        ]
        return float(np.quantile(fits, _LOOSEST))
