"""One of a run's trees with the mentions laid out along it, so that any node's evidence is a slice."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from taxoloom.errors import UserError
from taxoloom.outputs.report_decisions import history_of
from taxoloom.outputs.report_index import Integers, MentionIndex
from taxoloom.outputs.report_passages import PassageCutter
from taxoloom.outputs.report_search import to_simplified, word_patterns
from taxoloom.outputs.report_shapes import Branch, Column, Detail, Outline, Passage, Unplaced
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.history import PERSON
from taxoloom.taxonomy.nested import Node, nest
from taxoloom.taxonomy.tree import ROOT

MOST_PASSAGES = 30
_MOST_EDITS = 500
_NOT_YET = "not sorted into the tree yet"


class Sieve(NamedTuple):
    """What a passage must have. By default, nothing."""

    words: str = ""
    type: str | None = None
    """A raw type's label."""
    column: str | None = None
    value: str = ""
    """Its document's, in that column of the outline."""


_ALL = Sieve()


class RunView:
    """The latest tree, or the one after `stage`. It keeps no connection, so it can outlive `folder`."""

    def __init__(self, folder: RunFolder, index: MentionIndex, stage: str | None = None) -> None:
        self._index, self._version = index, folder.history.version()
        tree = folder.history.tree_after(stage) if stage else folder.history.latest_tree()
        if tree is None:
            raise UserError(f"This run has no tree after {stage!r}." if stage else "This run has no tree yet.")
        self.tree = tree
        self._snapshots, steps = folder.history.stages_with_trees(), folder.history.steps()
        self._last_step = max(
            step.number for step in steps if not stage or (step.stage == stage and step.agent != PERSON)
        )
        self._changes_by_hand = sum(step.agent == PERSON and step.number <= self._last_step for step in steps)

        # The holders are the nodes, parents first, and then the reasons for being unplaced.
        nodes = list(tree.walk())
        place = {node: number for number, node in enumerate(nodes)}
        singles = {mention: single.reason for mention, single in tree.unplaced_mentions.items()}
        reasons = sorted({*tree.unplaced.values(), *singles.values(), *index.reasons, _NOT_YET})
        place_of_reason = {reason: number for number, reason in enumerate(reasons, start=len(nodes))}
        homes = tree.homes()
        by_kind = [
            place[homes[key]] if key in homes else place_of_reason[tree.unplaced.get(key, _NOT_YET)]
            for key in index.types
        ]
        self._holder = np.array(by_kind + [place_of_reason[reason] for reason in index.reasons], np.intp)[index.kind]
        for node, concept in tree.nodes.items():
            if concept.claimed:
                self._holder[index.lot_of_mention[list(concept.claimed)]] = place[node]
        self._holder[index.lot_of_mention[list(singles)]] = [place_of_reason[reason] for reason in singles.values()]
        # The narrowest type lets NumPy sort by radix.
        narrow = self._holder.astype(np.min_scalar_type(len(nodes) + len(reasons)))
        self._lots = np.argsort(narrow, kind="stable")
        starts = [0, *np.bincount(self._holder, minlength=len(nodes) + len(reasons)).cumsum().tolist()]

        self._slices: dict[str, slice] = {}
        for node in reversed(nodes):
            children = tree[node].children
            end = self._slices[children[-1]].stop if children else starts[place[node] + 1]
            self._slices[node] = slice(starts[place[node]], end)
        self._reasons: dict[str, str] = {}
        for reason, at in sorted(place_of_reason.items(), key=lambda pair: starts[pair[1]] - starts[pair[1] + 1]):
            if starts[at] < starts[at + 1]:
                self._reasons[id_ := f"unplaced-{len(self._reasons) + 1}"] = reason
                self._slices[id_], place[id_] = slice(starts[at], starts[at + 1]), at
        self._place = place
        self._last_sifted: tuple[tuple[str, Sieve], Integers] | None = None

    @cached_property
    def outline(self) -> Outline:
        index, types = self._index, self._types_by_holder()

        def branch(node: Node) -> Branch:
            return Branch(
                **node.model_dump(include={"id", "name", "definition", "origin", "count", "pinned"}),
                types=types[self._place[node.id]],
                children=[branch(child) for child in node.children],
            )

        searched = [*index.labels.values(), *(node.name + node.definition for node in self.tree.nodes.values())]
        return Outline(
            root=branch(nest(self.tree, index.mentions_by_type, index.labels)),
            unplaced=[
                Unplaced(id=id_, reason=reason, count=self.count(id_), types=types[self._place[id_]])
                for id_, reason in self._reasons.items()
            ],
            columns=[
                Column(name=grouping.name, values=grouping.values, totals=totals)
                for grouping, totals in zip(index.groupings, self._counts(ROOT), strict=True)
            ],
            run=index.summary,
            changes_by_hand=self._changes_by_hand,
            language=index.language,
            simplified=to_simplified("".join(searched)),
            version=self._version,
            snapshots=list(self._snapshots),
        )

    def detail(self, folder: RunFolder, id_: str) -> Detail:
        """Of a node, or of a reason for being unplaced. An unknown id raises `KeyError`."""
        return self._detail(folder, PassageCutter(folder, self._index), id_, MOST_PASSAGES, _MOST_EDITS)

    def details(self, folder: RunFolder, passages: int, edits: int) -> dict[str, Detail]:
        """Every detail, each with at most so many passages and edits."""
        cutter = PassageCutter(folder, self._index)
        return {id_: self._detail(folder, cutter, id_, passages, edits) for id_ in self._slices}

    def passages(self, folder: RunFolder, id_: str, offset: int, limit: int, sieve: Sieve = _ALL) -> list[Passage]:
        """A page of what lies at or below a node. With no sieve, it goes on from the passages of the node's detail."""
        cutter = PassageCutter(folder, self._index, word_patterns(sieve.words))
        return list(map(cutter.cut, _page(self.sifted(folder, id_, sieve), offset, limit)))

    def sifted(self, folder: RunFolder, id_: str, sieve: Sieve) -> Integers:
        """The lots that pass. The last search is kept, for its further pages."""
        if (last := self._last_sifted) and last[0] == (id_, sieve):
            return last[1]
        index, lots = self._index, self._lots_of(id_)
        if sieve.type is not None:
            kinds = [index.types[key] for key, label in index.labels.items() if label == sieve.type]
            lots = lots[np.isin(index.kind[lots], kinds)]
        if sieve.column is not None:
            at = next((at for at, grouping in enumerate(index.groupings) if grouping.name == sieve.column), None)
            if at is None or sieve.value not in (values := index.groupings[at].values):
                raise UserError(f"The outline has no column {sieve.column!r} with the value {sieve.value!r}.")
            lots = lots[index.groups_of_documents[at][index.document[lots]] == values.index(sieve.value)]
        if words := word_patterns(sieve.words):
            lots = PassageCutter(folder, index, words).with_the_words(lots)
            self._last_sifted = (id_, sieve), lots
        return lots

    def count(self, id_: str) -> int:
        return len(self._lots_of(id_))

    def _detail(self, folder: RunFolder, cutter: PassageCutter, id_: str, passages: int, edits: int) -> Detail:
        sample = list(map(cutter.cut, _page(self._lots_of(id_), 0, passages)))
        if id_ in self._reasons:
            return Detail(passages=sample)
        history, left_out = history_of(folder, id_, self._last_step, edits)
        terms = self.tree[id_].terms
        return Detail(passages=sample, counts=self._counts(id_), terms=terms, history=history, edits_left_out=left_out)

    def _lots_of(self, id_: str) -> Integers:
        return self._lots[self._slices[id_]]

    def _counts(self, node: str) -> list[list[int]]:
        documents = self._index.document[self._lots_of(node)]
        return [
            np.bincount(groups[documents], minlength=len(grouping.values)).tolist()
            for grouping, groups in zip(self._index.groupings, self._index.groups_of_documents, strict=True)
        ]

    def _types_by_holder(self) -> dict[int, list[tuple[str, int]]]:
        labels = list(self._index.labels.values())
        is_mention = self._index.kind < len(labels)
        pairs, counts = np.unique((self._holder * len(labels) + self._index.kind)[is_mention], return_counts=True)
        held = [
            (*divmod(pair, len(labels)), count) for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True)
        ]
        types = defaultdict(list)
        for holder, kind, count in sorted(held, key=lambda one: (-one[2], labels[one[1]])):
            types[holder].append((labels[kind], count))
        return types


def _page(lots: Integers, offset: int, limit: int) -> list[int]:
    end = offset + limit
    page: list[int] = np.sort(np.partition(lots, end)[:end] if end < len(lots) else lots)[offset:].tolist()
    return page
