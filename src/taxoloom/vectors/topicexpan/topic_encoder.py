"""The topic encoder: two GCN layers over the relation graph, in which the target's own name is masked.

Each target sees a graph of its own: without its name and, if it is virtual, with one more child under its parent.
So the sums over neighbours are taken once, and each target corrects those that it is part of.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu

WIDTH = 300

# What a node hears from: itself, its parent (a downward edge), its children (upward) and its siblings (sideward).
_SELF, _DOWN, _UP, _SIDE = range(4)
_REVERSED = [_SELF, _UP, _DOWN, _SIDE]


class TopicEncoder(nn.Module):
    """With n nodes, target t < n is that node, and target n + t is a virtual child of it. The root's parent is -1."""

    names: Tensor
    sums: Tensor
    degrees: Tensor
    signs: Tensor

    def __init__(self, parents: Sequence[int], names: Tensor, *, hierarchy: bool, sideward: bool) -> None:
        super().__init__()
        self._parents = list(parents)
        self._children: dict[int, list[int]] = {node: [] for node in range(-1, len(parents))}
        for node, parent in enumerate(parents):
            self._children[parent].append(node)
        sums, degrees = torch.zeros(len(parents), 4, names.shape[1]), torch.zeros(len(parents), 4)
        for node in range(len(parents)):
            for relation, near in enumerate(self._neighbours(node)):
                sums[node, relation], degrees[node, relation] = names[near].sum(dim=0), len(near)
        signs = torch.tensor([1.0, hierarchy, hierarchy, -float(sideward)])
        for name, fixed in {"names": names, "sums": sums, "degrees": degrees, "signs": signs}.items():
            self.register_buffer(name, fixed, persistent=False)
        # Names have length one, so the first layer's weights keep each output near one.
        self.first = nn.Parameter(torch.randn(4, names.shape[1], WIDTH) * 0.1)
        self.second = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, targets: Sequence[int]) -> Tensor:
        count, device = len(self._parents), self.names.device
        edges = [
            (row, relation, node)
            for row, target in enumerate(targets)
            for relation, near in enumerate(self._neighbours(target))
            for node in near
        ]
        row, relation, node = torch.tensor(edges, device=device).T
        asked = torch.tensor(targets, device=device)
        is_virtual = asked >= count
        # A virtual node has no sums of its own, so a target's first layer is made from its edges.
        slot, is_other = 4 * row + relation, relation != _SELF
        sizes = torch.bincount(slot, minlength=4 * len(targets)).clamp(min=1)
        shares = (self.signs[relation] / sizes[slot])[:, None]
        heard = self.names.new_zeros(4 * len(targets), self.names.shape[1])
        heard.index_add_(0, slot, self.names[node % count] * shares * is_other[:, None])
        own = heard.view(len(targets), -1) @ self.first.flatten(end_dim=1)

        back = torch.tensor(_REVERSED, device=device)[relation]
        distinct, place = (node % count).unique(return_inverse=True)
        parts = torch.einsum("nrd,rdw->nrw", self.sums[distinct], self.first)
        whole = (parts * (self.signs / self.degrees[distinct].clamp(min=1))[..., None]).sum(dim=1)
        masked = torch.einsum("nd,rdw->nrw", self.names[asked % count] * ~is_virtual[:, None], self.first)
        degree = self.degrees[node % count, back][:, None]
        before = parts.flatten(end_dim=1).index_select(0, 4 * place + back)
        after = (before - masked.flatten(end_dim=1).index_select(0, 4 * row + back)) / (
            degree + is_virtual[row, None]
        ).clamp(min=1)
        others = whole.index_select(0, place) + self.signs[back, None] * (after - before / degree.clamp(min=1))

        hidden = leaky_relu(torch.where(is_other[:, None], others, own.index_select(0, row)))
        gathered = hidden.new_zeros(4 * len(targets), WIDTH).index_add(0, slot, hidden * shares)
        return leaky_relu(self.second(gathered.view(len(targets), -1)))

    def _neighbours(self, target: int) -> list[list[int]]:
        """By relation."""
        if target >= len(self._parents):
            parent = target - len(self._parents)
            return [[target], [parent], [], self._children[parent]]
        parent = self._parents[target]
        siblings = [node for node in self._children[parent] if node != target]
        return [[target], [parent] if parent >= 0 else [], self._children[target], siblings]
