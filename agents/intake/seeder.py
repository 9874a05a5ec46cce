"""Puts the user's seed, or domains, into the tree, and says in words what each of its nodes stands for."""

from collections.abc import Iterable

import numpy as np

from taxoloom.agents.context import Run
from taxoloom.agents.wording import shortened
from taxoloom.taxonomy.nested import Node
from taxoloom.taxonomy.tree import ROOT
from taxoloom.vectors.embedder import Vectors, unit
from taxoloom.vectors.seeding import Descriptors


def plant(run: Run) -> None:
    if domains := run.config.domains:
        call = run.note("seeder", {"domains": [domain.name for domain in domains]}, "the config gives the top level")
        for domain in domains:
            run.editor.add(ROOT, domain.name, domain.description, "user", call)
    if stored := run.folder.fact("seed"):
        seed = Node.model_validate(stored)
        call = run.note("seeder", {"nodes": sum(1 for _ in seed.walk()) - 1}, "the seed gives these nodes")
        run.editor.plant(seed, call)


def has_domains(run: Run) -> bool:
    """Whether the top level is the user's, given or approved. It is then never added to."""
    return bool(run.config.domains) or (not run.config.seed and run.folder.history.was_edited_at("domains"))


def given_nodes(run: Run) -> list[str]:
    return [node for node in run.tree.walk() if node != ROOT and run.tree[node].given]


def describe(run: Run, nodes: list[str]) -> Descriptors:
    """The paper's "parent – child" and lone parent, leaning to the node's own name; and definitions and examples."""
    tree, examples = run.tree, {domain.name: domain.examples for domain in run.config.domains}

    def embed(texts: Iterable[str]) -> Vectors:
        return run.embedder.embed([text.replace("_", " ") for text in texts])

    pairs = embed(" – ".join(tree[above].name for above in tree.path(node)[-2:]) for node in nodes)
    named = unit(pairs + 0.5 * embed(tree[node].name for node in nodes))
    further: list[tuple[int, str]] = []
    for row, concept in enumerate(tree[node] for node in nodes):
        further += [(row, f"{concept.name}: {shortened(concept.definition, 300)}")] if concept.definition else []
        further += [(row, example) for example in examples.get(concept.name, [])]
    rows = {node: row for row, node in enumerate(nodes)}
    hosts = [rows[node] if tree[node].children else rows.get(tree.parent_of(node), rows[node]) for node in nodes]
    owners = [*rows.values(), *(row for row, _ in further)]
    vectors = np.concatenate([named, embed(text for _, text in further)])
    is_leaf, names = np.array([not tree[node].children for node in nodes]), [tree[node].name for node in nodes]
    return Descriptors(vectors, np.array(owners), np.array(hosts), is_leaf, names)
