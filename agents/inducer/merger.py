"""The merger: unifies the generators' proposals, and writes the new level into the tree."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from taxoloom.agents.context import Run
from taxoloom.agents.geometry import described
from taxoloom.agents.inducer.generator import ROLE as GENERATOR
from taxoloom.agents.inducer.generator import Group, Proposal, groups_so_far, within
from taxoloom.agents.wording import rest_of, shortened
from taxoloom.llm.questions import Batch, Decision, Item, Role
from taxoloom.llm.requests import Json
from taxoloom.taxonomy.edits import Assign, Rename
from taxoloom.taxonomy.names import name_key
from taxoloom.vectors.batches import coherent_batches

_MEMBERS_SHOWN = 5

ROLE = Role("merger", Group, GENERATOR.example, items_per_call=60, reply_tokens=lambda _: 30, recap=groups_so_far)


class Unified(NamedTuple):
    name: str
    definition: str
    call: int
    votes: list[tuple[str, int]]


def merge(run: Run, proposals: Sequence[Proposal]) -> list[str]:
    """Returns the heads whose families did not shrink: asking again would only repeat the answer."""
    families: dict[str, list[int]] = defaultdict(list)
    for number, proposal in enumerate(proposals):
        families[proposal.head].append(number)
    batches = [
        Batch([_item(run, numbers[row], proposals[numbers[row]]) for row in rows], partial(_setting, run, head))
        for head, numbers in families.items()
        if len(numbers) > 1
        for rows in _alike(run, [proposals[number] for number in numbers])
    ]
    unchanged = {n: Group.model_construct(name=p.name, definition="", members=[]) for n, p in enumerate(proposals)}
    decisions = {number: Decision(group, proposals[number].call) for number, group in unchanged.items()}
    decisions |= run.decide(ROLE, batches, lambda: unchanged)
    stalled = []
    for head, numbers in families.items():
        unified: dict[str, Unified] = {}
        definitions = {name_key(proposals[number].name): proposals[number].definition for number in numbers}
        for number in numbers:
            # Where the merger failed on one proposal, that stays as its generator gave it.
            proposal, group = proposals[number], decisions[number].answer or unchanged[number]
            definition = group.definition or definitions.get(name_key(group.name)) or proposal.definition
            changed = group.definition or group.name != proposal.name
            fresh = Unified(group.name, definition, decisions[number].call if changed else proposal.call, [])
            unified.setdefault(name_key(group.name), fresh).votes.extend(proposal.votes)
        if proposals[numbers[0]].of_types:
            _add_leaves(run, head, list(unified.values()))
        elif not _add_parents(run, head, list(unified.values())):
            stalled.append(head)
    return stalled


def _alike(run: Run, proposals: Sequence[Proposal]) -> list[list[int]]:
    if run.is_local:
        return [list(range(len(proposals)))]
    vectors = run.embedder.embed([described(run, proposal.name, proposal.definition) for proposal in proposals])
    return coherent_batches(vectors, ROLE.items_per_call)


def _item(run: Run, number: int, proposal: Proposal) -> Item[int]:
    keys = list(dict.fromkeys(key for key, _ in proposal.votes))[:_MEMBERS_SHOWN]
    holds = [run.types[key].label if proposal.of_types else run.tree[key].name for key in keys]
    return Item(number, {"name": proposal.name, "definition": shortened(proposal.definition, 160), "holds": holds})


def _setting(run: Run, head: str, _: Sequence[int]) -> Json:
    return within(run, head)


def _elected(groups: Sequence[Unified]) -> list[tuple[Unified, list[str]]]:
    """Each member goes where most generators put it; in a tie, where the earliest of them did."""
    ballots: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, group in enumerate(groups):
        for key, generator in group.votes:
            ballots[key][number].append(generator)
    members = defaultdict(list)
    for key, votes in ballots.items():
        _, _, winner = min((-len(generators), min(generators), number) for number, generators in votes.items())
        members[winner].append(key)
    return [(groups[number], keys) for number, keys in sorted(members.items())]


def _add_leaves(run: Run, head: str, groups: Sequence[Unified]) -> None:
    for group, types in _elected(groups):
        leaf = run.editor.add(head, group.name, group.definition, "corpus", group.call)
        run.editor.apply(Assign(node=leaf, types=types), group.call)


def _add_parents(run: Run, head: str, groups: Sequence[Unified]) -> bool:
    tree, before = run.tree, len(run.tree[head].children)
    # A group of one is carried up as it is, and a group of all would only repeat the head.
    elected = [pair for pair in _elected(groups) if max(2, run.config.shape.min_children) <= len(pair[1]) < before]
    elected = [(group, nodes) for group, nodes in elected if not tree.is_retired(group.name)]
    # A group whose name a node still has waits, since another group may take that node away.
    for group, nodes in sorted(elected, key=lambda pair: tree.child_named(head, pair[0].name) is not None):
        if (namesake := tree.child_named(head, group.name)) and not tree[namesake].children:
            run.editor.attempt(Rename(node=namesake, name=rest_of(run, group.name)), group.call)
            nodes = [*nodes, namesake]
        parent = run.editor.add(head, group.name, group.definition, "corpus", group.call)
        for node in dict.fromkeys(nodes):
            if node != parent:
                run.editor.move(node, parent, group.call)
    return len(tree[head].children) < before
