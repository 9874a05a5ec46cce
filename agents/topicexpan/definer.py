"""The cluster namer's part: with a model, each new topic gets a definition, and a name that may improve on its term."""

from collections.abc import Sequence

from taxoloom.agents.context import Run
from taxoloom.agents.taxoscale.cluster_namer import ROLE
from taxoloom.llm.questions import Batch, Item
from taxoloom.llm.requests import Json
from taxoloom.taxonomy.edits import Merge, Rename

_SIBLINGS_SHOWN = 30


def define_topics(run: Run) -> None:
    """A topic that gets no answer keeps its central phrase."""
    tree = run.tree
    topics = [node for node in tree.walk() if not tree[node].fixed]

    def item(node: str) -> Item[str]:
        samples = run.types[tree[node].members[0]].samples
        return Item(node, {"family": tree.parent_of(node), "terms": tree[node].terms, "samples": samples})

    def setting(asked: Sequence[str]) -> Json:
        return {"families": {parent: _surroundings(run, parent) for parent in map(tree.parent_of, asked)}}

    decisions = run.decide(ROLE, [Batch([item(node) for node in topics], setting)], dict)
    named = {node: (decision.answer, decision.call) for node, decision in decisions.items() if decision.answer}
    for node, (answer, call) in named.items():
        namesake = tree.child_named(tree.parent_of(node), answer.name)
        if namesake in (None, node):
            run.editor.attempt(Rename(node=node, name=answer.name, definition=answer.definition), call)
        elif namesake:
            run.editor.attempt(Merge(node=node, into=namesake), call)
    run.relabel_types({key: tree[node].name for key, node in tree.homes().items()})


def _surroundings(run: Run, parent: str) -> Json:
    tree = run.tree
    siblings = [tree[node].name for node in tree[parent].children if tree[node].fixed]
    path = " > ".join(tree[node].name for node in tree.path(parent) or [parent])
    return {"path": path, "named_siblings": siblings[:_SIBLINGS_SHOWN]}
