"""Events in new texts, found as the run found its own."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from taxoloom.agents.classify.labels import NEAR_MISS, Label, is_failure
from taxoloom.agents.context import Run
from taxoloom.corpus.document import text_rank
from taxoloom.corpus.quotes import folded, occurrences
from taxoloom.corpus.segments import passage
from taxoloom.runs.evidence import Assignment
from taxoloom.taxonomy.names import tidy
from taxoloom.vectors.trigger_model import Guess, Marked, TriggerModel

_MOST_CHARACTERS = 4_000_000


class EventClassifier:
    def __init__(self, run: Run, assignments: Sequence[Assignment]) -> None:
        self._texts, self._reach = run.texts, 14 if run.is_chinese else 70
        by_document = defaultdict(list)
        for assignment in assignments:
            by_document[assignment.document].append(assignment)
        texts: list[str] = []
        self._mentions: list[Assignment] = []
        marked, numbers, size = [], dict[str | None, int](), 0
        for document in _in_order_of_need(run.texts, by_document):
            found = by_document[document]
            for mention in (assignment for assignment in found if assignment.type):
                marked.append(
                    Marked(len(texts), mention.start, mention.end, numbers.setdefault(mention.node, len(numbers)))
                )
                self._mentions.append(mention)
            texts.append(_without_unread(run.texts[document], found))
            if (size := size + len(texts[-1])) > _MOST_CHARACTERS:
                break
        self._model = TriggerModel(texts, marked, run.language)
        self.threshold = self._model.threshold
        self._bare = _known_by_name(run, assignments)

    def candidates(self, texts: Sequence[str], threshold: float, several: bool) -> list[list[Label]]:
        guesses = self._model.guess(texts, NEAR_MISS * threshold)
        return [
            self._with_names(text, [self._label(guess, threshold) for guess in found], threshold)
            for text, found in zip(texts, guesses, strict=True)
        ]

    def _with_names(self, text: str, labels: list[Label], threshold: float) -> list[Label]:
        """A leaf without mentions, such as one that a person added, is known by its name alone, and only just."""
        plain = folded(text) if self._bare else ""
        for name in sorted((name for name in self._bare if name in plain), key=len):
            for start, end in occurrences(plain, name) if self.threshold >= threshold else ():
                labels = [label for label in labels if label.end <= start or end <= label.start]
                node = self._bare[name]
                labels.append(Label(start, end, node, self.threshold, evidence=name, options=[node]))
        return sorted(labels, key=lambda label: label.start)

    def _label(self, guess: Guess, threshold: float) -> Label:
        (confidence, example), like = guess.chances[0], [self._mentions[example] for _, example in guess.chances]
        best, options = self._mentions[example], [mention.node for mention in like if mention.node]
        if confidence < threshold or not best.node:
            reason = best.reason or "no word in it is likely enough to report an event"
            return Label(guess.start, guess.end, None, confidence, reason=reason, options=options)
        text = self._texts[best.document]
        evidence = tidy(text[slice(*passage(text, best.start, best.end, self._reach))])
        return Label(guess.start, guess.end, best.node, confidence, best.type, None, evidence, options)


def _in_order_of_need(texts: Sequence[str], found: Mapping[int, Sequence[Assignment]]) -> list[int]:
    """Where not all documents can be learned: one for each node, then one for each type, then a fair sample."""
    documents = sorted(found)
    if sum(len(texts[document]) for document in documents) <= _MOST_CHARACTERS:
        return documents
    # An update's documents come last in the run. A hash treats old and new alike.
    documents.sort(key=lambda document: text_rank(texts[document]))
    by_node: dict[str | None, int] = {}
    by_type: dict[str, int] = {}
    for document in documents:
        for mention in found[document]:
            if mention.type:
                by_node.setdefault(mention.node, document)
                by_type.setdefault(mention.type, document)
    return list(dict.fromkeys([*by_node.values(), *by_type.values(), *documents]))


def _known_by_name(run: Run, assignments: Sequence[Assignment]) -> dict[str, str]:
    """The leaves without mentions, by name. A name must not undo what a person discarded or moved."""
    tree, used = run.tree, {assignment.node for assignment in assignments}
    empty = (node for node in tree.walk() if not tree[node].children and node not in used)
    # One that came from the corpus was emptied, and its name is a word that now belongs elsewhere.
    wanted = (node for node in empty if tree[node].pinned or tree[node].origin not in ("corpus", "frequent"))
    bare = {folded(tree[node].name): node for node in wanted if len(tree[node].name) > 1}
    uses = {(run.texts[a.document][a.start : a.end], a.type) for a in assignments if a.type} if bare else set()
    for quote, key in uses:
        for word in {folded(quote), folded(key)} & bare.keys():
            if not tree.may_take(bare[word], key):
                del bare[word]
    return bare


def _without_unread(text: str, assignments: Sequence[Assignment]) -> str:
    """Words that no extractor read must not count as words that it passed over."""
    for gap in assignments:
        if not gap.type and is_failure(gap.reason):
            text = text[: gap.start] + " " * (gap.end - gap.start) + text[gap.end :]
    return text
