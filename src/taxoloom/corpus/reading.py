"""From the paths in a config to documents and terms."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from taxoloom.config.inputs import Corpus, Ontology
from taxoloom.corpus.contents import flaw_in
from taxoloom.corpus.document import Document
from taxoloom.corpus.files import KNOWN_FORMATS, PROSE_FORMATS, TABLE_FORMATS, Listing, format_of, list_files
from taxoloom.corpus.prose import NotTei, read_prose
from taxoloom.corpus.rows import documents_in
from taxoloom.corpus.table import Table, cell_text
from taxoloom.corpus.tables import read_tables
from taxoloom.errors import UserError

_NAMES_SHOWN = 5
_ACCOMPANYING_FILES = ("readme", "license", "licence", "sources")

Notify = Callable[[str], None]
Located = tuple[str, Document]
"""A document after the place it was read from."""


def read_corpus(corpus: Corpus, notify: Notify = lambda message: None) -> list[Document]:
    """The documents of a file, folder or glob. Whatever is passed over is told to `notify`."""
    listing = list_files(Path(corpus.path))
    skipped: list[str] = []
    files = _read_whole_files(listing, corpus, skipped)
    is_prose = any(not _accompanies_data(document.id) for _, document in files)
    tables = _read_corpus_tables(listing, corpus, skipped, among_prose=is_prose)
    if tables and not is_prose:
        skipped += [document.id for _, document in files]
        files = []
    skipped += map(listing.name_of, listing.skipped)
    if not files and not tables:
        strays = f" It holds only {_first_few(skipped)}." if skipped else ""
        raise UserError(f"{corpus.path} has no file to read.{strays} {KNOWN_FORMATS}")
    if skipped:
        notify(f"Skipped {len(skipped):,} stray file{'s' * (len(skipped) > 1)}: {_first_few(skipped)}.")
    if files and tables:
        notify(
            f"The corpus mixes whole files with the rows of {_first_few(list(tables))}. "
            "To read one kind only, set `corpus` to a glob such as **/*.txt."
        )
    if files and not tables and (corpus.text or corpus.id or corpus.labels):
        notify(f"{corpus.path} has no table of texts, so the columns named under `corpus` are not used.")
    documents = _with_distinct_ids([*files, *_read_rows(tables, corpus, notify, bool(files))], notify)
    if not any(document.text.strip() for document in documents):
        fix = "Check the file, and that `corpus.text` is the right column." if tables else "Check `corpus`."
        raise UserError(f"{corpus.path} holds no text. {fix}")
    return documents


def stream_corpus(corpus: Corpus, notify: Notify = lambda message: None) -> Iterator[Document]:
    """The documents in the files' order."""
    yield from read_corpus(corpus, notify)


def read_terms(ontology: Ontology) -> list[str]:
    """The distinct entries of one column, sorted."""
    path = Path(ontology.path)
    if format_of(path) not in TABLE_FORMATS:
        raise UserError(f"{path} is not a table. Give an ontology as one of {', '.join(TABLE_FORMATS)}.")
    tables = read_tables(path, ontology.column, ontology.encoding, "enricher.ontologies.encoding")
    table = next((table for table in tables if ontology.column and table.has(ontology.column)), tables[0])
    column = table.main_column(ontology.column, "enricher.ontologies.column")
    terms: set[str] = set()
    for number, row in table.rows:
        if isinstance(value := row.get(column), list | dict):
            raise UserError(f"{table.place(number)} has more than a name under {column!r}. Give one a row.")
        if flaw := flaw_in(term := cell_text(value).strip()):
            raise UserError(f"{table.place(number)} {flaw}")
        terms.add(term)
    terms.discard("")
    if not terms:
        raise UserError(f"{table.source} has no names under {column!r}. List them below that header.")
    return sorted(terms)


def _read_whole_files(listing: Listing, corpus: Corpus, skipped: list[str]) -> list[Located]:
    files = []
    for path in listing.files:
        if format_of(path) in PROSE_FORMATS:
            name = listing.name_of(path)
            try:
                text = read_prose(path, corpus.encoding)
            except NotTei:
                if len(listing.files) == 1:
                    raise
                skipped.append(f"{name} (not TEI)")
            else:
                files.append((str(path), Document(name, text, {"folder": name.rpartition("/")[0]})))
    return files


def _accompanies_data(name: str) -> bool:
    return Path(name).stem.lower() in _ACCOMPANYING_FILES


def _read_corpus_tables(listing: Listing, corpus: Corpus, skipped: list[str], *, among_prose: bool) -> dict[str, Table]:
    """The tables that hold texts, by name. The others, such as an index, are added to `skipped`."""
    wanted = corpus.text or "text"
    # Among text files, a table is a bystander unless the config speaks of its columns.
    optional = among_prose and not corpus.text
    tables = {}
    for path in listing.files:
        if format_of(path) in TABLE_FORMATS:
            name = listing.name_of(path)
            try:
                for table in read_tables(path, wanted, corpus.encoding, "corpus.encoding"):
                    tables[f"{name}:{table.sheet}" if table.sheet else name] = table
            except UserError:
                if not optional:
                    raise
                skipped.append(f"{name} (an unreadable table)")
    chosen = {name: table for name, table in tables.items() if table.has(wanted)}
    if not chosen and not optional:
        # Each of these is read by its only column, or else says which setting is missing.
        chosen = {name: table for name, table in tables.items() if table.columns} or tables
    skipped += [f"{name} (no column {wanted!r})" for name in tables if name not in chosen]
    return chosen


def _read_rows(tables: dict[str, Table], corpus: Corpus, notify: Notify, mixed: bool) -> Iterator[Located]:
    for name, table in tables.items():
        for notice in table.notices:
            notify(notice)
        id_prefix = f"{name}:" if mixed or len(tables) > 1 else ""
        for number, document in documents_in(table, corpus, id_prefix, notify):
            yield table.place(number), document


def _with_distinct_ids(found: Iterable[Located], notify: Notify) -> list[Document]:
    kept: dict[str, Located] = {}
    repeated = []
    for place, document in found:
        if document.id not in kept:
            kept[document.id] = place, document
            continue
        first_place, first = kept[document.id]
        if first.text != document.text:
            raise UserError(
                f"The id {document.id!r} has different texts at {first_place} and at {place}. "
                "Give each text its own id, or set `corpus.id` to another column."
            )
        labels = tuple(dict.fromkeys((*first.labels, *document.labels)))
        kept[document.id] = first_place, replace(first, labels=labels)
        repeated.append(document.id)
    if repeated:
        ids = _first_few(list(dict.fromkeys(repeated)))
        notify(f"Rows with a repeated id and the same text were kept once ({len(repeated):,} dropped): {ids}.")
    return [document for _, document in kept.values()]


def _first_few(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_NAMES_SHOWN]).encode(errors="replace").decode()
    return shown if len(names) <= _NAMES_SHOWN else f"{shown} and {len(names) - _NAMES_SHOWN:,} more"
