"""What a sample of a corpus shows about it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Literal

from taxoloom.config.inputs import Corpus
from taxoloom.corpus.columns import likely_id_column, likely_text_columns, possible_id_column, tells_apart
from taxoloom.corpus.files import PROSE_FORMATS, format_of
from taxoloom.corpus.language import Language, detect_language
from taxoloom.corpus.reading import documents_of, listing_of, open_corpus
from taxoloom.corpus.sources import Notify, Sources
from taxoloom.corpus.table import Table
from taxoloom.errors import UserError

_SAMPLED_FILES = 40
_SAMPLED_ROWS = 10_000
_CHAPTER_CHARACTERS = 3000
"""Abstracts, reviews and tickets are shorter."""
_ENOUGH_CLASSICAL_CHARACTERS = 100_000
THIN_CORPUS = (
    "With no model, Classical Chinese is learned from the corpus alone, and under about "
    f"{_ENOUGH_CLASSICAL_CHARACTERS:,} characters the result is noisy. More text, or a model, does better."
)

Extract = Literal["events", "spans", "none"]


@dataclass(frozen=True)
class Survey:
    corpus: Corpus
    """With the columns that it needs named."""
    other_texts: list[str]
    """Columns that could as well be the text."""
    unchecked_id: str | None
    """A column that would do as the ids of the sample, but was not taken."""
    documents: int
    """In the sample."""
    is_whole: bool
    """Whether the sample is all of the corpus."""
    typical_length: int
    language: Language
    extract: Extract
    is_thin: bool


def is_thin(texts: Sequence[str]) -> bool:
    """Whether `THIN_CORPUS` holds for a local run."""
    return sum(map(len, texts)) < _ENOUGH_CLASSICAL_CHARACTERS and detect_language(texts) == "classical_chinese"


def fitting_extract(texts: Sequence[str]) -> Extract:
    is_long, language = _typical_length(texts) >= _CHAPTER_CHARACTERS, detect_language(texts)
    # Without a model, events are found well in these two languages only.
    if language == "classical_chinese" or (is_long and language == "english"):
        return "events"
    return "spans" if is_long else "none"


def survey(corpus: Corpus, notify: Notify) -> Survey:
    whole = listing_of(corpus)
    prose = _spread([path for path in whole.files if format_of(path) in PROSE_FORMATS])
    tables = _spread([path for path in whole.files if format_of(path) not in PROSE_FORMATS])
    listing = replace(whole, files=prose + tables)
    most_rows = _SAMPLED_ROWS // (len(tables) or 1)
    sources = open_corpus(corpus, listing, lambda message: None, most_rows)
    is_whole = len(listing.files) == len(whole.files) and all(len(t.rows) < most_rows for t in sources.tables.values())
    other_texts: list[str] = []
    unchecked_id = None
    if sources.tables:
        # Beside a table of texts there may be an index, or a sheet of notes.
        largest = max(sources.tables.values(), key=lambda table: len(table.rows))
        if not (corpus.text or largest.has("text") or len(largest.columns) < 2):
            guess, *other_texts = _text_columns(largest, corpus)
            corpus = corpus.model_copy(update={"text": guess})
        if corpus.id is None:
            chosen, unchecked_id = _id_columns(open_corpus(corpus, listing, lambda message: None, most_rows))
            # An id that repeats beyond the sample would stop the run.
            if chosen and not is_whole:
                unchecked_id = chosen
                chosen = False if sources.has_own_ids else None
            corpus = corpus.model_copy(update={"id": chosen})
    texts = [document.text for document in documents_of(open_corpus(corpus, listing, notify, most_rows), notify)]
    length, language = _typical_length(texts), detect_language(texts)
    extract, thin = fitting_extract(texts), is_whole and is_thin(texts)
    return Survey(corpus, other_texts, unchecked_id, len(texts), is_whole, length, language, extract, thin)


def _typical_length(texts: Sequence[str]) -> int:
    return int(median(len(text) for text in texts if text.strip()))


def _text_columns(table: Table, corpus: Corpus) -> list[str]:
    setting = corpus.setting("text")
    if found := likely_text_columns(table.columns, [row for _, row in table.rows]):
        return found
    raise UserError(f"{table.source} has no column that holds words. If one is the text, name it with `{setting}`.")


def _id_columns(sources: Sources) -> tuple[str | Literal[False] | None, str | None]:
    """The choice, which is `None` where the default will do, and a column that might replace row numbers."""
    text = sources.corpus.text or "text"
    columns = list(dict.fromkeys(column for table in sources.tables.values() for column in table.columns))
    rows = [row for table in sources.tables.values() for _, row in table.rows]
    if sources.has_own_ids and tells_apart("id", rows, text):
        return None, None
    if named := likely_id_column(columns, rows, text):
        return named, None
    return False if sources.has_own_ids else None, possible_id_column(columns, rows, text)


def _spread(paths: list[Path]) -> list[Path]:
    return paths[:: math.ceil(len(paths) / _SAMPLED_FILES) or 1]
