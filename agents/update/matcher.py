"""The matcher: which new items and types belong to old nodes, and which make up new themes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from taxoloom.agents.classify.labels import label
from taxoloom.agents.classify.learning import learn
from taxoloom.agents.context import Run
from taxoloom.agents.finisher.verifier import match_wording
from taxoloom.agents.geometry import vectors_of_types
from taxoloom.agents.inducer.namer import name_documents
from taxoloom.agents.item_types import Label, central_first, samples, save_item_types
from taxoloom.agents.update.findings import NO_FIT, Before, add_findings, forget_new_findings, open_types
from taxoloom.agents.update.landscape import Landscape
from taxoloom.agents.update.part import Part
from taxoloom.runs.evidence import Assignment, Mention, Stretch
from taxoloom.taxonomy.edits import Assign, SetAside
from taxoloom.taxonomy.names import name_key
from taxoloom.vectors.embedder import Vectors, unit
from taxoloom.vectors.neighbours import closest
from taxoloom.vectors.novelty import NO_THEME, find_new_themes
from taxoloom.vectors.shortlists import nearest

_AGENT = "matcher"
_ALWAYS_READ = 200
_RIVALS = 6
# A word that is common in the new documents, and was in none of the old, must fit better than a rare one.
_COMMON = 3
_FIT_OF_RARE, _FIT_OF_COMMON = 0.1, 0.5


class Match(NamedTuple):
    node: str | None
    type: str | None
    reason: str | None = None


def match_types(run: Run) -> None:
    """Without a model, an event word joins the nearest node if it is as near to it as that node's own words are."""
    if not (keys := open_types(run)):
        return
    landscape, vectors = Landscape(run), vectors_of_types(run, keys)
    nodes, fits = landscape.nearest_holders(vectors)
    is_common = np.array([run.types[key].mentions >= _COMMON for key in keys])
    joins = fits >= np.where(is_common, landscape.usual_fit(_FIT_OF_COMMON), landscape.usual_fit(_FIT_OF_RARE))
    if (founders := is_common & ~joins).any():
        joins &= fits >= nearest(vectors, vectors[founders], 1)[1][:, 0]
    joining = defaultdict(list)
    for row in np.flatnonzero(joins):
        joining[nodes[row]].append(keys[row])
    call = run.note(_AGENT, {"new_types": len(keys)}, {"joining_old_nodes": joining})
    for node, types in joining.items():
        run.editor.apply(Assign(node=node, types=types), call)


def match_new_wording(run: Run) -> None:
    """A node that no type supports takes the new events that are worded as its name, as it took the old ones."""
    tree = run.tree
    named = (n for n in tree.walk() if tree[n].origin in ("knowledge", "topic", "ontology") or tree[n].is_pinned_leaf)
    match_wording(run, [node for node in named if not tree.types_within(node)], first=Before.of(run).mentions)


def match_items(run: Run) -> None:
    """Documents or spans. Each takes an old type, or a new one that the next steps place, or is a straggler."""
    forget_new_findings(run)
    before, old = Before.of(run), _old_matches(run)
    new = [item for item in run.items if item.document >= before.documents]
    part = Part(run, [item for item in (*before.stragglers, *new) if _text(run, item) not in old])
    texts = part.distinct_texts
    matches = dict(old)
    themes: dict[str, int] = {}
    if run.is_local or len(texts) > _ALWAYS_READ:
        themes = _themes(run, old, texts)
        # An earlier straggler moves only into a new theme.
        settled = {*old, *themes, *(_text(run, item) for item in before.stragglers)}
        matches |= _fitting(run, [text for text in texts if text not in settled])
    rest = Part(run, [item for item in part.items if _text(run, item) not in matches])
    if run.is_local:
        _name_themes(run, rest, themes, old)
    else:
        _have_read(run, rest)
        matches |= _within_split_types(run, rest, old)
        rest.mentions = [mention for mention in rest.mentions if _text(run, mention) not in matches]
    matched = [(item, match) for item in (*before.stragglers, *new) if (match := matches.get(_text(run, item)))]
    _save(run, matched, rest)


def _text(run: Run, item: Stretch | Mention | Assignment) -> str:
    return run.texts[item.document][item.start : item.end]


def _known(run: Run) -> list[Assignment]:
    """The old items but for stragglers. What a person or a model set aside is no new theme, so it is here too."""
    return [found for found in run.folder.evidence.assignments(run.tree) if found.type and found.reason != NO_FIT]


def _old_matches(run: Run) -> dict[str, Match]:
    return {_text(run, found): Match(found.node, found.type, found.reason) for found in _known(run)}


def _themes(run: Run, old: Mapping[str, Match], texts: Sequence[str]) -> dict[str, int]:
    _, leaves = np.unique([match.node or f" {match.type}" for match in old.values()], return_inverse=True)
    themes = find_new_themes(run.embedder.embed(list(old)), leaves, run.embedder.embed(texts))
    return {text: theme for text, theme in zip(texts, themes.tolist(), strict=True) if theme != NO_THEME}


def _fitting(run: Run, texts: Sequence[str]) -> dict[str, Match]:
    if not texts:
        return {}
    # Each text is one item already, and must not be cut into spans again.
    whole = Part(run)
    whole.editor, whole.config = run.editor, run.config.model_copy(update={"extract": "none"})
    labels = label(learn(whole, _known(run)), texts, several=False)
    return {
        text: Match(best.node, best.type)
        for text, (best, *_) in zip(texts, labels, strict=True)
        if best.node and not run.tree[best.node].children
    }


def _name_themes(run: Run, rest: Part, themes: Mapping[str, int], old: Mapping[str, Match]) -> None:
    """The nearest old leaves are named along with the themes, so that a name says what sets its theme apart."""
    vectors, row_of = run.embedder.embed(run.distinct_texts), {text: n for n, text in enumerate(run.distinct_texts)}
    members: dict[int, list[int]] = defaultdict(list)
    leaves: dict[str | None, list[int]] = defaultdict(list)
    for text, theme in themes.items():
        members[theme].append(row_of[text])
    for text, match in old.items():
        leaves[match.node].append(row_of[text])
    labels = {}
    if groups := list(members.values()):
        if others := list(leaves.values()):
            rivals, _ = nearest(_centres(vectors, groups), _centres(vectors, others), _RIVALS)
            groups += [others[row] for row in np.unique(rivals)]
        groups = [central_first(vectors, rows) for rows in groups]
        counts = run.counts()
        taken = [*run.types, *run.tree.retired, *(c.name for node, c in run.tree.nodes.items() if counts[node])]
        names = run.namer.leaves(groups, _centres(vectors, groups), taken)
        for theme, rows, name in zip(members, groups, names, strict=False):
            call = run.note("namer", {"documents": len(rows), "samples": samples(run, rows)}, {"name": name})
            labels[theme] = Label(name, call)
    named = [labels.get(themes.get(text, NO_THEME), Label("", 0, NO_FIT)) for text in rest.distinct_texts]
    save_item_types(rest, named, vectors[[row_of[text] for text in rest.distinct_texts]], by_name=False)


def _centres(vectors: Vectors, groups: Sequence[Sequence[int]]) -> Vectors:
    return unit(np.array([vectors[list(rows)].sum(axis=0) for rows in groups]))


def _have_read(run: Run, rest: Part) -> None:
    """The namer reads the share that it would read in a run on all documents, and a few batches at least."""
    inducer = run.config.inducer
    share = inducer.read_documents * len(rest.distinct_texts) // max(1, len(run.distinct_texts))
    most = min(inducer.read_documents, max(_ALWAYS_READ, share))
    rest.config = run.config.model_copy(update={"inducer": inducer.model_copy(update={"read_documents": most})})
    name_documents(rest)


def _within_split_types(run: Run, rest: Part, old: Mapping[str, Match]) -> dict[str, Match]:
    """Where a person has divided a type's documents among nodes, its name does not say which: the nearest does."""
    split = {key for concept in run.tree.nodes.values() for key in concept.claimed.values()}
    split |= {key for key, _ in run.tree.unplaced_mentions.values()}
    matches: dict[str, Match] = {}
    for key in sorted(split & rest.types.keys()):
        texts = list(dict.fromkeys(_text(run, mention) for mention in rest.mentions if mention.type == key))
        if known := [text for text, match in old.items() if match.type == key]:
            rows = closest(run.embedder.embed(texts), run.embedder.embed(known))
            matches |= {text: old[known[row]] for text, row in zip(texts, rows, strict=True)}
    return matches


def _save(run: Run, matched: Sequence[tuple[Stretch, Match]], rest: Part) -> None:
    tree, by_node = run.tree, Counter(match.node for _, match in matched if match.node)
    asked = {"items": len(matched) + len(rest.items)}
    call = run.note(_AGENT, asked, {"by_old_node": dict(by_node.most_common()), "the_rest": len(rest.items)})
    # A leaf that was empty has no type to lend, so it gets one of its own name.
    first = {_text(run, item): tree[match.node].name for item, match in matched if match.node and not match.type}
    firsts = Part(run, [item for item, _ in matched if _text(run, item) in first])
    save_item_types(firsts, [Label(n, call) for n in first.values()], run.embedder.embed(list(first)), by_name=False)
    homes, mentions = tree.homes(), []
    claims: dict[str, dict[int, str]] = defaultdict(dict)
    thrown_out: dict[str, dict[int, str]] = defaultdict(dict)
    for number, (item, (node, key, reason)) in enumerate(matched, start=len(run.mentions)):
        mentions.append(Mention(*item, key := key or name_key(first[_text(run, item)])))
        if node and key not in homes and key not in tree.unplaced:
            run.editor.apply(Assign(node=node, types=[key]), call)
            homes[key] = node
        elif node and homes.get(key) != node:
            claims[node][number] = key
        elif reason and key in homes:
            thrown_out[reason][number] = key
    for reason, single in thrown_out.items():
        run.editor.apply(SetAside(types=[], mentions=single, reason=reason), call)
    for node, claimed in claims.items():
        run.editor.apply(Assign(node=node, mentions=claimed), call)
    add_findings(run, mentions + rest.mentions, [*rest.types.values(), *firsts.types.values()], rest.gaps)
