"""Each id once. The ids seen are kept on disk, so that memory does not grow with the corpus."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from taxoloom.corpus.document import Document
from taxoloom.corpus.sources import NAMES_SHOWN, Notify, Sources
from taxoloom.errors import UserError


def distinct_documents(sources: Sources, notify: Notify) -> Iterator[Document]:
    """A repeated row is dropped, but its labels count."""
    later_labels: dict[str, list[Sequence[str]]] = defaultdict(list)
    if sources.corpus.labels:
        for document, is_repeat in _marked(sources, lambda message: None):
            if is_repeat:
                later_labels[document.id] += document.labels
    repeat_count = 0
    examples: dict[str, None] = {}
    for document, is_repeat in _marked(sources, notify):
        if is_repeat:
            repeat_count += 1
            if len(examples) < NAMES_SHOWN:
                examples[document.id] = None
        elif document.id in later_labels:
            yield replace(document, labels=tuple(dict.fromkeys((*document.labels, *later_labels[document.id]))))
        else:
            yield document
    if repeat_count:
        ids = ", ".join(examples) + (" and others" if repeat_count > len(examples) == NAMES_SHOWN else "")
        notify(f"Rows with a repeated id and the same text were kept once ({repeat_count:,} dropped): {ids}.")


def _marked(sources: Sources, notify: Notify) -> Iterator[tuple[Document, bool]]:
    if not sources.has_own_ids:
        yield from ((document, False) for _, document in sources.documents(notify))
        return
    # With no name, SQLite makes a temporary file and removes it.
    with closing(sqlite3.connect("", check_same_thread=False)) as seen:
        seen.execute("CREATE TABLE seen (id TEXT PRIMARY KEY, text_hash INTEGER) WITHOUT ROWID")
        for place, document in sources.documents(notify):
            entry = (document.id, hash(document.text))
            is_repeat = not seen.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", entry).rowcount
            if is_repeat and not seen.execute("SELECT 1 FROM seen WHERE id = ? AND text_hash = ?", entry).fetchone():
                first = next(at for at, other in sources.documents(lambda message: None) if other.id == document.id)
                raise UserError(
                    f"The id {document.id!r} has different texts at {first} and at {place}. "
                    f"Set `{sources.corpus.setting('id')}` to another column, or to false for row numbers."
                )
            yield document, is_repeat
