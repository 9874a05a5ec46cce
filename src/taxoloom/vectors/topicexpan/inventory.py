"""The phrases that a corpus contains: all that the model learns from, and all that it may say."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from taxoloom.corpus.language import Language
from taxoloom.corpus.phrases import Phrase, phrases
from taxoloom.corpus.quotes import folded
from taxoloom.taxonomy.names import name_key, tidy
from taxoloom.vectors.embedder import Labels

NONE = -1
CHARACTERS_READ = 1000

_MOST = 20_000
_MOST_IN_A_TEXT = 48
_LONGEST = 60


class Inventory(NamedTuple):
    phrases: list[Phrase]
    held: Labels
    """Each text's phrases, padded with `NONE`."""


def extracted(texts: Sequence[str], language: Language) -> Inventory:
    return _inventory(texts, (phrases(text[:CHARACTERS_READ], language) for text in texts))


def listed(texts: Sequence[str], lists: Iterable[Iterable[str]], language: Language) -> Inventory:
    return _inventory(texts, ((as_phrase(text, language) for text in each if tidy(text)) for each in lists))


def as_phrase(text: str, language: Language) -> Phrase:
    """Given words as one phrase, equal to the extracted phrases that have the same stems."""
    text = tidy(text.replace("_", " "))
    found = list(phrases(text, language))
    whole = next((phrase for phrase in found if folded(phrase.text) == folded(text)), None)
    stems = tuple(dict.fromkeys(stem for phrase in found for stem in phrase.stems))
    return whole._replace(text=text) if whole else Phrase(text, stems or (name_key(text),), nominal=len(stems) > 1)


def _inventory(texts: Sequence[str], found: Iterable[Iterable[Phrase]]) -> Inventory:
    """The commonest phrases that stand, word for word, in some text."""
    numbers: dict[str, int] = {}
    readings: Counter[tuple[int, Phrase]] = Counter()
    verbatim: set[int] = set()
    rows = []
    for text, candidates in zip(texts, found, strict=True):
        plain, own = folded(text), {}
        for phrase in candidates:
            if len(key := folded(phrase.text)) <= _LONGEST:
                own[number := numbers.setdefault(key, len(numbers))] = phrase
                if number not in verbatim and key in plain:
                    verbatim.add(number)
        readings.update(own.items())
        rows.append(list(own))
    uses = Counter(number for row in rows for number in row if number in verbatim).most_common(_MOST + 1)
    fewest = uses[-1][1] + 1 if len(uses) > _MOST else 1
    kept = {number: place for place, (number, count) in enumerate(uses) if count >= fewest}
    usual = {number: phrase for (number, phrase), _ in reversed(readings.most_common()) if number in kept}
    held = np.full((len(texts), _MOST_IN_A_TEXT), NONE, dtype=np.int64)
    for row, own_numbers in zip(held, rows, strict=True):
        places = [kept[number] for number in own_numbers if number in kept][:_MOST_IN_A_TEXT]
        row[: len(places)] = places
    return Inventory([usual[number] for number in kept], held)


def fitness_as_name(phrase: Phrase) -> float:
    """What a phrase's form is worth, as a cosine: a lone verb or adjective names no topic."""
    if len(phrase.stems) == 1:
        return 0.0 if phrase.nominal else -0.2
    return 0.03 if phrase.nominal else 0.0
