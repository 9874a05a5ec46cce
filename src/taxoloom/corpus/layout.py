"""Reading a new corpus by the columns and the folders of a run's own."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from taxoloom.config.inputs import IN_MEMORY, Corpus
from taxoloom.corpus.document import Document
from taxoloom.corpus.reading import listing_of, open_corpus
from taxoloom.corpus.sources import Notify
from taxoloom.corpus.table import Table
from taxoloom.errors import UserError

_ROWS_SEEN = 1000


def laid_out_like(own: Corpus, new: Corpus, notify: Notify) -> Corpus:
    """`new` with the text and id columns of `own`, where it has them and names no others."""
    if own.text and not new.text and has_column(named := new.model_copy(update={"text": own.text}), own.text):
        new = named
    if new.id is not None or own.id is None:
        return new
    if own.id is False or has_column(new, own.id):
        return new.model_copy(update={"id": own.id})
    if new.data is None and has_column(new, own.text or "text"):
        notify(f"{new.path} lacks the run's column of ids, {own.id!r}. If it has another, name it with --id.")
    return new


def filed_like(own: Corpus, old: Sequence[Document], new: Corpus, given: Sequence[Document]) -> list[Document]:
    """Whole files get the id and the folder that they would have had in `own`, whose documents are `old`."""
    old_folders = [document.metadata["folder"] for document in old if document.metadata.keys() == {"folder"}]
    folders = [document.metadata["folder"] for document in given if document.id_from == "file"]
    if not (old_folders and folders):
        return list(given)
    base = listing_of(new).base.resolve()
    above = base.name if any(old_folders) and not any(folders) else ""
    # The run's corpus may be gone, or lie elsewhere.
    with suppress(UserError, ValueError):
        if own.path != IN_MEMORY:
            above = base.relative_to(listing_of(own).base.resolve()).as_posix()

    def filed(document: Document) -> Document:
        name = PurePosixPath(above, document.id).as_posix()
        return replace(document, id=name, metadata={"folder": name.rpartition("/")[0]})

    return [filed(document) if document.id_from == "file" else document for document in given]


def has_column(corpus: Corpus, name: str, most_rows: int | None = _ROWS_SEEN) -> bool:
    """Whether each of its tables of texts has it."""
    tables = tables_of(corpus, most_rows)
    return bool(tables) and all(table.has(name) for table in tables)


def tables_of(corpus: Corpus, most_rows: int | None = _ROWS_SEEN) -> list[Table]:
    try:
        return list(open_corpus(corpus, listing_of(corpus), lambda message: None, most_rows).tables.values())
    except UserError:
        # Reading the corpus will say what is wrong with it.
        return []
