"""The cluster namer's part: with a model, each new topic gets a definition, and a name that may improve on its term."""

from collections.abc import Sequence

from taxoloom.agents.context import Run
from taxoloom.agents.taxoscale.cluster_namer import ROLE, surroundings
from taxoloom.llm.questions import Batch, Item
from taxoloom.llm.requests import Json
from taxoloom.taxonomy.edits import Merge, Rename


def define_topics(run: Run) -> None:
    """A topic that gets no answer keeps its central phrase."""
    tree = run.tree
    topics = [node for node in tree.walk() if not tree[node].fixed]

    def item(node: str) -> Item[str]:
        samples = run.types[tree[node].members[0]].samples
        return Item(node, {"family": tree.parent_of(node), "terms": tree[node].terms, "samples": samples})

    def setting(asked: Sequence[str]) -> Json:
        return {"families": {parent: surroundings(run, parent) for parent in map(tree.parent_of, asked)}}

    decisions = run.decide(ROLE, [Batch([item(node) for node in topics], setting)], dict)
    named = {node: (decision.answer, decision.call) for node, decision in decisions.items() if decision.answer}
    while named:
        # A name that a sibling is about to give up is no clash, so that sibling goes first.
        holders = {node: tree.child_named(tree.parent_of(node), answer.name) for node, (answer, _) in named.items()}
        ready = [node for node, holder in holders.items() if holder == node or holder not in named]
        for node in ready or list(named):
            answer, call = named.pop(node)
            # Siblings that would swap names keep theirs.
            name = answer.name if ready else tree[node].name
            if (namesake := tree.child_named(tree.parent_of(node), name) or node) == node:
                run.editor.attempt(Rename(node=node, name=name, definition=answer.definition), call)
            elif not tree[namesake].children:
                run.editor.attempt(Merge(node=node, into=namesake), call)
    run.relabel_types({key: tree[node].name for key, node in tree.homes().items()})
