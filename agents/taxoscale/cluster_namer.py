"""The cluster namer: names the new branches from the bottom up, siblings together, and grafts them on."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from taxoloom.agents.context import Run
from taxoloom.agents.geometry import vectors_of_types
from taxoloom.agents.taxoscale.clusterer import Shoot
from taxoloom.agents.wording import listed
from taxoloom.llm.questions import Batch, Item, Role
from taxoloom.llm.replies import Answer, Name, Prose
from taxoloom.llm.requests import Json
from taxoloom.taxonomy.edits import Assign, SetAside
from taxoloom.vectors.embedder import Vectors, unit

_SIBLINGS_SHOWN = 30

Family = tuple[str, int | None]


class Named(Answer):
    name: Name
    definition: Prose = ""


ROLE = Role(
    "cluster_namer", Named, '{"id":1,"name":"...","definition":"..."}', items_per_call=24, reply_tokens=lambda _: 50
)


def name_level(run: Run, shoots: Sequence[Shoot]) -> list[Shoot]:
    """Names all that is ready. A model waits for whole families; local names are kept apart across the tree."""
    children = _children(shoots)
    ready = {n for n, s in enumerate(shoots) if s.name is None and all(shoots[c].name is not None for c in children[n])}
    families: dict[Family, list[int]] = defaultdict(list)
    for number, shoot in enumerate(shoots):
        if shoot.name is None:
            families[shoot.host, shoot.parent].append(number)
    groups = [
        [n for n in members if n in ready] for members in families.values() if run.is_local or ready >= {*members}
    ]
    family_of = {number: f"f{place}" for place, group in enumerate(groups, start=1) for number in group}

    def item(number: int) -> Item[int]:
        if key := shoots[number].type:
            return Item(number, {"family": family_of[number], "samples": run.types[key].samples})
        return Item(number, {"family": family_of[number], "children": _names(shoots, children[number])})

    def setting(asked: Sequence[int]) -> Json:
        places = {family_of[number]: shoots[number] for number in asked}
        return {"families": {f: surroundings(run, s.host, is_child=s.parent is None) for f, s in places.items()}}

    packed: list[list[int]] = [[]]
    for group in groups:
        if len(packed[-1]) + len(group) > ROLE.items_per_call:
            packed.append([])
        packed[-1] += group
    batches = [Batch([item(number) for number in numbers], setting) for numbers in packed]
    named = list(shoots)
    for number, decision in run.decide(ROLE, batches, lambda: _propose(run, shoots, list(family_of))).items():
        name, definition = (
            (decision.answer.name, decision.answer.definition) if decision.answer else ("", decision.problem)
        )
        named[number] = shoots[number].model_copy(
            update={"name": name, "definition": definition, "call": decision.call}
        )
    return named


def graft(run: Run, shoots: Sequence[Shoot]) -> None:
    """An inner branch that got no name hands its children to its parent."""
    nodes: list[str] = []
    for shoot in shoots:
        parent = shoot.host if shoot.parent is None else nodes[shoot.parent]
        nodes.append(
            run.editor.add(parent, shoot.name, shoot.definition, "corpus", shoot.call) if shoot.name else parent
        )
        if shoot.type and shoot.name:
            run.editor.apply(Assign(node=nodes[-1], types=[shoot.type]), shoot.call)
        elif shoot.type:
            reason = f"its cluster could not be named: {shoot.definition}"
            run.editor.apply(SetAside(types=[shoot.type], reason=reason), shoot.call)
    run.relabel_types({key: run.tree[node].name for key, node in run.tree.homes().items()})


def surroundings(run: Run, host: str, *, is_child: bool = True) -> Json:
    """Where a new family grows and, directly under its host, which of the user's nodes stand beside it."""
    siblings = [run.tree[node].name for node in run.tree[host].children if is_child and run.tree[node].fixed]
    return {"path": run.tree.path_text(host), "named_siblings": siblings[:_SIBLINGS_SHOWN]}


def _children(shoots: Sequence[Shoot]) -> dict[int, list[int]]:
    children: dict[int, list[int]] = {number: [] for number in range(len(shoots))}
    for number, shoot in enumerate(shoots):
        if shoot.parent is not None:
            children[shoot.parent].append(number)
    return children


def _names(shoots: Sequence[Shoot], numbers: Sequence[int]) -> list[str]:
    return [name for number in numbers if (name := shoots[number].name)]


def _propose(run: Run, shoots: Sequence[Shoot], numbers: Sequence[int]) -> dict[int, Named]:
    children, rows = _children(shoots), run.rows_by_type()

    def types(number: int) -> list[str]:
        return [key] if (key := shoots[number].type) else [key for child in children[number] for key in types(child)]

    def mass(number: int) -> Vectors:
        return np.array([run.types[key].mentions for key in types(number)], np.float32) @ vectors_of_types(
            run, types(number)
        )

    groups = [[row for key in types(number) for row in rows[key]] for number in numbers]
    centres = unit(np.array([mass(number) for number in numbers]))
    if shoots[numbers[0]].type:
        names = run.namer.leaves(groups, centres)
        definitions = [run.types[types(number)[0]].definition for number in numbers]
    else:
        largest = [
            sorted(children[number], key=lambda child: -float(np.linalg.norm(mass(child)))) for number in numbers
        ]
        taken = [concept.name for concept in run.tree.nodes.values()] + _names(shoots, range(len(shoots)))
        below = [unit(np.array([mass(child) for child in family])) for family in largest]
        names = run.namer.parents(groups, centres, [_names(shoots, family) for family in largest], taken, below)
        definitions = [listed(run, _names(shoots, family)) for family in largest]
    return {
        number: Named.model_construct(name=name, definition=definition)
        for number, name, definition in zip(numbers, names, definitions, strict=True)
    }
