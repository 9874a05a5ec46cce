"""The shaper: no empty leaves, no only children, and no more levels than the user asked for."""

from taxoloom.agents.context import Run
from taxoloom.agents.wording import define_by_children, rest_of
from taxoloom.taxonomy.edits import Assign, Remove, Rename
from taxoloom.taxonomy.tree import ROOT


def shape(run: Run) -> None:
    call = run.note("shaper", run.config.shape.model_dump(), "the tree is brought into this shape")
    _prune(run, call)
    if not run.finds_events:
        _move_documents_to_leaves(run, call)
    if run.config.shape.depth:
        _flatten(run, run.config.shape.depth, call)
    while _dissolve_small_families(run, call):
        pass
    if not run.finds_events:
        _move_documents_to_leaves(run, call)
    if run.is_local:
        _redefine_parents(run, call)


def _bottom_up(run: Run) -> list[str]:
    return list(run.tree.walk())[::-1]


def _prune(run: Run, call: int) -> None:
    """A node from the corpus whose mentions have all moved on has no reason to stay."""
    counts, from_corpus = run.counts(), ("corpus", "frequent", *["topic"] * run.is_local)
    for node in _bottom_up(run):
        if run.tree[node].origin in from_corpus and not counts[node] and not run.tree[node].children:
            run.editor.attempt(Remove(node=node), call)


def _move_documents_to_leaves(run: Run, call: int) -> None:
    for node in _bottom_up(run):
        concept = run.tree[node]
        if concept.children and concept.holds_mentions:
            leaf = run.editor.add(node, rest_of(run, concept.name), concept.definition, "corpus", call)
            run.editor.apply(Assign(node=leaf, types=concept.members, mentions=concept.claimed), call)


def _flatten(run: Run, depth: int, call: int) -> None:
    tree = run.tree

    def too_deep() -> str | None:
        """The seed and what is pinned keep their places, however deep."""
        inner = (node for node in tree.walk() if len(tree.path(node)) >= depth)
        return next((child for node in inner for child in tree[node].children if not tree.is_anchored(child)), None)

    while node := too_deep():
        if not tree.is_anchored(parent := tree.parent_of(node)):
            _dissolve(run, parent, call)
        if node in tree and tree[node].parent == parent:
            run.editor.apply(Remove(node=node), call)


def _dissolve_small_families(run: Run, call: int) -> bool:
    tree, edits_before = run.tree, len(run.editor.log)
    for node in _bottom_up(run):
        if node not in tree or not 0 < len(tree[node].children) < run.config.shape.min_children:
            continue
        first = tree[node].children[0]
        if tree[first].origin == "frequent" and tree[node].members:
            # Beside the leaf that it came from, a lone frequent type would only repeat it.
            run.editor.attempt(Remove(node=first), call)
        elif not tree.is_anchored(node):
            _dissolve(run, node, call)
        # The user's node stays, so its only child goes, unless that is the user's term or the root's last leaf.
        elif (
            len(tree[node].children) == 1
            and (tree[first].children or node != ROOT)
            and tree[first].origin != "ontology"
        ):
            run.editor.attempt(Remove(node=first), call)
    return len(run.editor.log) > edits_before


def _dissolve(run: Run, node: str, call: int) -> None:
    """Its children move up. It stays beside them if it has mentions of its own."""
    tree = run.tree
    for child in list(tree[node].children) if tree[node].holds_mentions else []:
        run.editor.move(child, tree.parent_of(node), call)
    if not tree[node].holds_mentions:
        run.editor.apply(Remove(node=node), call)


def _redefine_parents(run: Run, call: int) -> None:
    """A local parent is defined by its children, which may have changed since it was made."""
    counts = run.counts()
    for node in _bottom_up(run):
        concept = run.tree[node]
        if concept.children and concept.origin == "corpus" and not concept.members and not concept.pinned:
            definition = define_by_children(run, concept.children, counts)
            if definition != concept.definition:
                run.editor.apply(Rename(node=node, name=concept.name, definition=definition), call)
