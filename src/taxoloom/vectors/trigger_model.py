"""Which words of a text report an event, and of what class, learned from texts whose triggers are marked.

Each word that was a trigger before is a candidate wherever it stands, once for each class that it has had.
A logistic regression over its neighbours gives the chance that it is a trigger of that class here.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoloom.corpus.language import HAN, Language
from taxoloom.corpus.quotes import folded
from taxoloom.vectors.calibration import Mask, Scores, best_split, capped_sample
from taxoloom.vectors.embedder import Labels

Word = tuple[int, ...]
Hashes = NDArray[np.uint64]

_TOKEN = re.compile(rf"[{HAN}]|[^\W{HAN}]+|\S")
_REACH = 6
_BITS = 21
_ROWS = 150_000
_CLASSES_OF_A_WORD = 6
_FEWEST_HELD_OUT = 50
_SCORED_AT_ONCE = 20_000
_PENALTY = 0.2


class Marked(NamedTuple):
    text: int
    start: int
    end: int
    label: int


class Guess(NamedTuple):
    start: int
    end: int
    chances: list[tuple[float, int]]
    """For each class of the word, the likeliest first: its chance, and an example by its place among those given."""


class _Tokens:
    """Texts as one array of hashed tokens, with zeros between them."""

    def __init__(self, texts: Sequence[str], language: Language) -> None:
        gap, words, spans, self.firsts = [""] * _REACH, [], [], []
        for text in (*texts, ""):
            found = list(_TOKEN.finditer(folded(text)))
            self.firsts.append(len(words) + _REACH)
            words += gap + [token[0] for token in found]
            spans += [(0, 0)] * _REACH + [token.span() for token in found]
        self.starts, self.ends = np.array(spans).T
        self.forms = np.array(list(map(_hash, words)), dtype=np.uint64)
        self.stems = [_hash(_base_form(word)) for word in words] if language == "english" else self.forms.tolist()
        places = np.arange(len(words))
        is_break = ~np.array([word[:1].isalnum() for word in words])
        self.into_clause = places - np.maximum.accumulate(places * is_break)
        self.from_clause_end = np.minimum.accumulate(np.where(is_break, places, len(words))[::-1])[::-1] - places

    def places(self, marked: Iterable[Marked]) -> Iterator[tuple[int, int]]:
        """The first token of each span, and the one after its last."""
        for text, start, end, _ in marked:
            first, stop = self.firsts[text], self.firsts[text + 1] - _REACH
            yield (
                first + int(self.ends[first:stop].searchsorted(start, "right")),
                first + int(self.starts[first:stop].searchsorted(end)),
            )


class _Candidates(NamedTuple):
    first: Labels
    stop: Labels
    sense: Labels
    """A word with one of its classes."""
    overlap: Labels
    """1 inside a longer candidate; 0 if not."""

    def take(self, rows: Labels | slice) -> "_Candidates":
        return _Candidates(*(column[rows] for column in self))


class TriggerModel:
    def __init__(self, texts: Sequence[str], marked: Sequence[Marked], language: Language) -> None:
        self._language = language
        tokens = _Tokens(texts, language)
        places = list(tokens.places(marked))
        uses: dict[Word, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, ((first, stop), mention) in enumerate(zip(places, marked, strict=True)):
            if first < stop:
                uses[tuple(tokens.stems[first:stop])][mention.label].append(number)
        self._senses: dict[Word, range] = {}
        self._widths: dict[int, list[int]] = defaultdict(list)
        senses: list[tuple[int, int, int, int]] = []
        for number, (word, by_label) in enumerate(sorted(uses.items(), key=lambda use: -len(use[0]))):
            ranked = sorted(by_label.items(), key=lambda use: -len(use[1]))[:_CLASSES_OF_A_WORD]
            self._senses[word] = range(len(senses), len(senses) + len(ranked))
            senses += [(number, label, len(found), found[len(found) // 2]) for label, found in ranked]
            if len(word) not in self._widths[word[0]]:
                self._widths[word[0]].append(len(word))
        self._word, self._label, self._uses, self._example = np.array(senses, dtype=np.int64).reshape(-1, 4).T

        candidates = self._candidates(tokens)
        true = {(*place, mention.label) for place, mention in zip(places, marked, strict=True)}
        offered = zip(
            *(c.tolist() for c in (candidates.first, candidates.stop, self._label[candidates.sense])), strict=True
        )
        right = np.array([row in true for row in offered], dtype=bool)
        self._rate = self._uses / (np.bincount(candidates.sense, minlength=len(senses)) + 0.5)
        rows, stands_for = capped_sample(candidates.sense, _ROWS)
        candidates, right = candidates.take(rows), right[rows]
        features = self._features(tokens, candidates)
        # Stretches are held out whole, since neighbouring candidates share their features.
        held = candidates.first // 200 % 5 == 0
        self.threshold = 0.5
        self._weights = _fitted(features, right)
        if right[held].sum() >= _FEWEST_HELD_OUT and not right[held].all():
            chances = _chances(_fitted(features[~held], right[~held]), features[held])
            self.threshold = best_split(chances, right[held], stands_for[held])

    def guess(self, texts: Sequence[str], floor: float) -> list[list[Guess]]:
        """For each text, in order and without overlap, the words that have a class whose chance reaches `floor`."""
        tokens = _Tokens(texts, self._language)
        candidates = self._candidates(tokens)
        chances = np.empty(len(candidates.first))
        for start in range(0, len(chances), _SCORED_AT_ONCE):
            part = slice(start, start + _SCORED_AT_ONCE)
            chances[part] = _chances(self._weights, self._features(tokens, candidates.take(part)))
        rows = zip(*(c.tolist() for c in (*candidates[:2], chances, self._example[candidates.sense])), strict=True)
        rivals = [
            (sorted((row[2:] for row in group), reverse=True), *place)
            for place, group in groupby(rows, lambda row: row[:2])
        ]
        guesses: list[list[Guess]] = [[] for _ in texts]
        taken: set[int] = set()
        owners = np.searchsorted(tokens.firsts, np.arange(len(tokens.forms)), side="right") - 1
        for ranked, first, stop in sorted((rival for rival in rivals if rival[0][0][0] >= floor), reverse=True):
            if taken.isdisjoint(range(first, stop)):
                taken.update(range(first, stop))
                guesses[owners[first]].append(Guess(int(tokens.starts[first]), int(tokens.ends[stop - 1]), ranked))
        return [sorted(found) for found in guesses]

    def _candidates(self, tokens: _Tokens) -> _Candidates:
        found: list[int] = []
        stems, covered = tokens.stems, 0
        for first, stem in enumerate(stems):
            for width in self._widths.get(stem, ()):
                if senses := self._senses.get(tuple(stems[first : first + width])):
                    for sense in senses:
                        found += (first, first + width, sense, first + width <= covered)
                    covered = max(covered, first + width)
        return _Candidates(*np.array(found, dtype=np.int64).reshape(-1, 4).T)

    def _features(self, tokens: _Tokens, candidates: _Candidates) -> NDArray[np.int32]:
        """A row for each candidate, of the numbers of the weights that apply to it."""
        first, stop, sense, overlap = candidates
        left = [tokens.forms[first - 1 - step] for step in range(_REACH)]
        right = [tokens.forms[stop + step] for step in range(_REACH)]
        before, after = np.minimum(tokens.into_clause[first], 6), np.minimum(tokens.from_clause_end[stop - 1], 8)
        label = self._label[sense]
        setting = [
            *left[:2],
            *right[:2],
            _mixed(*left[:2]),
            _mixed(*right[:2]),
            _mixed(left[0], right[0]),
            before,
            after,
            _mixed(overlap, stop - first),
            tokens.forms[stop - 1 + tokens.from_clause_end[stop - 1] - 1],
        ]
        columns = [_mixed(sense, 1), _mixed(sense, tokens.forms[first], 2), _mixed(label, 3), _mixed(stop - first, 4)]
        columns += [_mixed((self._rate[sense] * 10).astype(np.int64), 5)]
        for kind, owner in enumerate((0, sense, label), start=1):
            columns += [_mixed(owner, value, 100 * kind + number) for number, value in enumerate(setting)]
        for kind, owner in enumerate((sense, label), start=1):
            # Words further along in the sentence count wherever they stand: the 為 that makes 以 an appointment.
            columns += [_mixed(owner, value, 1000 * kind) for value in right[1:]]
            columns += [_mixed(owner, value, 1000 * kind + 1) for value in left[1:]]
        return np.stack([(column >> np.uint64(64 - _BITS)).astype(np.int32) for column in columns], axis=1)


def _fitted(features: NDArray[np.int32], right: Mask) -> Scores:
    """The weights, and last the intercept."""
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    if right.all() or not right.any():
        return np.append(np.zeros(1 << _BITS), np.log((right.sum() + 1) / ((~right).sum() + 1)))
    edges = np.arange(len(features) + 1, dtype=np.int32) * np.int32(features.shape[1])
    table = sparse.csr_array((np.ones(features.size), features.flatten(), edges), shape=(len(features), 1 << _BITS))
    table.sum_duplicates()
    model = LogisticRegression(C=_PENALTY, solver="liblinear", dual=True, tol=0.1, max_iter=1000, random_state=0)
    model.fit(table, right)
    return np.append(model.coef_[0], model.intercept_)


def _chances(weights: Scores, features: NDArray[np.int32]) -> Scores:
    return np.asarray(1 / (1 + np.exp(-weights[features].sum(axis=1) - weights[-1])))


def _mixed(*values: NDArray[np.integer] | int) -> Hashes:
    mixed = np.zeros(1, dtype=np.uint64)
    for value in values:
        mixed = ((mixed ^ (mixed >> np.uint64(29))) + np.asarray(value).astype(np.uint64) + np.uint64(1)) * np.uint64(
            0x9E3779B97F4A7C15
        )
    return mixed


def _hash(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace"))


@lru_cache(maxsize=1 << 16)
def _base_form(word: str) -> str:
    from lemminflect import getAllLemmas

    return str(getAllLemmas(word).get("VERB", [word])[0]) if word.isalpha() else word
