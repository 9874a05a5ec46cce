"""Which of a corpus's files are documents, which are tables of documents, and which are strays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from taxoloom.config.inputs import Corpus
from taxoloom.corpus.document import Document
from taxoloom.corpus.files import KNOWN_FORMATS, PROSE_FORMATS, TABLE_FORMATS, Listing, format_of
from taxoloom.corpus.prose import is_other_xml, read_prose
from taxoloom.corpus.rows import documents_in
from taxoloom.corpus.table import Table
from taxoloom.corpus.tables import read_tables
from taxoloom.corpus.xlsx import SheetChoice
from taxoloom.errors import UserError

NAMES_SHOWN = 5
_ACCOMPANYING_FILES = ("readme", "license", "licence", "sources")

Notify = Callable[[str], None]


@dataclass(frozen=True)
class Sources:
    corpus: Corpus
    files: dict[str, Path]
    """Those that are one document each, by name."""
    tables: dict[str, Table]

    def __len__(self) -> int:
        return len(self.files) + sum(len(table.rows) for table in self.tables.values())

    @property
    def has_own_ids(self) -> bool:
        return self.corpus.id is not False and any(table.has(self.corpus.id or "id") for table in self.tables.values())

    def documents(self, notify: Notify) -> Iterator[tuple[str, Document]]:
        """Each after the place that it was read from."""
        for name, path in self.files.items():
            metadata = {"folder": name.rpartition("/")[0]}
            yield str(path), Document(name, read_prose(path, self.corpus), metadata, id_from="file")
        for name, table in self.tables.items():
            for notice in table.notices:
                notify(notice)
            id_prefix = f"{name}:" if self.files or len(self.tables) > 1 else ""
            for number, document in documents_in(table, self.corpus, id_prefix, notify):
                yield table.place(number), document


def choose_sources(listing: Listing, corpus: Corpus, notify: Notify, most_rows: int | None = None) -> Sources:
    skipped: list[str] = []
    files = _whole_files(listing, corpus, skipped)
    is_prose = not all(map(accompanies_data, files))
    tables = _tables_of_texts(listing, corpus, skipped, most_rows, among_prose=is_prose)
    if tables and not is_prose:
        skipped += files
        files = {}
    skipped += map(listing.name_of, listing.skipped)
    if not files and not tables:
        strays = f" It holds only {first_few(skipped)}." if skipped else ""
        raise UserError(f"{corpus.path} has no file to read.{strays} {KNOWN_FORMATS}")
    if skipped:
        notify(f"Skipped {len(skipped):,} stray file{'s' * (len(skipped) > 1)}: {first_few(skipped)}.")
    if files and tables:
        notify(
            f"The corpus mixes whole files with the rows of {first_few(list(tables))}. "
            "To read one kind only, give a glob such as **/*.txt."
        )
    if files and not tables and (corpus.text or corpus.id or corpus.labels):
        notify(f"{corpus.path} has no table of texts, so the columns that were named are not used.")
    if corpus.sheet and ".xlsx" not in map(format_of, listing.files):
        notify(f"{corpus.path} has no workbook, so `{corpus.setting('sheet')}` is not used.")
    return Sources(corpus, files, tables)


def accompanies_data(name: str) -> bool:
    return Path(name).stem.lower() in _ACCOMPANYING_FILES


def first_few(names: Sequence[str]) -> str:
    shown = ", ".join(names[:NAMES_SHOWN]).encode(errors="replace").decode()
    return shown if len(names) <= NAMES_SHOWN else f"{shown} and {len(names) - NAMES_SHOWN:,} more"


def _whole_files(listing: Listing, corpus: Corpus, skipped: list[str]) -> dict[str, Path]:
    files = {}
    for path in listing.files:
        if format_of(path) in PROSE_FORMATS:
            if len(listing.files) > 1 and is_other_xml(path, corpus):
                skipped.append(f"{listing.name_of(path)} (not TEI)")
            else:
                files[listing.name_of(path)] = path
    return files


def _tables_of_texts(
    listing: Listing, corpus: Corpus, skipped: list[str], most_rows: int | None, *, among_prose: bool
) -> dict[str, Table]:
    """By name. The others, such as an index, are added to `skipped`."""
    wanted = corpus.text or "text"
    # Among text files, a table is a bystander unless the config speaks of its columns.
    optional = among_prose and not (corpus.text or corpus.sheet)
    sheet = SheetChoice(corpus.sheet, corpus.setting("sheet")) if corpus.sheet else None
    tables = {}
    for path in listing.files:
        if format_of(path) in TABLE_FORMATS:
            name = listing.name_of(path)
            try:
                for table in read_tables(
                    path, wanted, corpus.encoding, corpus.setting("encoding"), most_rows, sheet=sheet
                ):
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
