"""The phrase generator: asks the trained model about a virtual child under each inner node."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel

from taxoloom.agents.context import Run
from taxoloom.agents.topicexpan.assigner import workshop
from taxoloom.agents.topicexpan.material import Material
from taxoloom.agents.topicexpan.trainer import train_model
from taxoloom.corpus.phrases import Phrase
from taxoloom.runs.folder import replacing
from taxoloom.vectors.embedder import Labels, Vectors
from taxoloom.vectors.themes import find_themes
from taxoloom.vectors.topicexpan.inventory import NONE
from taxoloom.vectors.topicexpan.routing import Grouped, Hosts, confidences, kinship, route


class Generated(BaseModel):
    """What passed both filters. The lists run in parallel."""

    rows: list[int] = []
    hosts: list[int] = []
    themes: list[int] = []
    phrases: list[Phrase] = []


def train_and_generate(run: Run) -> None:
    material, generated = Material(run), Generated()
    if material.is_open.any():
        from taxoloom.vectors.topicexpan.training import torch_for

        train_model(material)
        with torch_for(run.config.topicexpan):
            generated = _generate(material)
    else:
        run.progress.tell(
            "Every document already lies in a leaf, so no topic is missing. "
            "Add documents without labels, or give some only their parent's."
        )
    with replacing(_file(run)) as partial:
        partial.write_text(generated.model_dump_json(), encoding="utf-8")


def generated_in(run: Run) -> Generated:
    return Generated.model_validate_json(_file(run).read_bytes())


def _file(run: Run) -> Path:
    return workshop(run) / "phrases.json"


def _generate(material: Material) -> Generated:
    run, network, count = material.run, material.network, len(material.nodes)
    hosts, is_open = material.hosts, material.is_open[material.read]
    rows = material.read[is_open]
    scores = network.scores(count + hosts, np.arange(len(material.read)))
    themes = find_themes(material.vectors[rows], run.config.shape.granularity)
    # A document that is labelled with an inner node stays at or below it.
    is_allowed = material.lies_within(hosts)[hosts].T[np.searchsorted(hosts, material.homes[rows])]
    routes = route(scores, is_open, _kinship(material, rows, themes), is_allowed, themes)
    is_confident = confidences(scores, is_open, routes) >= run.config.topicexpan.confidence
    # Where a label names the parent itself, the score has nothing to add.
    is_confident |= (material.homes[rows] == hosts[routes]) & (routes > 0)
    phrases = np.full(len(rows), NONE)
    phrases[is_confident] = network.generate(count + hosts[routes[is_confident]], np.flatnonzero(is_open)[is_confident])
    kept = phrases != NONE
    run.note(
        "phrase_generator",
        {"virtual_topics": len(hosts), "texts": len(rows)},
        {"confident": int(is_confident.sum()), "in_the_corpus": int(kept.sum())},
    )
    return Generated(
        rows=rows[kept].tolist(),
        hosts=hosts[routes[kept]].tolist(),
        themes=themes[kept].tolist(),
        phrases=[material.inventory.phrases[phrase] for phrase in phrases[kept]],
    )


def _kinship(material: Material, rows: Labels, themes: Labels) -> Vectors:
    def grouped(rows: Labels, groups: Labels) -> Grouped:
        return Grouped([material.run.distinct_texts[row] for row in rows], material.vectors[rows], groups)

    hosts, labelled = material.hosts, material.read[material.homes[material.read] > 0]
    names = material.run.embedder.embed([material.names[host] for host in hosts])
    has_leaves = np.isin(hosts, np.delete(material.parents, hosts))
    known = grouped(labelled, material.homes[labelled])
    return kinship(grouped(rows, themes), known, Hosts(names, material.lies_within(hosts), has_leaves))
