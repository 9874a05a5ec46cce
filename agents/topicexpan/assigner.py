"""The assigner: which nodes of the seed each text is known to lie under."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from taxoloom.agents.context import Run
from taxoloom.agents.intake.seeder import describe, given_nodes
from taxoloom.agents.topicexpan.inputs import FEWEST_DOCUMENTS, labelled_nodes, quote_key, require_enough
from taxoloom.corpus.document import Document
from taxoloom.runs.folder import replacing
from taxoloom.taxonomy.edits import Assign
from taxoloom.taxonomy.tree import ROOT, Taxonomy, name_for_rest
from taxoloom.vectors.seeding import UNASSIGNED, assign_by_theme
from taxoloom.vectors.themes import find_themes

Homes = list[list[str]]
"""For each distinct text. The first node is where it lies; all of them train the model."""


def assign(run: Run) -> None:
    if run.config.corpus.labels:
        source, homes = f"the column {run.config.corpus.labels!r}", _from_labels(run)
    elif sum(map(bool, homes := _from_earlier_run(run))) >= FEWEST_DOCUMENTS:
        source = "the seed's own run"
    else:
        source, homes = "the names and definitions in the seed", _from_names(run)
    require_enough(known := sum(map(bool, homes)), len(homes), source)
    run.progress.tell(f"Going by {source}, {known:,} of {len(homes):,} different texts lie in the seed.")
    sizes = Counter(f"{nodes[0]} {run.tree[nodes[0]].name}" for nodes in homes if nodes)
    run.note("assigner", {"source": source}, {"texts_by_node": sizes, "without_label": len(homes) - known})
    with replacing(workshop(run) / "labels.json") as partial:
        partial.write_text(json.dumps(homes), encoding="utf-8")


def assigned(run: Run) -> Homes:
    homes: Homes = json.loads((workshop(run) / "labels.json").read_text(encoding="utf-8"))
    return homes


def follow_own_labels(run: Run, call: int) -> None:
    """Equal texts go to one node, so a document whose own label says otherwise is taken out singly."""
    tree, documents = run.tree, run.folder.evidence.documents()
    nodes, claims = labelled_nodes(tree, documents), defaultdict[str, dict[int, str]](dict)
    for number, mention in enumerate(run.mentions):
        own = _deepest_first(tree, (nodes[tuple(label)] for label in documents[mention.document].labels))
        if own and not tree.is_within(tree.index.homes[mention.type], own[0]):
            claims[own[0]][number] = mention.type
    for node, mentions in claims.items():
        run.editor.apply(Assign(node=node, mentions=mentions), call)


def labelled_hosts(run: Run) -> set[str]:
    """The parents of new topics that hold labelled documents, which must stay where their labels say."""
    tree, documents = run.tree, run.folder.evidence.documents()
    homes = {tree.index.homes[mention.type] for mention in run.mentions if documents[mention.document].labels}
    return {tree.parent_of(node) for node in homes if not tree[node].given}


def workshop(run: Run) -> Path:
    """Where the method keeps its own files."""
    (folder := run.folder.path / "topicexpan").mkdir(exist_ok=True)
    return folder


def documents_by_text(run: Run) -> list[list[Document]]:
    """For each distinct text, the documents that it stands in."""
    documents = run.folder.evidence.documents()
    found: dict[str, list[Document]] = {text: [] for text in run.distinct_texts}
    for position, start, end in run.items:
        found[run.texts[position][start:end]].append(documents[position])
    return list(found.values())


def _from_labels(run: Run) -> Homes:
    groups = documents_by_text(run)
    nodes = labelled_nodes(run.tree, (one for group in groups for one in group))
    return [
        _deepest_first(run.tree, (nodes[tuple(label)] for one in group for label in one.labels)) for group in groups
    ]


def _from_earlier_run(run: Run) -> Homes:
    tree, earlier = run.tree, run.folder.fact("seed").get("assignments", {})
    found = ([node for node in earlier.get(quote_key(text), ()) if node in tree] for text in run.distinct_texts)

    def telling(node: str) -> str:
        """What lay among a parent's "other" is still in want of a topic."""
        rest = name_for_rest(tree[parent := tree.parent_of(node)].name, is_chinese=run.is_chinese)
        return parent if tree[node].name == rest else node

    return [_deepest_first(tree, map(telling, nodes)) for nodes in found]


def _from_names(run: Run) -> Homes:
    texts, nodes = run.distinct_texts, given_nodes(run)
    if not texts or not nodes:
        return [[] for _ in texts]
    vectors = run.embedder.embed(texts)
    homes: Sequence[int] = assign_by_theme(vectors, texts, find_themes(vectors), describe(run, nodes)).tolist()
    return [[] if home == UNASSIGNED else [nodes[home]] for home in homes]


def _deepest_first(tree: Taxonomy, nodes: Iterable[str]) -> list[str]:
    return sorted(dict.fromkeys(node for node in nodes if node != ROOT), key=lambda node: bool(tree[node].children))
