"""One entry to the trigger finders of all languages."""

from collections.abc import Callable, Collection, Sequence

from taxoloom.corpus.language import Language
from taxoloom.corpus.triggers import classical_chinese, english, modern_chinese, other
from taxoloom.corpus.triggers.trigger import Trigger

__all__ = ["Trigger", "find_triggers"]

_FINDERS: dict[Language, Callable[[Sequence[str]], list[list[Trigger]]]] = {
    "english": english.find,
    "modern_chinese": modern_chinese.find,
    "other": other.find,
}


def find_triggers(texts: Sequence[str], language: Language, known: Collection[str] = ()) -> list[list[Trigger]]:
    """Each text's triggers, in order and without overlap.

    Pass the whole corpus at once: the finders learn from it. The order of the texts does not matter.
    `known` words for events help in Classical Chinese, where nothing marks a verb.
    """
    if language == "classical_chinese":
        return classical_chinese.find(texts, known)
    return _FINDERS[language](texts)
