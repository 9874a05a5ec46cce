"""Classical Chinese: verbs learned from the corpus itself, starting from its grammatical words.

Nothing marks a verb in this language, but some slots seldom hold anything else: after 遂, after a date,
before a final 之. A word that fills them more often than chance reports events wherever it stands, unless
its neighbours show that it is part of a title or a name. A dictionary speaks for the words that are too
rare to judge. The evidence adds up as log odds.
"""

import re
from collections.abc import Collection, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from taxoloom.corpus.language import HAN
from taxoloom.corpus.triggers.glossary import verb_share
from taxoloom.corpus.triggers.trigger import Trigger
from taxoloom.taxonomy.names import simplified

Mask = NDArray[np.bool_]
Keys = NDArray[np.intp]
Scores = NDArray[np.float64]
Value = TypeVar("Value", bound=np.generic)

_SEQUENCE_ADVERBS = "遂乃"
_NARRATIVE_ADVERBS = "复又因寻仍俄即始悉皆"
_OTHER_ADVERBS = "亦既已必相各尽更并共俱咸甚最尝常数方犹尚颇稍益辄竟再别先亲大"
_MODALS = "欲将能得敢宜应当"
_NEGATIONS = "不未弗无勿莫毋非可"
_NUMERALS = "一二三四五六七八九十百千万"
_PARTICLES = "之其以于而为爲所者也与自矣焉乎哉耳则且若如是此在由及等然故虽盖惟唯或诸每凡我吾臣朕尔汝何安孰"
_EMPTY_VERBS = "曰云谓有用被"
_STEMS, _BRANCHES = "甲乙丙丁戊己庚辛壬癸", "子丑寅卯辰巳午未申酉戌亥"
_CALENDAR = "年月春夏秋冬朔晦闰" + _STEMS
_OUTSIDE_TRIGGERS = _SEQUENCE_ADVERBS + _MODALS + _NEGATIONS + _NUMERALS + _PARTICLES + _EMPTY_VERBS
# These can be half of a trigger (即位, 大赦, 北伐), but never all of it.
_NOT_ALONE = _NARRATIVE_ADVERBS + _OTHER_ADVERBS + _CALENDAR + "日上下中前后东西南北"

_DATE = f"(?:[{_STEMS}][{_BRANCHES}][朔晦]?|[年月春夏秋冬]|是[岁日])[，,] ?"
# 以 A 為 B, "made A a B", is the one construction in which 為 reports an event.
_MAKING = f"(?<![所可足何是无难])以(?![为爲其此之])[{HAN}、]{{1,16}}?(?=[为爲](?!之)[{HAN}]{{2}})"

# Added to the seen and the expected count of a word in a slot, so that one sighting proves little.
_SMOOTHING = 1.5
# The odds that a trigger needs, by the corpus's size: a small one has little evidence to offer.
_BAR_BY_LOG_SIZE = ((4, 6), (2.9, 3.6))
_KNOWN_ODDS = 1.5
_WORD_BOND, _SET_PHRASE_BOND = 0.04, 0.15


class _Stream:
    """All texts as one array, in which a character or a pair of characters is a small number."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.text = "\n\n" + "\n\n".join(map(simplified, texts)) + "\n\n"
        self.starts = np.cumsum([2, *(len(text) + 2 for text in texts)])
        codes = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
        alphabet, self.characters = np.unique(codes, return_inverse=True)
        self.alphabet = list(map(chr, alphabet))
        _, firsts, self.pairs = np.unique(
            self.characters * len(alphabet) + _next(self.characters), return_index=True, return_inverse=True
        )
        self.han = self.among(HAN)
        self.content = self.han & ~self.among(_OUTSIDE_TRIGGERS + _NOT_ALONE)
        self.content &= ~(self.among(_BRANCHES) & _previous(self.among(_STEMS)))
        self.dated = self.after(_DATE)
        # The share of verbs among the dictionary's senses; NaN where it has no entry.
        self.share = _shares(self.alphabet)[self.characters]
        self.pair_share = _shares([self.text[first : first + 2] for first in firsts])[self.pairs]
        # From 0 to 1, how much each character and the next keep to one another.
        counts = _counts(self.characters)
        self.bond = (_counts(self.pairs) - 1) / np.sqrt(counts * _next(counts))

    def among(self, characters: str) -> Mask:
        pattern = re.compile(f"[{characters}]")
        return np.array([bool(pattern.match(character)) for character in self.alphabet])[self.characters]

    def after(self, pattern: str) -> Mask:
        found = np.zeros(len(self.text), dtype=bool)
        found[[match.end() for match in re.finditer(pattern, self.text)]] = True
        return found

    def starts_of(self, words: Collection[str], width: int) -> Mask:
        """Where those of the words that have this width begin."""
        listed = "|".join(re.escape(simplified(word)) for word in words if len(word) == width)
        return self.after(f"(?=(?:{listed or '(?!)'}))")

    def lift(self, slot: Mask | Scores, width: int) -> Scores:
        """The log of how much more often than chance each word fills a slot; near 0 for a rare word."""
        words = self.characters if width == 1 else self.pairs
        expected = np.bincount(words) * slot[self.content].mean()
        lifts: Scores = np.log((np.bincount(words, slot) + _SMOOTHING) / (expected + _SMOOTHING))
        return lifts[words]

    def liking(self, slot: Mask | Scores, width: int) -> Scores:
        """The lift where it is positive: many verbs never follow 遂, and that is not held against them."""
        return np.maximum(self.lift(slot, width), 0)

    def ends_entry(self, width: int) -> Mask:
        """The last word of a dated sentence of one clause, where annals put 薨 and 地震."""
        return self.after(f"{_DATE}(?:(?![以为爲])[{HAN}]){{0,10}}?(?=[{HAN}]{{{width}}}。)")


def find(texts: Sequence[str], known: Collection[str] = ()) -> list[list[Trigger]]:
    """The triggers of each text, of one or two characters, labelled as the text writes them.

    A `known` word reports events, though not where it is negated or, if it is one character, part of a longer word.
    """
    stream = _Stream(texts)
    if not stream.content.any():
        return [[] for _ in texts]
    odds, affirmed = _verb_odds(stream, 1), ~_previous(stream.among(_NEGATIONS))
    odds = np.where(stream.starts_of(known, 1) & affirmed, np.maximum(odds, _KNOWN_ODDS), odds)
    single = _single_triggers(stream, odds)
    double = _double_triggers(stream, single, stream.content & (odds > 0))
    given = stream.starts_of(known, 2) & affirmed
    given &= ~_previous(given)
    double = given | (double & ~_previous(given) & ~_next(given))
    starts = np.flatnonzero(double | (single & ~_previous(double)))
    owners = np.searchsorted(stream.starts, starts, side="right") - 1
    found: list[list[Trigger]] = [[] for _ in texts]
    spans = np.stack([owners, starts - stream.starts[owners], 1 + double[starts]], axis=1)
    for owner, start, width in spans.tolist():
        found[owner].append(Trigger(start, start + width, texts[owner][start : start + width]))
    return found


def _verb_odds(stream: _Stream, width: int) -> Scores:
    """Above 0 where the word of `width` characters that starts there seems to report an event."""
    words, share = (stream.characters, stream.share) if width == 1 else (stream.pairs, stream.pair_share)
    in_sequence = _previous(stream.among(_SEQUENCE_ADVERBS))
    verb_slots = (
        1.5 * in_sequence
        + 0.5 * _previous(stream.among(_NARRATIVE_ADVERBS + "欲将请"))
        + 0.5 * stream.dated
        + 0.5 * _next(stream.among("之") & ~_next(stream.han), width)
        + 0.25 * _previous(stream.among("而"))
        + 0.25 * _next(stream.among("于"), width)
    )
    noun_slots = _previous(stream.among("于与诸")) | _next(stream.among("遂乃亦等"), width)
    of_the_word = (
        stream.liking(verb_slots, width)
        + 0.6 * stream.liking(in_sequence, width)
        + 0.4 * stream.liking(stream.dated, width)
        + 0.3 * stream.lift(stream.ends_entry(width), width)
        + 0.4 * stream.lift(~_next(stream.han, width), width)
        + (share > 0) * stream.liking(~_previous(stream.han), width)
        - 0.5 * stream.liking(noun_slots, width)
        + 0.3 * np.log1p(1e4 * _counts(words) / len(words))
        + 1.5 * np.nan_to_num(share, nan=0.3)
        + (share != 0)
    )
    negated = _previous(stream.among(_NEGATIONS))
    nominal = _previous(stream.among("之其所")) | _next(stream.among("者也"), width)
    bar = np.interp(np.log10(stream.han.sum()), *_BAR_BY_LOG_SIZE)
    odds: Scores = of_the_word + 0.5 * (verb_slots > 0) - 1.5 * negated - 0.7 * nominal - bar
    return odds


def _single_triggers(stream: _Stream, odds: Scores) -> Mask:
    # A character that is half of a longer word, such as 守 in 太守, is no verb there.
    bound = stream.content & _next(stream.content)
    bound |= ~np.isnan(stream.pair_share) & (stream.bond > _SET_PHRASE_BOND)
    doubt = bound * (0.9 * np.log1p(20 * stream.bond) + (stream.pair_share == 0))
    odds = np.where(stream.content & ~_names(stream), odds - doubt - _previous(doubt), -np.inf)
    # Nearly every clause has a verb, so its best candidate gets the benefit of the doubt.
    best = np.maximum.reduceat(odds, np.flatnonzero(~stream.han))[np.cumsum(~stream.han) - 1]
    found = odds + 0.5 * (odds == best) > 0
    # A noun to the dictionary, and nearly always to the corpus, is a state's or a person's name.
    found &= (stream.share > 0) | (_rate(stream.characters, found) > 0.15)
    # What stands alone after a date is a predicate, whatever the dictionary says: 旱, 大水.
    alone = stream.after(f"{_DATE}大?(?=[{HAN}][，,。])") & stream.content
    # So is a word that ends such entries and seldom stands anywhere but at the end of a clause: 薨.
    closes = stream.content & ~_next(stream.han)
    alone |= closes & (_rate(stream.characters, closes) > 0.7) & (stream.lift(stream.ends_entry(1), 1) > 1.5)
    triggers: Mask = found | alone | stream.after(_MAKING)
    return triggers


def _double_triggers(stream: _Stream, single: Mask, verb: Mask) -> Mask:
    usable = stream.han & ~stream.among(_OUTSIDE_TRIGGERS + _CALENDAR)
    double = usable & _next(usable) & (stream.content | _next(stream.content)) & (stream.bond > _WORD_BOND)
    double &= ~_previous(stream.among(_NEGATIONS)) & ~_next(stream.among("者"), 2)
    # Two verbs in a row stay two triggers unless they are a set phrase: 擊破 is a strike and a rout.
    double &= ~(verb & _next(verb)) | (stream.bond > _SET_PHRASE_BOND)
    listed = (stream.pair_share >= 0.5) & (stream.lift(_previous(stream.among("于与诸为")), 2) < 0.5)
    # Titles, such as 參軍, end the clauses that appoint someone.
    double &= stream.lift(stream.after(f"[为爲][{HAN}]{{1,6}}(?=[{HAN}]{{2}}[，,、。])"), 2) < 1
    odds = _verb_odds(stream, 2)
    # Annals have set phrases that the dictionary lacks or calls nouns: 來朝, 地震.
    ends_in_verb = _next(verb) | (np.isnan(stream.pair_share) & verb & _next(stream.share > 0))
    annalistic = (stream.lift(stream.ends_entry(2), 2) > 1) & ends_in_verb & (odds > -1.5)
    annalistic &= (stream.bond > _previous(stream.bond)) & ((stream.share >= 0.5) | (stream.pair_share >= 0))
    double &= (listed & (odds + (single | _next(single)) > -0.5)) | annalistic
    # Of two overlapping pairs, the more tightly bound one stays.
    weaker = _previous(double) & (_previous(stream.bond) >= stream.bond)
    weaker |= _next(double) & (_next(stream.bond) > stream.bond)
    triggers: Mask = double & ~weaker
    return triggers


def _names(stream: _Stream) -> Mask:
    """Characters that one text keeps using as a subject, as a biography does with a man called 勝."""
    owners = np.searchsorted(stream.starts, np.arange(len(stream.text)), side="right")
    keys = np.unique(owners * len(stream.alphabet) + stream.characters, return_inverse=True)[1]
    as_subject = np.bincount(keys, _next(stream.among("遂乃因又亦既等字")))[keys]
    names: Mask = (as_subject >= 2) & (as_subject > 0.08 * _counts(keys))
    return names


def _shares(words: Sequence[str]) -> Scores:
    return np.array([verb_share(word) for word in words], dtype=np.float64)


def _counts(words: Keys) -> Keys:
    return np.bincount(words)[words]


def _rate(words: Keys, holds: Mask) -> Scores:
    """At each position, the share of its word's occurrences for which something holds."""
    rates: Scores = np.bincount(words, holds)[words] / _counts(words)
    return rates


def _previous(values: NDArray[Value]) -> NDArray[Value]:
    return np.roll(values, 1)


def _next(values: NDArray[Value], distance: int = 1) -> NDArray[Value]:
    return np.roll(values, -distance)
