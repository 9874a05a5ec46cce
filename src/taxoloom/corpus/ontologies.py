"""The terms of an ontology's table."""

from pathlib import Path

from taxoloom.config.inputs import Ontology
from taxoloom.corpus.contents import flaw_in, size_of, too_large
from taxoloom.corpus.files import TABLE_FORMATS, format_of
from taxoloom.corpus.table import cell_text
from taxoloom.corpus.tables import read_tables
from taxoloom.errors import UserError

MAX_ONTOLOGY_BYTES = 100_000_000
MAX_ONTOLOGY_ROWS = 500_000
MAX_TERM_CHARACTERS = 1000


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
