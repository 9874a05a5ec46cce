"""BCP 47 tags for a taxonomy's texts. A text gets none where its language is not known."""

import re
from collections.abc import Sequence

from taxoloom.corpus.language import HAN, detect_language, language_to_write_in
from taxoloom.runs.folder import RunFolder

_HAS_HAN = re.compile(f"[{HAN}]")
_ENGLISH_WORD = re.compile(r"\b(?:the|and|with|that)\b", re.IGNORECASE)


def language_tag(texts: Sequence[str]) -> str:
    language = detect_language(texts)
    if language in ("english", "other"):
        return "en" if language == "english" else ""
    return "zh-Hant" if "traditional" in language_to_write_in(texts, language) else "zh-Hans"


def tag_of_corpus(folder: RunFolder) -> str:
    sample = folder.db.execute("SELECT substr(text, 1, 5000) FROM documents ORDER BY position LIMIT 200")
    return language_tag([text for (text,) in sample])


def tags_for(texts: Sequence[str], corpus_tag: str | None) -> dict[str, str]:
    """Chinese names may stand beside English ones. `corpus_tag` is None if the texts need not follow a corpus."""
    if corpus_tag == "":
        return {}
    with_han = [text for text in texts if _HAS_HAN.search(text)]
    others = [text for text in texts if not _HAS_HAN.search(text)]
    # Bare names in Latin letters pass for English, so there must be a second sign of it.
    is_english = language_tag(others) == "en" and (corpus_tag == "en" or any(map(_ENGLISH_WORD.search, others)))
    is_japanese = any(re.search("[\u3041-\u30fa]", text) for text in texts)
    tags = dict.fromkeys(others, "en" if is_english else "")
    return tags | dict.fromkeys(with_han, "" if is_japanese else language_tag(with_han))
