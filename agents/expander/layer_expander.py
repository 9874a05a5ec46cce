"""The layer-wise expander: top down, it adds missing siblings and intermediate nodes, and reassigns children."""

import numpy as np

from taxoloom.agents.context import Run
from taxoloom.agents.geometry import mass
from taxoloom.agents.intake.seeder import has_domains
from taxoloom.agents.wording import shortened
from taxoloom.llm.questions import Batch, Item, Role
from taxoloom.llm.replies import Answer, Name, Prose, Typed
from taxoloom.llm.requests import Json
from taxoloom.vectors.covering import parts
from taxoloom.vectors.embedder import unit

# From the fullest view of a family to the smallest: layer nodes, children of each, characters of a definition.
_VIEWS = ((40, 30, 160), (40, 15, 80), (40, 8, 80), (25, 5, 0), (15, 0, 0), (6, 0, 0))
_LARGEST_VIEW = 2500
_CLEAR_LEAD = 0.1


class NewNode(Typed):
    name: Name
    definition: Prose = ""
    parent: str
    children: list[str] = []


class Reassignment(Typed):
    node: str
    parent: str


class Expansion(Answer):
    add: list[NewNode] = []
    move: list[Reassignment] = []


ROLE = Role(
    "layer_expander",
    Expansion,
    example='{"id":1,"add":[{"name":"...","definition":"...","parent":"n2","children":["n7","n9"]}],'
    '"move":[{"node":"n8","parent":"n3"}]}',
    items_per_call=8,
    reply_tokens=lambda _: 220,
)


def families_at(run: Run, layer: int) -> list[str]:
    """The heads of a layer. The user's domains are never added to."""
    depth = layer + has_domains(run)
    if layer >= run.config.expander.layers:
        return []
    return [node for node in run.tree.walk() if run.tree[node].children and len(run.tree.path(node)) == depth]


def expand_layer(run: Run, layer: int) -> None:
    heads, room = families_at(run, layer), min(_LARGEST_VIEW, run.item_room(ROLE))
    counts = run.counts()
    items = [_item(run, head, room, counts) for head in heads]
    limit = run.config.expander.max_new_nodes
    batch = Batch(items, lambda _: {"max_new_nodes": limit})
    decisions = run.decide(ROLE, [batch], lambda: {head: _propose(run, head) for head in heads})
    for head, decision in decisions.items():
        if decision.answer:
            _apply(run, head, decision.answer.add[:limit], decision.answer.move, decision.call)


def _item(run: Run, head: str, room: float, counts: dict[str, int]) -> Item[str]:
    tree = run.tree

    def largest(node: str, most: int) -> list[str]:
        return sorted(tree[node].children, key=lambda child: -counts[child])[:most]

    def shown(node: str, characters: int) -> Json:
        definition = {"definition": shortened(tree[node].definition, characters)} if characters else {}
        return {
            "ref": node,
            "name": tree[node].name,
            **definition,
            **({"fixed": True} if tree[node].origin == "seed" or tree[node].pinned else {}),
        }

    for nodes, children, characters in _VIEWS:
        beside = [tree[node].name for node in largest(tree.parent_of(head), nodes) if node != head]
        layer = [
            shown(node, characters) | {"children": {child: tree[child].name for child in largest(node, children)}}
            for node in largest(head, nodes)
        ]
        place = {"under": [tree[node].name for node in tree.path(head)[:-1]], "beside": beside}
        item = Item(head, {"head": shown(head, 300), **(place if tree[head].parent else {}), "layer": layer})
        if item.tokens <= room:
            break
    return item


def _propose(run: Run, head: str) -> Expansion:
    """Vectors cannot invent a node, but they can see a child that lies clearly nearer to another parent."""
    tree = run.tree
    masses = {
        node: found for node in tree[head].children if tree[node].children and (found := mass(run, node)) is not None
    }
    moves = []
    for parent in masses:
        staying = len(tree[parent].children)
        for child in tree[parent].children:
            # Nothing renames the parent afterwards, so a child that it is named after stays.
            named_after = any(term in tree[parent].name for term in parts(tree[child].name, run.language))
            if staying > 2 and not named_after and (own := mass(run, child)) is not None:
                # A child is compared with its parent's other children, not with itself.
                others = np.array([found - own if node == parent else found for node, found in masses.items()])
                fits = dict(zip(masses, unit(others) @ unit(own), strict=True))
                if fits[best := max(fits, key=fits.__getitem__)] > fits[parent] + _CLEAR_LEAD:
                    moves.append(Reassignment(node=child, parent=best))
                    staying -= 1
    return Expansion(move=moves)


def _apply(run: Run, head: str, additions: list[NewNode], moves: list[Reassignment], call: int) -> None:
    tree = run.tree

    def in_family(node: str) -> bool:
        return node in tree and tree.is_within(node, head)

    for move in moves:
        if in_family(move.node) and in_family(move.parent) and tree[move.node].parent != move.parent:
            run.editor.move(move.node, move.parent, call)
    for new in additions:
        if not in_family(new.parent) or tree.child_named(new.parent, new.name):
            continue
        if tree[new.parent].is_pinned_leaf or tree.is_retired(new.name):
            continue
        children = [
            node for node in dict.fromkeys(new.children) if in_family(node) and not tree.is_within(new.parent, node)
        ]
        movable = [node for node in children if not tree.is_anchored(node) and not tree.leaves_a_pin(node, new.parent)]
        # A parent for all of a node's children, or only for the user's own nodes, would add nothing.
        if children and (not movable or set(children) == set(tree[new.parent].children)):
            continue
        added = run.editor.add(new.parent, new.name, new.definition, "knowledge", call)
        for child in movable:
            run.editor.move(child, added, call)
