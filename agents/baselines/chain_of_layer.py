"""Chain-of-Layer: a closed list of entities for each domain, placed one level a turn."""

from collections.abc import Sequence
from functools import partial

from taxoloom.agents.baselines.drafter import drafts, heads, under_heads
from taxoloom.agents.context import Run
from taxoloom.agents.inducer.generator import Proposal, within
from taxoloom.llm.questions import Batch, Item, Role
from taxoloom.llm.replies import Answer, Name, Prose, Typed
from taxoloom.llm.requests import Json
from taxoloom.taxonomy.names import name_key
from taxoloom.vectors.shortlists import nearest

LEVELS = 5
_CANDIDATE_PARENTS = 10
_LATER = "later"


class Category(Typed):
    name: Name
    definition: Prose = ""


class Categories(Answer):
    categories: list[Category]


class Layered(Answer):
    parent: str


CATEGORIES_EXAMPLE = '{"id":1,"categories":[{"name":"...","definition":"..."}]}'
BRIDGER = Role("bridger", Categories, CATEGORIES_EXAMPLE, items_per_call=1, reply_tokens=lambda _: 600)
LAYERER = Role("layerer", Layered, '{"id":1,"parent":"n3"}', items_per_call=400, reply_tokens=lambda _: 12)


def collect_entities(run: Run) -> list[Proposal]:
    """The nodes of each drafter's corpus-and-domains taxonomy, without their places."""
    return _distinct(
        run,
        [
            _entity(head, name, node.definition if name == node.path[-1] else "", decision.call)
            for decision in drafts(run, sees_types=True)
            for head, node in under_heads(run, decision.answer)
            for name in node.path
        ],
    )


def add_middle_entities(run: Run, entities: Sequence[Proposal]) -> list[Proposal]:
    items = [
        Item(head, {**within(run, head), "entities": names})
        for head in heads(run)
        if (names := sorted(entity.name for entity in entities if entity.head == head))
    ]
    added = [
        _entity(head, category.name, category.definition, decision.call)
        for head, decision in run.decide(BRIDGER, [Batch(items)], dict).items()
        for category in (decision.answer.categories if decision.answer else [])
    ]
    return _distinct(run, [*entities, *added])


def place_layer(run: Run, entities: Sequence[Proposal], level: int) -> list[Proposal]:
    """Returns the entities that still wait, in the domains that are still growing."""
    tree = run.tree
    layers = {head: _layer(run, head, level) for head in heads(run)}

    def built(head: str, _: Sequence[int]) -> Json:
        paths = {node: tree.path_text(node) for node in layers[head]}
        return {**within(run, head), "parents": paths, "levels_left": LEVELS - level}

    batches = [
        Batch([Item(n, {"name": e.name}) for n, e in enumerate(entities) if e.head == head], partial(built, head))
        for head in layers
    ]
    decisions = run.decide(LAYERER, batches, dict, lambda n, a: a.parent in (_LATER, *layers[entities[n].head]))
    plausible = _plausible_parents(run, entities)
    waiting = []
    for number, entity in enumerate(entities):
        answer, call = decisions[number].answer, decisions[number].call
        parent = answer.parent if answer else _LATER
        if parent == entity.head or parent in plausible[number]:
            run.editor.add(parent, entity.name, entity.definition, "knowledge", call)
        else:
            waiting.append(entity)
    growing = {head for head in layers if _layer(run, head, level + 1)}
    return [entity for entity in waiting if entity.head in growing and level + 1 < LEVELS]


def _plausible_parents(run: Run, entities: Sequence[Proposal]) -> dict[int, set[str]]:
    """The nodes among each entity's best candidates. Vectors rank them, where the authors use a masked model."""
    plausible = {}
    for head in heads(run):
        if waiting := [number for number, entity in enumerate(entities) if entity.head == head]:
            nodes = list(run.tree.walk(head))[1:]
            vectors = run.embedder.embed([run.tree[node].name for node in nodes] + [entities[n].name for n in waiting])
            # One more, since each entity is its own nearest.
            near, _ = nearest(vectors[len(nodes) :], vectors, _CANDIDATE_PARENTS + 1)
            for number, rows in zip(waiting, near.tolist(), strict=True):
                plausible[number] = {nodes[row] for row in rows if row < len(nodes)}
    return plausible


def _layer(run: Run, head: str, level: int) -> list[str]:
    depth = len(run.tree.path(head)) + level
    return [node for node in run.tree.walk(head) if len(run.tree.path(node)) == depth]


def _entity(head: str, name: str, definition: str, call: int) -> Proposal:
    return Proposal(head=head, of_types=False, name=name, definition=definition, call=call)


def _distinct(run: Run, entities: Sequence[Proposal]) -> list[Proposal]:
    """Sorted by name, so that their order does not give the drafts' structure away."""
    distinct: dict[tuple[str, str], Proposal] = {}
    for entity in sorted(entities, key=lambda entity: not entity.definition):
        if name_key(entity.name) != name_key(run.tree[entity.head].name):
            distinct.setdefault((entity.head, name_key(entity.name)), entity)
    return [distinct[key] for key in sorted(distinct)]
