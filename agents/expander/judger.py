"""The judger: similarity nominates duplicates, and the judger keeps one or says that they differ."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from itertools import pairwise
from typing import Literal, NamedTuple

from taxoloom.agents.context import Run
from taxoloom.agents.geometry import vectors_of_nodes
from taxoloom.agents.wording import shortened
from taxoloom.llm.questions import Batch, Item, Role
from taxoloom.llm.replies import Answer
from taxoloom.llm.requests import Json
from taxoloom.taxonomy.edits import Merge
from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.tree import ROOT
from taxoloom.vectors.embedder import Vectors
from taxoloom.vectors.shortlists import suspected_duplicates

Pair = tuple[int, int]


class Judgement(Answer):
    keep: Literal["a", "b", "both"]


class Duplicate(NamedTuple):
    dropped: int
    kept: int
    call: int


ROLE = Role("judger", Judgement, '{"id":1,"keep":"both"}', items_per_call=40, reply_tokens=lambda _: 12)


def deduplicate(run: Run, only_new: bool = False, closed: Set[str] = frozenset()) -> None:
    """Within and across domains. With `only_new`, just the pairs with a node that the expander added.

    The children of a `closed` node merge only with each other.
    """
    tree = run.tree
    nodes = [node for node in tree.walk() if node != ROOT]
    among = [row for row, node in enumerate(nodes) if not only_new or tree[node].origin == "knowledge"]
    if len(nodes) < 2 or not among:
        return
    shown = [_shown(run, node) for node in nodes]
    pairs = [
        (a, b)
        for a, b in nominate(run, shown, vectors_of_nodes(run, nodes), among)
        if _could_be_one(run, nodes[a], nodes[b], closed)
    ]
    for dropped, kept, call in judge(run, shown, pairs):
        merges = (Merge(node=nodes[dropped], into=nodes[kept]), Merge(node=nodes[kept], into=nodes[dropped]))
        # The judger's choice gives way where it would drop the user's node, or a parent into its own child.
        if not run.editor.attempt(merges[0], call) and run.editor.attempt(merges[1], call):
            nodes[kept] = nodes[dropped]


def nominate(run: Run, shown: Sequence[Json], vectors: Vectors, among: Collection[int]) -> list[Pair]:
    namesakes = defaultdict(list)
    for row, category in enumerate(shown):
        namesakes[name_key(category["name"])].append(row)
    wanted = set(among)
    same_name = [pair for rows in namesakes.values() for pair in pairwise(rows) if wanted & set(pair)]
    return list(dict.fromkeys([*same_name, *suspected_duplicates(vectors, run.config.duplicate_similarity, among)]))


def judge(run: Run, shown: Sequence[Json], pairs: Sequence[Pair]) -> Iterator[Duplicate]:
    """Duplicates, each in terms of what survives of those before it."""

    def propose() -> dict[Pair, Judgement]:
        # Vectors cannot tell a synonym from an opposite, so locally only one name twice is a duplicate.
        names = [name_key(category["name"]) for category in shown]
        return {(a, b): Judgement(keep="a" if names[a] == names[b] else "both") for a, b in pairs}

    decisions = run.decide(ROLE, [Batch([Item((a, b), {"a": shown[a], "b": shown[b]}) for a, b in pairs])], propose)
    different = [pair for pair, decision in decisions.items() if decision.answer and decision.answer.keep == "both"]
    survivor = list(range(len(shown)))
    for (a, b), decision in decisions.items():
        if not decision.answer or decision.answer.keep == "both":
            continue
        kept, dropped = (survivor[a], survivor[b]) if decision.answer.keep == "a" else (survivor[b], survivor[a])
        # A chain of duplicates must not join two that were judged to differ.
        if kept != dropped and not any({survivor[x], survivor[y]} == {kept, dropped} for x, y in different):
            survivor = [kept if row == dropped else row for row in survivor]
            yield Duplicate(dropped, kept, decision.call)


def _shown(run: Run, node: str) -> Json:
    concept = run.tree[node]
    under = " > ".join(run.tree[above].name for above in run.tree.path(node)[:-1])
    return {"name": concept.name, "definition": shortened(concept.definition, 160), "under": under}


def _could_be_one(run: Run, first: str, second: str, closed: Set[str]) -> bool:
    """A node is always like its ancestors; that is suspect only when their names are the same."""
    tree = run.tree
    if (tree[first].fixed and tree[second].fixed) or tree[first].pinned or tree[second].pinned:
        return False
    if len(parents := {tree.parent_of(first), tree.parent_of(second)}) > 1 and parents & closed:
        return False
    if tree.is_within(first, second) or tree.is_within(second, first):
        return name_key(tree[first].name) == name_key(tree[second].name)
    return True
