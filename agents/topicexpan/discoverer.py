"""The discoverer: clusters the generated phrases into new topics, and gives every text its place."""

import math
from typing import NamedTuple

import numpy as np

from taxoloom.agents.context import Run
from taxoloom.agents.item_types import Label, save_item_types
from taxoloom.agents.topicexpan.assigner import workshop
from taxoloom.agents.topicexpan.material import Material
from taxoloom.agents.topicexpan.phrase_generator import Generated, generated_in
from taxoloom.corpus.phrases import Phrase
from taxoloom.taxonomy.edits import Add, Assign
from taxoloom.taxonomy.names import name_key
from taxoloom.vectors.embedder import Labels, unit
from taxoloom.vectors.neighbours import sums
from taxoloom.vectors.topicexpan.clusters import Cluster, cluster_phrases, followers, repeated_leaves
from taxoloom.vectors.topicexpan.inventory import NONE, as_phrase
from taxoloom.vectors.topicexpan.terms import ranked_terms

UNPLACED = "it has no label, and is like no topic of the seed and no new one"


class _Topic(NamedTuple):
    host: int
    rows: Labels
    terms: list[Phrase]


def discover(run: Run) -> None:
    for file in workshop(run).glob("tokens-*"):
        file.unlink()
    material, generated = Material(run), generated_in(run)
    clusters = _clusters(material, generated)
    found, repeats = _without_repeats(material, generated, clusters)
    shown = [
        {"under": material.names[topic.host], "texts": len(topic.rows), "name": topic.terms[0].text} for topic in found
    ]
    call = run.note("discoverer", {"clusters": len(clusters)}, {"repeats": repeats, "topics": shown})

    # New topics are numbered on from the seed's nodes.
    count = len(material.nodes)
    homes = material.homes.copy()
    for number, topic in enumerate(found, start=count):
        homes[topic.rows] = number
    _place_strays(material, homes, np.array([*range(count), *(topic.host for topic in found)]))
    labels = [Label(f"topic {home}", call) if home else Label("", call, UNPLACED) for home in homes.tolist()]
    save_item_types(run, labels, material.vectors, by_name=False)
    nodes = list(material.nodes)
    for number, topic in enumerate(found, start=count):
        nodes.append(run.editor.free_id())
        terms, definition = [term.text for term in topic.terms], run.types[f"topic {number}"].definition
        run.editor.apply(
            Add(node=nodes[-1], parent=nodes[topic.host], name=terms[0], definition=definition, terms=terms), call
        )
    for home in np.unique(homes[homes > 0]).tolist():
        run.editor.apply(Assign(node=nodes[home], types=[f"topic {home}"]), call)
    run.relabel_types({key: run.tree[node].name for key, node in run.tree.homes().items()})
    run.progress.tell(f"Found {len(found):,} new topics. {len(repeats):,} more clusters repeated a topic of the seed.")


def _clusters(material: Material, generated: Generated) -> list[Cluster]:
    if not generated.rows:
        return []
    run, settings = material.run, material.run.config.topicexpan
    return cluster_phrases(
        material.vectors[generated.rows],
        run.embedder.embed([phrase.text for phrase in generated.phrases]),
        np.array(generated.hosts),
        np.array(generated.themes),
        count=settings.clusters,
        fewest=settings.min_documents or max(4, round(math.sqrt(len(generated.rows)) / 4)),
    )


def _without_repeats(
    material: Material, generated: Generated, clusters: list[Cluster]
) -> tuple[list[_Topic], list[str]]:
    """The new topics, largest first; and for each other cluster, the name of the node that it repeats."""
    if not clusters:
        return [], []
    run, vectors, rows = material.run, material.vectors, np.array(generated.rows)
    clusters = sorted(clusters, key=lambda cluster: -len(cluster.rows))
    members = vectors[rows[np.concatenate([cluster.rows for cluster in clusters])]]
    numbers = np.repeat(range(len(clusters)), [len(cluster.rows) for cluster in clusters])
    labelled = material.read[~material.is_open[material.read]]
    repeated = repeated_leaves(members, numbers, vectors[labelled], material.homes[labelled])
    repeats = [material.names[leaf] for leaf in repeated if leaf != NONE]

    texts = sorted({phrase.text for phrase in generated.phrases})
    meanings = dict(zip(texts, run.embedder.embed(texts), strict=True))
    centres, hosts = unit(sums(members, numbers)), np.array([cluster.host for cluster in clusters])
    given = [as_phrase(name, run.language) for name in material.names]
    found: list[_Topic] = []
    for number in np.flatnonzero(repeated == NONE):
        host, own = clusters[number]
        terms = ranked_terms([generated.phrases[row] for row in own], meanings, centres[number], centres[hosts == host])
        siblings = {_sense(given[node]): node for node in np.flatnonzero(material.parents == host).tolist()}
        if (namesake := siblings.get(_sense(terms[0]))) is not None:
            repeats.append(material.names[namesake])
            material.homes[rows[own]] = namesake
            continue
        taken = [given[host], *(given[node] for node in siblings.values())]
        taken += [topic.terms[0] for topic in found if topic.host == host]
        senses, keys = set(map(_sense, taken)), {name_key(name.text) for name in taken}
        if terms := [term for term in terms if _sense(term) not in senses and name_key(term.text) not in keys]:
            found.append(_Topic(host, rows[own], terms))
    return found, repeats


def _sense(phrase: Phrase) -> frozenset[str]:
    return frozenset(phrase.stems)


def _place_strays(material: Material, homes: Labels, anchors: Labels) -> None:
    """Texts that still have no leaf join one that their label allows. A new topic's anchor is its host."""
    is_stray = np.isin(homes, material.parents)
    members, strays = np.flatnonzero(~is_stray), np.flatnonzero(is_stray)
    if not len(members):
        return
    inner = material.hosts
    holds = material.lies_within(inner)[anchors].T
    is_allowed = holds[np.searchsorted(inner, homes[strays])]
    joined = followers(material.vectors[strays], is_allowed, material.vectors[members], homes[members])
    homes[strays[joined != NONE]] = joined[joined != NONE]
