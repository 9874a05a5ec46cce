"""Groups the types that found no node, and gives each group an old node, a new one, or a reason."""

from collections.abc import Sequence

import numpy as np

from taxoloom.agents.context import Run
from taxoloom.agents.enricher.collector import Candidate
from taxoloom.agents.enricher.positioner import ROLE, Position
from taxoloom.agents.geometry import described, vectors_of_nodes, vectors_of_types
from taxoloom.agents.inducer.generator import generate
from taxoloom.agents.inducer.merger import merge
from taxoloom.agents.inducer.rounds import induction_tasks
from taxoloom.agents.intake.seeder import has_domains
from taxoloom.agents.update.findings import NO_FIT, open_types
from taxoloom.agents.update.landscape import Landscape
from taxoloom.agents.update.part import Part
from taxoloom.agents.wording import rest_of, shortened
from taxoloom.llm.questions import Batch, Item
from taxoloom.llm.requests import Json
from taxoloom.taxonomy.edits import Assign, SetAside
from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.tree import ROOT
from taxoloom.vectors.batches import coherent_batches
from taxoloom.vectors.embedder import Vectors, unit
from taxoloom.vectors.shortlists import nearest

_FEWEST_MENTIONS = 3
_FEWEST_WITHOUT_MODEL = 5
_NEAREST_NODES = 8
_TOP_NODES = 15


def group_open_types(run: Run) -> list[Candidate]:
    """The generators and the merger make one level of leaves, in a tree of their own."""
    part = Part(run)
    part.editor.apply(Assign(node=ROOT, types=open_types(run)), None)
    merge(part, generate(part, induction_tasks(part, ())))
    for edit, _, call in part.editor.log:
        if isinstance(edit, SetAside):
            run.editor.apply(edit, call)
    leaves = (part.tree[leaf] for leaf in part.tree[ROOT].children)
    return [Candidate(name=c.name, definition=c.definition, origin="corpus", types=c.members) for c in leaves]


def position_groups(run: Run, groups: Sequence[Candidate]) -> None:
    named = _nodes_by_name(run)
    unknown = []
    for group in groups:
        if node := named.get(name_key(group.name)):
            call = run.note(ROLE.name, {"name": group.name}, {"verdict": "same", "node": node})
            _settle(run, group, Position(verdict="same", node=node), call)
        else:
            unknown.append(group)
    if not unknown:
        return
    vectors = _vectors(run, unknown)

    def propose() -> dict[int, Position]:
        landscape = Landscape(run)
        return {number: _proposal(landscape, vector) for number, vector in enumerate(vectors)}

    decisions = run.decide(
        ROLE, _batches(run, unknown, vectors), propose, lambda _, a: a.verdict == "reject" or a.node in run.tree
    )
    for number, decision in sorted(decisions.items()):
        if decision.answer:
            _settle(run, unknown[number], decision.answer, decision.call)
        else:
            reason = f"the positioner failed: {decision.problem}"
            run.editor.apply(SetAside(types=unknown[number].types, reason=reason), decision.call)


def _nodes_by_name(run: Run) -> dict[str, str]:
    """A node answers to its former names too. A name that two nodes have is left to the positioner."""
    former = {name_key(name): node for node, name in run.folder.history.names_given() if node in run.tree}
    present: dict[str, str] = {}
    for node in list(run.tree.walk())[1:]:
        key = name_key(run.tree[node].name)
        present[key] = "" if key in present else node
    return former | present


def _vectors(run: Run, groups: Sequence[Candidate]) -> Vectors:
    sizes = [np.log1p([run.types[key].mentions for key in group.types]) for group in groups]
    held = unit(np.array([size @ vectors_of_types(run, g.types) for size, g in zip(sizes, groups, strict=True)]))
    if run.is_local:
        return held
    return unit(held + run.embedder.embed([described(run, group.name, group.definition) for group in groups]))


def _batches(run: Run, groups: Sequence[Candidate], vectors: Vectors) -> list[Batch[int]]:
    tree, nodes = run.tree, list(run.tree.walk())
    places = vectors_of_nodes(run, nodes)
    tops = [row for row, node in enumerate(nodes) if tree[node].parent == ROOT]
    near, near_tops = nearest(vectors, places, _NEAREST_NODES)[0], nearest(vectors, places[tops], _TOP_NODES)[0]
    open_top = set() if has_domains(run) else {ROOT}

    def outline(asked: Sequence[int]) -> Json:
        rows = {*near[list(asked)].ravel(), *(tops[top] for top in near_tops[list(asked)].ravel())}
        wanted = {above for row in rows for above in tree.path(nodes[row])} | open_top
        return {"nodes": [f"{n} {tree[n].name} < {tree[n].parent or 'nothing'}" for n in nodes if n in wanted]}

    items = [Item(n, {"name": g.name, "definition": shortened(g.definition, 300)}) for n, g in enumerate(groups)]
    return [Batch([items[row] for row in rows], outline) for rows in coherent_batches(vectors, ROLE.items_per_call)]


def _proposal(landscape: Landscape, vector: Vectors) -> Position:
    if leaf := landscape.empty_leaf_for(vector):
        return Position(verdict="same", node=leaf)
    return Position(verdict="under", node=landscape.parent_for(vector))


def _settle(run: Run, group: Candidate, answer: Position, call: int) -> None:
    node, reason = _home(run, group, answer, call)
    run.editor.apply(Assign(node=node, types=group.types) if node else SetAside(types=group.types, reason=reason), call)


def _home(run: Run, group: Candidate, answer: Position, call: int) -> tuple[str | None, str]:
    """The node that takes the group, made if need be; or why there is none."""
    tree, node, name = run.tree, answer.node, group.name
    if answer.verdict == "reject":
        return None, "its theme does not belong in this taxonomy"
    is_leaf = node != ROOT and not tree[node].children
    if answer.verdict == "same" and node != ROOT:
        if is_leaf or run.finds_events:
            return node, ""
        name = rest_of(run, tree[node].name)
    # An old leaf stays one, or its documents would have to move. So a kind of it goes beside it, or else into it.
    parent = tree.parent_of(node) if is_leaf else node
    while run.config.shape.depth and len(tree.path(parent)) >= run.config.shape.depth:
        parent = tree.parent_of(parent)
    if (namesake := tree.child_named(parent, name)) and (run.finds_events or not tree[namesake].children):
        return namesake, ""
    mentions = sum(run.types[key].mentions for key in group.types)
    if parent == ROOT and has_domains(run):
        reason = "its type fits none of the domains"
    elif namesake or tree.is_retired(name):
        reason = f"its theme is “{name}”, which a person did away with, or which holds only other nodes"
    elif mentions < (_FEWEST_WITHOUT_MODEL if run.is_local else _FEWEST_MENTIONS):
        reason = NO_FIT
    elif not is_leaf or tree[node].holds_mentions:
        return run.editor.add(parent, name, group.definition or answer.definition, "corpus", call), ""
    else:
        reason = ""
    return (node, "") if is_leaf else (None, reason)
