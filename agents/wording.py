"""Names and definitions without a model: words and passages taken from the corpus."""

from collections.abc import Sequence

import numpy as np

from taxoloom.agents.context import Run
from taxoloom.agents.geometry import vectors_of_nodes, vectors_of_types
from taxoloom.taxonomy.names import name_key, tidy
from taxoloom.taxonomy.tree import name_for_rest
from taxoloom.vectors.embedder import Vectors, unit
from taxoloom.vectors.event_names import kinds_of_event
from taxoloom.vectors.vocabulary import happenings_for

_WORDS_IN_NAME = 3
_LISTED = 8
# A word with fewer mentions than this, and than this share of the commonest word's, is left out of a leaf's name.
_ATTESTED, _ATTESTED_SHARE = 5, 0.2


def shortened(text: str, limit: int) -> str:
    text = tidy(text[: 2 * limit])
    return text if len(text) <= limit else f"{text[:limit].rstrip()}…"


def listed(run: Run, words: Sequence[str]) -> str:
    return ("、" if run.is_chinese else ", ").join(words[:_LISTED]) + "…" * (len(words) > _LISTED)


def quoted(run: Run, passages: Sequence[str]) -> str:
    if run.is_chinese:
        # A passage that was cut to length can begin at a comma.
        return "".join(f"「{text.lstrip('，、；：')}」" for text in passages)
    return "; ".join(f"“{text}”" for text in passages)


def rest_of(run: Run, name: str) -> str:
    return name_for_rest(name, is_chinese=run.is_chinese)


def by_frequency(run: Run, keys: Sequence[str]) -> list[str]:
    return sorted(keys, key=lambda key: (-run.types[key].mentions, key))


def word_types(run: Run, keys: Sequence[str]) -> tuple[str, str]:
    """A leaf of event types is named by its commonest words, and defined by all of them and a passage."""
    ranked = [run.types[key] for key in by_frequency(run, keys)]
    labels = [raw.label for raw in ranked]
    colon = "：" if run.is_chinese else ": "
    enough = min(_ATTESTED, _ATTESTED_SHARE * ranked[0].mentions)
    name = listed(run, [raw.label for raw in ranked[:_WORDS_IN_NAME] if raw.mentions >= enough])
    return name, f"{listed(run, labels)}{colon}{quoted(run, ranked[0].samples[:1])}"


def define_by_children(run: Run, children: Sequence[str], counts: dict[str, int]) -> str:
    names = [run.tree[child].name for child in sorted(children, key=lambda child: -counts[child])]
    return ("；" if run.is_chinese else "; ").join(names[:_LISTED]) + "…" * (len(names) > _LISTED)


def name_parents(run: Run, families: Sequence[Sequence[str]]) -> list[str]:
    """A name that no node has yet for each group of nodes."""
    counts = run.counts()
    families = [sorted(family, key=lambda node: -counts[node]) for family in families]
    taken = [concept.name for concept in run.tree.nodes.values()]
    if run.finds_events:
        keys = {name_key(name) for name in taken}
        kinds = happenings_for(run.embedder, run.language)
        return [_name_events(run, family, kinds, keys) for family in families]
    documents = run.rows_by_type()
    groups = [
        sorted(row for node in family for key in run.tree.types_within(node) for row in documents[key])
        for family in families
    ]
    weights = [[counts[node] + 1 for node in family] for family in families]
    below = [vectors_of_nodes(run, family) for family in families]
    centres = unit(np.array([sizes @ vectors for sizes, vectors in zip(weights, below, strict=True)]))
    names = [[run.tree[node].name for node in family] for family in families]
    return run.namer.parents(groups, centres, names, taken, below)


def _name_events(run: Run, family: Sequence[str], kinds: dict[str, Vectors], taken: set[str]) -> str:
    keys = by_frequency(run, [key for node in family for key in run.tree.types_within(node)])
    general = kinds_of_event(vectors_of_types(run, keys), [run.types[key].mentions for key in keys], kinds)
    names = [*general, *_names_by_words(run, family)]
    name = next((name for name in names if name_key(name) not in taken), f"{names[-1]}…")
    taken.add(name_key(name))
    return name


def _names_by_words(run: Run, family: Sequence[str]) -> list[str]:
    """A word for each of the largest children, so that the name spans them. The shortest name comes first."""
    ranked = [
        [run.types[key].label for key in by_frequency(run, run.tree.types_within(node))] or [run.tree[node].name]
        for node in family
    ]
    words = [words[0] for words in ranked] + [word for words in ranked for word in words[1:]]
    return [listed(run, words[:length]) for length in range(_WORDS_IN_NAME, _LISTED + 1)]
