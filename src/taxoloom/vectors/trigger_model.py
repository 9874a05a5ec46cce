"""Which words of a text report an event, and of what class, learned from texts whose triggers are marked.

Each word that was a trigger before is a candidate wherever it stands, once for each class that it has had.
A logistic regression over its neighbours gives the chance that it is a trigger of that class here.
"""

import re
import zlib
from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taxoloom.corpus.language import HAN, Language
from taxoloom.corpus.quotes import folded
from taxoloom.vectors.calibration import Mask, Scores, best_split, capped_sample
from taxoloom.vectors.embedder import Labels

Word = tuple[int, ...]
Hashes = NDArray[np.uint64]

_LETTER, _SPACE, _MARK = re.compile(rf"[^\W{HAN}]"), re.compile(r"\s"), re.compile(rf"[^\w{HAN}]")
_REACH = 6
_GAP = "\0" * _REACH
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
    """For each class of the word, the likeliest first: its chance, and the most alike of the marked, by its place."""


class _Tokens:
    """Texts as one array of numbered tokens, with a gap around each. A token is a Han character, a word or a mark."""

    def __init__(self, texts: Sequence[str], language: Language) -> None:
        stream = _GAP.join(["", *map(folded, texts), ""])
        self.offsets = np.cumsum([len(_GAP), *(len(text) + len(_GAP) for text in texts)])
        codes = np.frombuffer(stream.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
        alphabet, characters = np.unique(codes, return_inverse=True)
        letter, space, mark = (
            np.array([bool(kind.match(chr(code))) for code in alphabet])[characters]
            for kind in (_LETTER, _SPACE, _MARK)
        )
        self.starts = np.flatnonzero(~space & ~(letter & np.roll(letter, 1)))
        self.ends = np.flatnonzero(~space & ~(letter & np.roll(letter, -1))) + 1
        self.forms = codes[self.starts].astype(np.int64)
        self.stems = self.forms.copy()
        long = np.flatnonzero(self.ends - self.starts > 1)
        words = [stream[start:end] for start, end in zip(self.starts[long], self.ends[long], strict=True)]
        self.forms[long] = list(map(_number, words))
        self.stems[long] = list(map(_number, map(_base_form, words))) if language == "english" else self.forms[long]
        places, is_mark = np.arange(len(self.forms)), mark[self.starts]
        self.into_clause = places - np.maximum.accumulate(places * is_mark)
        self.from_clause_end = np.minimum.accumulate(np.where(is_mark, places, len(places))[::-1])[::-1] - places

    def places(self, marked: Sequence[Marked]) -> tuple[Labels, Labels, Labels]:
        """The first token of each, the one after its last, and its class."""
        text, start, end, label = np.array(marked, dtype=np.int64).reshape(-1, 4).T
        offset = self.offsets[text]
        return self.ends.searchsorted(offset + start, "right"), self.starts.searchsorted(offset + end), label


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
        places = tokens.places(marked)
        self._list_senses(tokens, *places)
        candidates = self._candidates(tokens)
        numbers = {key: number for number, key in enumerate(_mixed(*places).tolist())}
        offered = _mixed(candidates.first, candidates.stop, self._label[candidates.sense])
        mentions = np.fromiter((numbers.get(key, -1) for key in offered.tolist()), np.int64)
        true = np.flatnonzero(mentions >= 0)
        settings = _settings(tokens, candidates.take(true))
        examples = mentions[true].repeat(settings.shape[1])
        self._examples: dict[int, int] = dict(zip(settings.ravel().tolist(), examples.tolist(), strict=True))
        self._rate = np.bincount(candidates.sense[true]) / (np.bincount(candidates.sense) + 0.5)

        rows, stands_for = capped_sample(candidates.sense, _ROWS)
        candidates, right = candidates.take(rows), mentions[rows] >= 0
        features = self._features(tokens, candidates)
        self._weights, self.threshold = _fitted(features, right), 0.5
        # Stretches are held out whole, since neighbouring candidates share their features.
        held = candidates.first // 200 % 5 == 0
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
        guesses: list[list[Guess]] = [[] for _ in texts]
        taken: set[int] = set()
        settings, offsets = _settings(tokens, candidates), tokens.offsets.tolist()
        for best in np.argsort(-chances, kind="stable")[: np.count_nonzero(chances >= floor)].tolist():
            first, stop, sense = (int(column[best]) for column in candidates[:3])
            if taken.isdisjoint(range(first, stop)):
                taken.update(range(first, stop))
                # A word's senses are neighbouring rows.
                rows = [best + other - sense for other in self._senses[tuple(tokens.stems[first:stop].tolist())]]
                ranked = [
                    (
                        float(chances[row]),
                        next(self._examples[s] for s in settings[row].tolist() if s in self._examples),
                    )
                    for row in sorted(rows, key=lambda row: -chances[row])
                ]
                start, end = int(tokens.starts[first]), int(tokens.ends[stop - 1])
                text = bisect_right(offsets, start) - 1
                guesses[text].append(Guess(start - offsets[text], end - offsets[text], ranked))
        return [sorted(found) for found in guesses]

    def _list_senses(self, tokens: _Tokens, *places: Labels) -> None:
        uses: dict[Word, Counter[int]] = defaultdict(Counter)
        for first, stop, label in zip(*(column.tolist() for column in places), strict=True):
            if first < stop:
                uses[tuple(tokens.stems[first:stop].tolist())][label] += 1
        self._senses: dict[Word, range] = {}
        self._widths: dict[int, list[int]] = defaultdict(list)
        labels: list[int] = []
        for word in sorted(uses, key=len, reverse=True):
            commonest = [label for label, _ in uses[word].most_common(_CLASSES_OF_A_WORD)]
            self._senses[word] = range(len(labels), len(labels) + len(commonest))
            labels += commonest
            if len(word) not in self._widths[word[0]]:
                self._widths[word[0]].append(len(word))
        self._label = np.array(labels, dtype=np.int64)

    def _candidates(self, tokens: _Tokens) -> _Candidates:
        found, stems, covered = array("q"), tokens.stems.tolist(), 0
        for first, stem in enumerate(stems):
            for width in self._widths.get(stem, ()):
                if senses := self._senses.get(tuple(stems[first : first + width])):
                    for sense in senses:
                        found.extend((first, first + width, sense, first + width <= covered))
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
            tokens.forms[stop + tokens.from_clause_end[stop - 1] - 2],
        ]
        columns = [_mixed(sense, 1), _mixed(sense, tokens.forms[first], 2), _mixed(label, 3), _mixed(stop - first, 4)]
        columns += [_mixed((self._rate[sense] * 10).astype(np.int64), 5)]
        for kind, owner in enumerate((np.zeros_like(sense), sense, label), start=1):
            columns += [_mixed(owner, value, 100 * kind + number) for number, value in enumerate(setting)]
        for kind, owner in enumerate((sense, label), start=1):
            # Words further along in the sentence count wherever they stand: the 為 that makes 以 an appointment.
            columns += [_mixed(owner, value, 1000 * kind) for value in right[1:]]
            columns += [_mixed(owner, value, 1000 * kind + 1) for value in left[1:]]
        return np.stack([(column >> np.uint64(64 - _BITS)).astype(np.int32) for column in columns], axis=1)


def _settings(tokens: _Tokens, candidates: _Candidates) -> Hashes:
    """Keys under which to look for an example of each candidate: with the same neighbours, then with fewer."""
    first, stop, sense, _ = candidates
    left, right, beyond = tokens.forms[first - 1], tokens.forms[stop], tokens.forms[stop + 1]
    shared = [(left, right), (right, beyond), (right,), (left,), ()]
    return np.stack([_mixed(number, sense, *values) for number, values in enumerate(shared)], axis=1)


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
    from scipy.special import expit

    return np.asarray(expit(weights[features].sum(axis=1) + weights[-1]))


def _mixed(*values: NDArray[np.integer] | int) -> Hashes:
    mixed = np.zeros(1, dtype=np.uint64)
    for value in values:
        mixed = ((mixed ^ (mixed >> np.uint64(29))) + np.asarray(value).astype(np.uint64) + np.uint64(1)) * np.uint64(
            0x9E3779B97F4A7C15
        )
    return mixed


def _number(word: str) -> int:
    """Above that of any single character."""
    return (1 << 32) + zlib.crc32(word.encode())


@lru_cache(maxsize=1 << 16)
def _base_form(word: str) -> str:
    from lemminflect import getAllLemmas

    return str(getAllLemmas(word).get("VERB", [word])[0]) if word.isalpha() else word
