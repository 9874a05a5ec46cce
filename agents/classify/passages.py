"""Whole documents and spans, labelled by their likeness to those that the run placed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from taxoloom.agents.classify.labels import Label, is_failure
from taxoloom.agents.context import Run
from taxoloom.agents.intake.seeder import describe
from taxoloom.agents.wording import shortened
from taxoloom.corpus.segments import Span, clauses, paragraphs
from taxoloom.corpus.words import content_words
from taxoloom.runs.evidence import Assignment
from taxoloom.taxonomy.tree import ROOT
from taxoloom.vectors.calibration import capped_sample
from taxoloom.vectors.class_model import NO_CLASS, ClassModel
from taxoloom.vectors.embedder import Vectors

_EXAMPLES = 20_000
_FEW_EXAMPLES = 3
_PASSAGE_LENGTH = 1000
_EVIDENCE_LENGTH = 200
# A part gives its document a second label only if it is this far from the threshold to certainty.
_SURE, _SURE_BY_SIMILARITY = 0.75, 0.25


class Example(NamedTuple):
    text: str
    node: str | None
    type: str | None = None


class PassageClassifier:
    def __init__(self, run: Run, assignments: Sequence[Assignment], embed: Callable[[Sequence[str]], Vectors]) -> None:
        self._run, self._embed, tree = run, embed, run.tree
        self._nodes = list(tree.walk())
        numbers = {node: number for number, node in enumerate(self._nodes)}
        known = list({example[:2]: example for example in self._known(assignments) if example.text.strip()}.values())
        # Those that went nowhere are of many kinds, so they are cut down as several groups.
        groups = [numbers[each.node] if each.node else len(numbers) + n % 20 for n, each in enumerate(known)]
        rows, weights = capped_sample(np.array(groups, dtype=np.int64), _EXAMPLES)
        self._examples = [known[row] for row in rows]
        vectors = run.embedder.embed([example.text for example in self._examples])
        lengths = [len(example.text) for example in self._examples]
        self._passage = _PASSAGE_LENGTH // (3 if run.is_chinese else 1)
        self._longest = max([self._passage, *lengths])

        counts = Counter(example.node for example in self._examples)
        if bare := [n for n in self._nodes if n != ROOT and not tree[n].children and counts[n] < _FEW_EXAMPLES]:
            described = describe(run, bare)
            for node in (bare[row] for row in described.nodes):
                words = ": ".join(filter(None, (tree[node].name, tree[node].definition)))
                self._examples.append(Example(words, node))
            vectors = np.concatenate([vectors, described.vectors])
            weights = np.pad(weights, (0, len(described.nodes)))
        labels = [numbers[example.node] if example.node else NO_CLASS for example in self._examples]
        self._model = ClassModel(vectors, np.array(labels), weights)
        self.threshold = self._model.threshold
        if not self._model.is_calibrated:
            run.progress.tell("There are too few examples to calibrate on, so a confidence is only a similarity.")

    def candidates(self, texts: Sequence[str], threshold: float, several: bool) -> list[list[Label]]:
        cuts = [self._cut(text, several) for text in texts]
        pieces = (text[a:b] for text, cut in zip(texts, cuts, strict=True) for spans in cut for a, b in spans)
        rows = {piece: row for row, piece in enumerate(dict.fromkeys(pieces))}
        if not rows:
            return [[] for _ in texts]
        ranking = self._model.rank(self._embed(list(rows)))
        sure = threshold + (_SURE if self._model.is_calibrated else _SURE_BY_SIMILARITY) * (1 - threshold)

        def label(text: str, start: int, end: int) -> Label:
            row = rows[text[start:end]]
            confidence, options = float(ranking.confidence[row]), [self._nodes[n] for n in ranking.classes[row]]
            if confidence < threshold:
                return Label(start, end, None, confidence, reason="no node fits it well enough", options=options)
            like = self._examples[ranking.example[row]]
            return Label(
                start, end, like.node, confidence, like.type, None, shortened(like.text, _EVIDENCE_LENGTH), options
            )

        found = []
        for text, (main, further) in zip(texts, cuts, strict=True):
            labels = [label(text, *span) for span in main]
            nodes = {each.node for each in labels}
            for other in sorted((label(text, *span) for span in further), key=lambda each: -each.confidence):
                if other.confidence >= sure and other.node not in nodes:
                    nodes.add(other.node)
                    labels.append(other)
            found.append(labels)
        return found

    def _cut(self, text: str, several: bool) -> tuple[list[Span], list[Span]]:
        """The stretches to label, and the parts that may make a further point."""
        if not text.strip():
            return [], []
        if self._run.config.extract == "spans":
            return self._points(text), []
        if not several:
            return [(0, len(text))], []
        if len(text) > self._longest:
            return paragraphs(text, self._longest), []
        further = self._points(text) if len(text) <= self._passage else paragraphs(text, self._passage)
        return [(0, len(text))], further if len(further) > 1 else []

    def _points(self, text: str) -> list[Span]:
        return [(a, b) for a, b in clauses(text) if content_words(text[a:b], self._run.language)]

    def _known(self, assignments: Sequence[Assignment]) -> Iterator[Example]:
        """The placed, the unplaced and, among spans, the clauses that the run passed over."""
        by_document = defaultdict(list)
        for assignment in assignments:
            by_document[assignment.document].append(assignment)
        for document, found in sorted(by_document.items()):
            text = self._run.texts[document]
            taken = [each for each in found if each.node or each.type or is_failure(each.reason)]
            yield from (
                Example(text[each.start : each.end], each.node, each.type)
                for each in taken
                if not is_failure(each.reason)
            )
            stretches = self._points(text) if self._run.config.extract == "spans" else [(0, len(text))]
            for start, end in stretches:
                if not any(start < each.end and each.start < end for each in taken):
                    yield Example(text[start:end], None)
