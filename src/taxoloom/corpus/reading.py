"""From a config's corpus to its documents."""

import re
from collections.abc import Iterator
from pathlib import Path

from taxoloom.config.inputs import IN_MEMORY, Corpus
from taxoloom.corpus.contents import size_of
from taxoloom.corpus.document import Document
from taxoloom.corpus.files import Listing, list_files
from taxoloom.corpus.ids import distinct_documents
from taxoloom.corpus.in_memory import table_of
from taxoloom.corpus.sources import Notify, Sources, choose_sources
from taxoloom.errors import UserError

MAX_DOCUMENTS = 10_000_000
MAX_CORPUS_BYTES = 4_000_000_000
"""These two hold for a corpus that is kept in memory. A stream has neither."""

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_TAKE_A_SAMPLE = "Build the taxonomy on a sample, then label the rest with: taxoloom classify"


def stream_corpus(corpus: Corpus, notify: Notify = lambda message: None) -> Iterator[Document]:
    """The documents of a file, folder or glob, in the files' order. Whatever is passed over is told to `notify`."""
    yield from documents_of(open_corpus(corpus, listing_of(corpus), notify), notify)


def read_corpus(corpus: Corpus, notify: Notify = lambda message: None) -> list[Document]:
    """What `stream_corpus` gives, all at once."""
    listing, room = listing_of(corpus), MAX_CORPUS_BYTES
    for path in listing.files:
        if (room := room - size_of(path, room)) < 0:
            raise UserError(f"{corpus.path} is over the limit of {MAX_CORPUS_BYTES:,} bytes a run. {_TAKE_A_SAMPLE}")
    sources = open_corpus(corpus, listing, notify, MAX_DOCUMENTS + 1)
    if len(sources) > MAX_DOCUMENTS:
        raise UserError(f"{corpus.path} is over the limit of {MAX_DOCUMENTS:,} documents a run. {_TAKE_A_SAMPLE}")
    return list(documents_of(sources, notify))


def listing_of(corpus: Corpus) -> Listing:
    return Listing(Path()) if corpus.path == IN_MEMORY else list_files(Path(corpus.path))


def open_corpus(corpus: Corpus, listing: Listing, notify: Notify, most_rows: int | None = None) -> Sources:
    if corpus.path != IN_MEMORY:
        return choose_sources(listing, corpus, notify, most_rows)
    if corpus.data is None:
        raise UserError(
            "This corpus was a list or a DataFrame. To read it in another way, give it again from Python, "
            'as in overrides={"corpus.data": frame}.'
        )
    return Sources(corpus, {}, {"data": table_of(corpus.data, corpus.text or "text", most_rows)})


def documents_of(sources: Sources, notify: Notify) -> Iterator[Document]:
    corpus, has_text = sources.corpus, False
    # A wrong legacy encoding often decodes without an error, so its owner is shown what came out.
    is_unshown = corpus.encoding != "utf-8"
    for document in distinct_documents(sources, notify):
        has_text = has_text or bool(document.text.strip())
        if is_unshown and (found := _NOT_ASCII.search(document.text)):
            is_unshown = False
            words = " ".join(document.text[max(0, found.start() - 10) : found.start() + 30].split())
            notify(f'Read as {corpus.encoding}, the text has "{words}". If that is garbled, it has another encoding.')
        yield document
    if not has_text:
        fix = f", and that `{corpus.setting('text')}` is the right column" if sources.tables else ""
        raise UserError(f"{corpus.path} holds no text. Check what it holds{fix}.")
