"""Which language a corpus is in, as far as the local mode needs to know."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from taxoloom.taxonomy.names import simplified

Language = Literal["english", "classical_chinese", "modern_chinese", "other"]

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"

_SAMPLED_TEXTS = 2000
_SAMPLED_CHARACTERS = 5000
_ENGLISH_MARKERS = frozenset(
    {"the", "and", "of", "to", "is", "it", "this", "that", "with", "for", "my", "you", "what", "how", "not"}
)
_FOREIGN_MARKERS = frozenset(
    {"de", "la", "le", "les", "el", "que", "et", "der", "und", "ist", "nicht", "che", "het", "een", "est"}
    | {"não", "och", "yang", "nie", "bir", "ut", "cum"}
)


def detect_language(texts: Sequence[str]) -> Language:
    """The main language, from an even sample of the texts."""
    step = max(1, len(texts) // _SAMPLED_TEXTS)
    sample = " ".join(text[:_SAMPLED_CHARACTERS] for text in texts[::step]).casefold()
    runs = simplified(" ".join(re.findall(f"[{HAN}]+", sample)))
    han = Counter(runs.replace(" ", ""))
    words = Counter(re.findall(rf"[^\W\d_{HAN}]+", sample))
    if han.total() > words.total():
        if len(re.findall("[\u3040-\u30ff]", sample)) > 0.1 * han.total():
            return "other"
        return "modern_chinese" if _is_modern(runs, han) else "classical_chinese"
    plain = sum(count for word, count in words.items() if word.isascii())
    english = sum(words[word] for word in _ENGLISH_MARKERS)
    foreign = sum(words[word] for word in _FOREIGN_MARKERS)
    # Lists of phrases have hardly any markers of either kind.
    is_foreign = foreign > max(english, 0.005 * words.total())
    # Wrongly decoded apostrophes make many words look foreign, but leave the markers alone.
    is_plain = plain >= 0.95 * words.total() or english > 0.08 * words.total()
    return "english" if is_plain and not is_foreign else "other"


def _is_modern(runs: str, han: Counter[str]) -> bool:
    def share(characters: str) -> float:
        return sum(han[character] for character in characters) / han.total()

    if share("的了们这吗很个没怎么呢吧") > 0.008:
        return True
    if share("之也曰矣其而乃") > 0.005:
        return False
    import rjieba

    # Titles and product names have no particles, but consist of compounds. In the histories, two thirds at most do.
    return sum(len(word) for word in rjieba.cut(runs, False) if len(word) > 1) > 0.8 * han.total()


def language_to_write_in(texts: Sequence[str], language: Language) -> str:
    """The corpus's language, as a prompt names it."""
    if language in ("english", "other"):
        return "English" if language == "english" else "the language of the source texts"
    han = "".join(re.findall(f"[{HAN}]", "".join(text[:_SAMPLED_CHARACTERS] for text in texts[:200])))
    changed = sum(before != after for before, after in zip(han, simplified(han), strict=True))
    return f"modern Chinese, in {'traditional' if changed > 0.05 * len(han) else 'simplified'} script"
