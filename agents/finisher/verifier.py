"""The verifier: matches nodes from world knowledge, topics and ontologies against the mentions."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from taxoloom.agents.context import Run
from taxoloom.agents.finisher.wordings import find_wordings
from taxoloom.agents.geometry import described, vectors_of_types
from taxoloom.agents.wording import shortened
from taxoloom.corpus.quotes import folded
from taxoloom.llm.questions import Batch, Item, Role
from taxoloom.llm.replies import Answer
from taxoloom.taxonomy.edits import Assign
from taxoloom.taxonomy.names import name_key
from taxoloom.vectors.shortlists import nearest

_OPTIONS = 10
_STEM = 6


class Instances(Answer):
    options: list[int]


ROLE = Role("verifier", Instances, '{"id":1,"options":[2,3]}', items_per_call=30, reply_tokens=lambda _: 16)


def verify(run: Run) -> None:
    # That a document uses a word says little about its main point, so a model's names are trusted over it.
    if run.finds_events or run.is_local:
        match_wording(run, _unsupported(run))
    _match_types(run, _unsupported(run))


def _unsupported(run: Run) -> list[str]:
    counts = run.counts()
    outside = ("knowledge", "topic", "ontology")
    empty = ((node, run.tree[node]) for node in run.tree.walk() if not counts[node])
    return [node for node, c in empty if c.origin in outside or (c.origin == "user" and c.is_pinned_leaf)]


def match_wording(run: Run, nodes: Sequence[str], first: int = 0) -> None:
    """Where the text has a node's very name, the mentions on those words belong to that node.

    Mentions before the `first` stay where they are.
    """
    if not nodes:
        return
    corpus = folded("\n\0".join(run.texts))
    offsets = [0, *accumulate(len(text) + 2 for text in run.texts)]
    starts = [offsets[mention.document] + mention.start for mention in run.mentions]
    ends = list(accumulate((offsets[mention.document] + mention.end for mention in run.mentions), max))
    taken: set[int] = set()
    tree = run.tree
    wordings = find_wordings(corpus, [folded(tree[node].name) for node in nodes if len(tree[node].name) > 1])
    for node in sorted(nodes, key=lambda node: -len(tree[node].name)):
        name = tree[node].name
        found = {
            number: run.mentions[number].type
            for start, end in wordings.get(folded(name), ())
            for number in range(max(first, bisect_right(ends, start)), bisect_left(starts, end))
            if number not in taken and tree.may_take(node, run.mentions[number].type, number)
        }
        if found:
            taken.update(found)
            call = run.note(ROLE.name, {"name": name}, {"mentions_on_this_wording": len(found)})
            run.editor.apply(Assign(node=node, mentions=found), call)


def _match_types(run: Run, nodes: Sequence[str]) -> None:
    tree, homes = run.tree, run.tree.homes()
    # A node keeps the type that it is named after, and its only one.
    movable = [key for key, at in sorted(homes.items()) if len(tree[at].members) > 1 and key != name_key(tree[at].name)]
    if not nodes or not movable:
        return
    meanings = run.embedder.embed([described(run, tree[node].name, tree[node].definition) for node in nodes])
    near, _ = nearest(meanings, vectors_of_types(run, movable), _OPTIONS)
    offered = {node: dict(enumerate((movable[row] for row in rows), 1)) for node, rows in zip(nodes, near, strict=True)}

    def item(node: str) -> Item[str]:
        options = {
            n: [run.types[key].label, *run.types[key].samples[:1], tree[homes[key]].name]
            for n, key in offered[node].items()
        }
        return Item(
            node, {"name": tree[node].name, "definition": shortened(tree[node].definition, 160), "options": options}
        )

    def propose() -> dict[str, Instances]:
        """Locally, a type must share the node's words: "excommunicate" supports "excommunication"."""
        stems = {node: {word[:_STEM] for word in name_key(tree[node].name).split()} for node in nodes}
        return {
            node: Instances(options=[n for n, key in keys.items() if key[:_STEM] in stems[node]])
            for node, keys in offered.items()
        }

    taken: set[str] = set()
    for node, decision in run.decide(ROLE, [Batch([item(node) for node in nodes])], propose).items():
        numbers = decision.answer.options if decision.answer else []
        chosen = {offered[node][n] for n in numbers if n in offered[node]} - taken
        if types := sorted(key for key in chosen if tree.may_take(node, key)):
            taken.update(types)
            run.editor.apply(Assign(node=node, types=types), decision.call)
