"""A table's rows as documents."""

import json
from collections.abc import Callable, Iterator

from taxoloom.config.inputs import Corpus
from taxoloom.corpus.contents import flaw_in
from taxoloom.corpus.document import Document
from taxoloom.corpus.table import Table, cell_text, column_key
from taxoloom.errors import UserError

_LABEL_COLUMNS = ("label", "labels")


def documents_in(
    table: Table, corpus: Corpus, id_prefix: str, notify: Callable[[str], None]
) -> Iterator[tuple[int, Document]]:
    """Each document with its row's number in the file."""
    text_column = table.main_column(corpus.text, corpus.setting("text"), "text")
    id_column = None if corpus.id is False else table.column(corpus.id, corpus.setting("id"), "id")
    label_column = table.column(corpus.labels, corpus.setting("labels"))
    if not table.has(corpus.text or "text") and corpus.data is None:
        notify(f"{table.source} has one column, so {text_column[:60]!r} was taken as its header.")
    # Known labels must not reach a run by way of the metadata.
    withheld = {text_column, id_column, label_column}
    withheld.update(column for column in table.columns if column_key(column) in _LABEL_COLUMNS)
    row_count = 0
    without_id_or_text = []
    for number, row in table.rows:
        text = row.get(text_column)
        if not isinstance(text, str):
            if isinstance(text, list | dict):
                raise UserError(
                    f"{table.place(number)} has a list or an object under {text_column!r}. "
                    f"Give one row for each text, or set `{corpus.setting('text')}` to another column."
                )
            if isinstance(text, bytes):
                raise UserError(f"{table.place(number)} has bytes under {text_column!r}. Decode them to strings.")
            text = cell_text(text)
        if not (text.strip() or table.keeps_blank_rows) and not any(cell_text(value).strip() for value in row.values()):
            continue
        row_count += 1
        document_id = cell_text(row.get(id_column)).strip() if id_column else f"{id_prefix}{row_count}"
        if not document_id:
            if text.strip():
                raise UserError(
                    f"{table.place(number)} has text but nothing under {id_column!r}. "
                    f"Give it an id, or set `{corpus.setting('id')}` to another column, or to false for row numbers."
                )
            without_id_or_text.append(number)
            continue
        metadata = {column: cell_text(value).strip() for column, value in row.items() if column not in withheld}
        labels = _label_paths(row.get(label_column), table.place(number)) if label_column else ()
        if flaw := flaw_in(text) or flaw_in("".join((document_id, *metadata, *metadata.values()))):
            raise UserError(f"{table.place(number)} {flaw}")
        yield number, Document(document_id, text, metadata, labels, "column" if id_column else "row")
    if without_id_or_text:
        notify(
            f"{table.place(without_id_or_text[0])} has neither id nor text. "
            f"Such rows were passed over ({len(without_id_or_text):,} in all)."
        )


def _label_paths(value: object, place: str) -> tuple[tuple[str, ...], ...]:
    """Each entry of a list is one path, given as a list of names or as "a > b"."""
    problem = f'{place} has labels that cannot be read. Write them as a > b, or as [["a", "b"], ["c"]].'
    if isinstance(value, str) and value.lstrip().startswith(("[[", '["', "['", "[]")):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise UserError(problem) from None
    paths = []
    for entry in value if isinstance(value, list) else [value]:
        names = entry if isinstance(entry, list) else cell_text(entry).split(">")
        if isinstance(entry, dict) or any(isinstance(name, list | dict) for name in names):
            raise UserError(problem)
        if path := tuple(filter(None, (cell_text(name).strip() for name in names))):
            if flaw := flaw_in("".join(path)):
                raise UserError(f"{place} {flaw}")
            paths.append(path)
    return tuple(paths)
