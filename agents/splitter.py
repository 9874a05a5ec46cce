"""Splits a node for a person: what lies at it is divided by its vectors among new children. No model is asked."""

from collections import Counter, defaultdict

import numpy as np

from taxoloom.agents.context import Run, open_run
from taxoloom.agents.geometry import vectors_of_types
from taxoloom.agents.item_types import central_first
from taxoloom.agents.wording import quoted, rest_of, shortened, word_types
from taxoloom.corpus.segments import passage
from taxoloom.llm.endpoint import require_keys
from taxoloom.runs.progress import Progress
from taxoloom.runs.revision import Revision
from taxoloom.runs.stored_config import stored_config
from taxoloom.taxonomy.edits import Assign, EditRefusedError, Pin
from taxoloom.taxonomy.names import name_key
from taxoloom.taxonomy.tree import ROOT
from taxoloom.vectors.embedder import Labels, Vectors, unit
from taxoloom.vectors.naming import Namer

_REACH = 40
_REFINEMENTS = 4
_QUOTED_LENGTH = 80

Wording = tuple[str, str]
"""A name and a definition."""


def split(revision: Revision, node: str, parts: int | list[str]) -> None:
    """Events go by their types if there are enough, and else by their passages. Documents go one by one."""
    config = stored_config(revision.folder).model_copy(update={"models": {}, "agents": {}, "cluster": None})
    require_keys(config)
    mentions, count = revision.mentions_at(node), parts if isinstance(parts, int) else len(parts)
    concept = revision.tree[node]
    if not mentions:
        advice = "Add nodes under it, and move its children there" if concept.children else "Add nodes under it"
        raise EditRefusedError(f"no mention lies at “{concept.name}” itself, so there is nothing to divide. {advice}")
    with open_run(config, revision.folder, Progress()) as run:
        by_type = run.finds_events and len(set(mentions.values())) >= count
        unit_of = mentions if by_type else {number: _text_of(run, number) for number in mentions}
        units = sorted(set(unit_of.values()))
        if len(units) < count:
            raise EditRefusedError(f"“{concept.name}” holds too few different mentions for {count} parts")
        vectors = vectors_of_types(run, units) if by_type else run.embedder.embed(units)
        labels = _cluster(vectors, count) if isinstance(parts, int) else _sort(vectors, run.embedder.embed(parts))
        groups = [rows for part in range(count) if (rows := np.flatnonzero(labels == part).tolist())]
        if len(groups) < count:
            raise EditRefusedError(f"the mentions of “{concept.name}” are too alike for {count} parts")
        if by_type:
            wordings = [word_types(run, [units[row] for row in rows]) for rows in groups]
        else:
            wordings = _word_texts(run, concept.name, units, vectors, groups)
        # Two nodes of one name could no longer be called by it.
        wordings = [(rest_of(run, n) if name_key(n) == name_key(concept.name) else n, d) for n, d in wordings]
    children = []
    for part, (name, definition) in enumerate(wordings):
        name = _free_name(revision, node, name) if isinstance(parts, int) else parts[part]
        children.append(revision.add(node, name, definition))
    child_of = {one: children[label] for one, label in zip(units, labels, strict=True)}
    _hand_down(revision, node, mentions, {number: child_of[one] for number, one in unit_of.items()})
    if node != ROOT and not concept.pinned:
        revision.apply(Pin(node=node))


def _text_of(run: Run, number: int) -> str:
    document, start, end, _ = run.mentions[number]
    if run.finds_events:
        start, end = passage(run.texts[document], start, end, _REACH)
    return run.texts[document][start:end]


def _cluster(vectors: Vectors, count: int) -> Labels:
    from sklearn.cluster import KMeans

    if len(np.unique(vectors, axis=0)) < count:
        return np.zeros(len(vectors), dtype=np.int64)
    labels: Labels = KMeans(count, n_init=5, random_state=0).fit_predict(vectors)
    return labels


def _sort(vectors: Vectors, names: Vectors) -> Labels:
    """Each row goes to the nearest name, as the rows that the name has drawn explain it. No name stays empty."""
    from scipy.optimize import linear_sum_assignment

    centres = names
    for _ in range(_REFINEMENTS):
        fit = vectors @ centres.T
        # A name that is near to everything here, as the node's own is, must not take it all.
        fit -= fit.mean(axis=0)
        labels: Labels = fit.argmax(axis=1)
        rows, parts = linear_sum_assignment(fit - fit.mean(axis=1, keepdims=True), maximize=True)
        labels[rows] = parts
        centres = unit(names + unit(np.array([vectors[labels == part].sum(axis=0) for part in range(len(names))])))
    return labels


def _word_texts(run: Run, whole: str, texts: list[str], vectors: Vectors, groups: list[list[int]]) -> list[Wording]:
    ranked = [central_first(vectors, rows) for rows in groups]
    centres = unit(np.array([vectors[rows].sum(axis=0) for rows in groups]))
    if run.finds_events:
        names = [f"{whole}: {name}" for name in Namer(texts, run.language, run.embedder).leaves(ranked, centres)]
    else:
        row_of = {text: row for row, text in enumerate(run.distinct_texts)}
        names = run.namer.leaves([[row_of[texts[row]] for row in rows] for rows in ranked], centres)
    definitions = (quoted(run, [shortened(texts[row], _QUOTED_LENGTH) for row in rows[:2]]) for rows in ranked)
    return list(zip(names, definitions, strict=True))


def _free_name(revision: Revision, parent: str, name: str) -> str:
    names = (name if number == 1 else f"{name} {number}" for number in range(1, 1 << 30))
    return next(name for name in names if not revision.tree.child_named(parent, name))


def _hand_down(revision: Revision, node: str, mentions: dict[int, str], child_of: dict[int, str]) -> None:
    """A type goes where most of its mentions do, and the other children claim theirs."""
    concept, votes = revision.tree[node], defaultdict[str, Counter[str]](Counter)
    for number, key in mentions.items():
        votes[key][child_of[number]] += 1
    sizes = Counter(child_of.values())
    homes = {key: max(sizes, key=votes[key].__getitem__) for key in concept.members}
    claimed = {n: key for n, key in mentions.items() if n in concept.claimed or homes[key] != child_of[n]}
    for child in sizes:
        types = [key for key, home in homes.items() if home == child]
        own = {number: key for number, key in claimed.items() if child_of[number] == child}
        revision.hand_down(Assign(node=child, types=types, mentions=own), sizes[child])
