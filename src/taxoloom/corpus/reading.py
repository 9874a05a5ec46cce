"""From the paths in a config to documents and terms."""

import re
from collections.abc import Iterator
from pathlib import Path

from taxoloom.config.inputs import IN_MEMORY, Corpus, Ontology
from taxoloom.corpus.contents import flaw_in, size_of, too_large
from taxoloom.corpus.document import Document
from taxoloom.corpus.files import TABLE_FORMATS, Listing, format_of, list_files
from taxoloom.corpus.ids import distinct_documents
from taxoloom.corpus.in_memory import table_of
from taxoloom.corpus.sources import Notify, Sources, choose_sources
from taxoloom.corpus.table import cell_text
from taxoloom.corpus.tables import read_tables
from taxoloom.errors import UserError

MAX_DOCUMENTS = 10_000_000
MAX_CORPUS_BYTES = 4_000_000_000
"""These two hold for a corpus that is kept in memory. A stream has neither."""
MAX_ONTOLOGY_BYTES = 100_000_000
MAX_ONTOLOGY_ROWS = 500_000
MAX_TERM_CHARACTERS = 1000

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


def read_terms(ontology: Ontology) -> list[str]:
    """The distinct entries of one column, sorted."""
    path = Path(ontology.path)
    if format_of(path) not in TABLE_FORMATS:
        raise UserError(f"{path} is not a table. Give an ontology as one of {', '.join(TABLE_FORMATS)}.")
    if size_of(path, MAX_ONTOLOGY_BYTES) > MAX_ONTOLOGY_BYTES:
        raise too_large(path, MAX_ONTOLOGY_BYTES)
    tables = read_tables(
        path, ontology.column, ontology.encoding, "enricher.ontologies.encoding", MAX_ONTOLOGY_ROWS + 1
    )
    table = next((table for table in tables if ontology.column and table.has(ontology.column)), tables[0])
    column = table.main_column(ontology.column, "enricher.ontologies.column")
    if len(table.rows) > MAX_ONTOLOGY_ROWS:
        raise UserError(f"{table.source} is over the limit of {MAX_ONTOLOGY_ROWS:,} rows an ontology. Shorten it.")
    terms: set[str] = set()
    for number, row in table.rows:
        if isinstance(value := row.get(column), list | dict):
            raise UserError(f"{table.place(number)} has more than a name under {column!r}. Give one a row.")
        if len(term := cell_text(value).strip()) > MAX_TERM_CHARACTERS:
            raise UserError(
                f"{table.place(number)} is over the limit of {MAX_TERM_CHARACTERS:,} characters a term. "
                "Set `enricher.ontologies.column` to the column of names."
            )
        if flaw := flaw_in(term):
            raise UserError(f"{table.place(number)} {flaw}")
        terms.add(term)
    terms.discard("")
    if not terms:
        raise UserError(f"{table.source} has no names under {column!r}. List them below that header.")
    return sorted(terms)
