"""Which families the generators still have to group, and into about how many groups."""

import math
from collections.abc import Collection
from typing import NamedTuple

from taxoloom.agents.context import Run
from taxoloom.taxonomy.tree import Taxonomy

_TYPES_PER_LEAF = 2.2
_CHILDREN_PER_PARENT = 4.5


class Task(NamedTuple):
    head: str
    of_types: bool
    """Whether raw types are grouped into leaves, and not nodes into parents."""
    keys: list[str]
    groups_wanted: int


def induction_tasks(run: Run, stalled: Collection[str]) -> list[Task]:
    tree, shape, fewer_than = run.tree, run.config.shape, run.config.inducer.fewer_than
    tasks = []
    for head in [node for node in tree.walk() if tree[node].given]:
        types, nodes = sorted(tree[head].members), _loose_children(tree, head)
        if types:
            wanted = min(len(types), math.ceil(len(types) * shape.granularity / _TYPES_PER_LEAF))
            # A seed's leaf is the one leaf that its few types need.
            if wanted > 1 or tree[head].children or tree[head].origin != "seed":
                tasks.append(Task(head, True, types, wanted))
        elif head in stalled:
            continue
        elif shape.depth is None and len(nodes) >= fewer_than:
            tasks.append(Task(head, False, nodes, _parents_wanted(len(nodes), fewer_than)))
        elif (levels := _levels_left(run, head)) and shape.depth and len(nodes) >= 2 * max(2, shape.min_children):
            # Each of the remaining levels shrinks the family by the same factor.
            top = min(fewer_than - 1, len(nodes) ** (1 / (levels + 1)))
            tasks.append(Task(head, False, nodes, max(2, round(len(nodes) / (len(nodes) / top) ** (1 / levels)))))
    return tasks


def crowding_tasks(run: Run, stalled: Collection[str]) -> list[Task]:
    """The families with more children than the user allows."""
    most = run.config.shape.max_children
    return [
        Task(
            head,
            False,
            children,
            max(2, math.ceil(len(children) / min(_CHILDREN_PER_PARENT, 0.7 * most))),
        )
        for head in run.tree.walk()
        if most and len(run.tree[head].children) > most and len(children := _loose_children(run.tree, head)) > 2
        if head not in stalled and _levels_left(run, head)
    ]


def _loose_children(tree: Taxonomy, head: str) -> list[str]:
    return [child for child in tree[head].children if not tree.is_anchored(child)]


def _parents_wanted(nodes: int, fewer_than: int) -> int:
    """The last round aims just under the limit: two or three nodes on top say too little."""
    wanted = round(nodes / _CHILDREN_PER_PARENT)
    return wanted if wanted >= 2 * fewer_than else max(2, min(fewer_than - 2, round(nodes / 2)))


def _levels_left(run: Run, head: str) -> int:
    depth = run.config.shape.depth
    return max(0, depth - _deepest(run.tree, head)) if depth else 1


def _deepest(tree: Taxonomy, head: str) -> int:
    return max(len(tree.path(node)) for node in tree.walk(head))
