"""The discoverer: clusters the generated phrases into new topics, and gives every text its place."""

import numpy as np

from taxoloom.agents.context import Run
from taxoloom.agents.item_types import Label, save_item_types
from taxoloom.agents.topicexpan.assigner import follow_own_labels, workshop
from taxoloom.agents.topicexpan.material import Material
from taxoloom.agents.topicexpan.phrase_generator import generated_in
from taxoloom.agents.topicexpan.selector import select_topics
from taxoloom.taxonomy.edits import Add, Assign
from taxoloom.vectors.embedder import Labels
from taxoloom.vectors.topicexpan.clusters import followers
from taxoloom.vectors.topicexpan.inventory import NONE

UNPLACED = "it has no label, and is like no topic of the seed and no new one"


def discover(run: Run) -> None:
    for file in workshop(run).glob("tokens-*"):
        file.unlink()
    material = Material(run)
    found, repeats, loose = select_topics(material, generated_in(run))
    shown = [
        {"under": material.names[topic.host], "texts": len(topic.rows), "name": topic.terms[0].text} for topic in found
    ]
    call = run.note(
        "discoverer",
        {"clusters": len(found) + len(repeats) + loose},
        {"too_loose": loose, "repeats": [material.names[node] for node, _ in repeats], "topics": shown},
    )

    # New topics are numbered on from the seed's nodes.
    count = len(material.nodes)
    homes = material.homes.copy()
    for node, rows in repeats:
        # A leaf with too few documents to draw more takes its cluster whole. The others draw theirs one by one.
        if material.lacks_documents(node):
            homes[rows[material.lies_within(homes[rows])[node]]] = node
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
    follow_own_labels(run, call)
    run.relabel_types({key: run.tree[node].name for key, node in run.tree.homes().items()})
    run.progress.tell(f"Found {len(found):,} new topics. {len(repeats):,} more clusters repeated a topic of the seed.")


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
