"""Which clusters of phrases are new topics, and what they are called."""

import math
from typing import NamedTuple

import numpy as np

from taxoloom.agents.item_types import central_first
from taxoloom.agents.topicexpan.material import Material
from taxoloom.agents.topicexpan.phrase_generator import Generated
from taxoloom.corpus.phrases import Phrase
from taxoloom.corpus.quotes import folded, occurrences
from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.tree import name_for_rest
from taxoloom.vectors.embedder import Labels, Vectors, unit
from taxoloom.vectors.neighbours import sums
from taxoloom.vectors.topicexpan.clusters import are_coherent, cluster_phrases, joined, repeated_leaves
from taxoloom.vectors.topicexpan.inventory import NONE, as_phrase
from taxoloom.vectors.topicexpan.terms import ranked_terms

_FEWEST = 4
_LEADING = 2


class Topic(NamedTuple):
    host: int
    rows: Labels
    terms: list[Phrase]


class Selection(NamedTuple):
    topics: list[Topic]
    """The largest first."""
    repeats: list[tuple[int, Labels]]
    """A node of the seed, and the texts of the cluster that repeats it."""
    too_loose: int


def select_topics(material: Material, generated: Generated) -> Selection:
    run, settings, vectors = material.run, material.run.config.topicexpan, material.vectors
    rows, wordings = np.array(generated.rows, dtype=np.int64), [phrase.text for phrase in generated.phrases]
    meanings = run.embedder.embed(wordings)
    fewest = settings.min_documents or max(_FEWEST, round(math.sqrt(len(rows)) / 4))
    hosts, themes = np.array(generated.hosts), np.array(generated.themes)
    if not (
        clusters := cluster_phrases(vectors[rows], meanings, hosts, themes, count=settings.clusters, fewest=fewest)
    ):
        return Selection([], [], 0)
    labelled = material.read[~material.is_open[material.read]]
    if not settings.clusters:
        clusters = joined(clusters, vectors[rows], vectors[labelled], material.homes[labelled])
    clusters.sort(key=lambda cluster: -len(cluster.rows))
    members = vectors[rows[np.concatenate([cluster.rows for cluster in clusters])]]
    numbers = np.repeat(range(len(clusters)), [len(cluster.rows) for cluster in clusters])
    beside_leaves = members, numbers, vectors[labelled], material.homes[labelled]
    repeated, is_coherent = repeated_leaves(*beside_leaves), are_coherent(*beside_leaves)
    repeats = [(int(leaf), rows[own]) for leaf, (_, own) in zip(repeated, clusters, strict=True) if leaf != NONE]

    centres = unit(sums(members, numbers))
    meaning_of = dict(zip(wordings, meanings, strict=True))
    given = [as_phrase(name, run.language) for name in material.names]
    topics: list[Topic] = []
    kept = np.flatnonzero((repeated == NONE) & is_coherent)
    leading = _key_phrases(material, [rows[clusters[number].rows] for number in kept], centres[kept])
    for number, first in zip(kept, leading, strict=True):
        host, own = clusters[number]
        ranked = ranked_terms([generated.phrases[row] for row in own], meaning_of, centres[number], centres)
        terms = first + [term for term in ranked if not first or {*term.stems} != {*first[0].stems}]
        siblings = np.flatnonzero(material.parents == host).tolist()
        # "Food (other)" has only its parent's words, and would pass for any kind of food.
        rest = name_for_rest(material.names[host], is_chinese=run.is_chinese)
        bare = [node for node in siblings if material.lacks_documents(node) and material.names[node] != rest]
        namesake = next((node for node in bare if _is_named(given[node], terms)), None)
        taken = [given[node] for node in (host, *siblings)] + [each.terms[0] for each in topics if each.host == host]
        # Where a namesake has documents, they have already shown that this cluster is something else.
        if namesake is not None:
            repeats.append((namesake, rows[own]))
        elif name := next((term for term in terms if _is_new(term, taken)), None):
            topics.append(Topic(host, rows[own], [name, *(term for term in terms if term != name)]))
        else:
            repeats.append((host, rows[own]))
    return Selection(topics, repeats, len(clusters) - len(topics) - len(repeats))


def _key_phrases(material: Material, groups: list[Labels], centres: Vectors) -> list[list[Phrase]]:
    """Each group's central phrase among all that its texts use, if the corpus has it word for word.

    The model writes one short phrase for a text, often "luggage" where the texts also say "lost luggage".
    """
    run = material.run
    if not groups:
        return []
    names = run.namer.leaves([central_first(material.vectors, rows.tolist()) for rows in groups], centres)
    corpus = folded("\n\0".join(material.texts))
    return [[as_phrase(name, run.language)] if any(occurrences(corpus, folded(name))) else [] for name in names]


def _is_named(name: Phrase, terms: list[Phrase]) -> bool:
    return any({*name.stems} <= {*term.stems} for term in terms[:_LEADING])


def _is_new(term: Phrase, taken: list[Phrase]) -> bool:
    return not any({*term.stems} <= {*name.stems} or name_key(term.text) == name_key(name.text) for name in taken)
