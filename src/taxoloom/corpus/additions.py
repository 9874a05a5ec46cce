"""Which documents of a corpus are new to a run, and under which ids."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from taxoloom.corpus.document import Document
from taxoloom.corpus.sources import first_few
from taxoloom.errors import UserError


def new_documents(
    old: Sequence[Document], given: Sequence[Document], source: str, prefix: str, notify: Callable[[str], None]
) -> list[Document]:
    """An id from a column says which document it is. A row's number does not, and a file can move, so texts must."""
    texts = {document.id: document.text for document in old}
    given = [replace(document, id=prefix + document.id) for document in given]
    named = [document for document in given if document.id_from != "row" and texts.get(document.id) != document.text]
    known = {text for text in texts.values() if text.strip()}
    named = [document for document in named if document.id_from != "file" or document.text not in known]
    if changed := [document.id for document in named if document.id in texts]:
        raise UserError(
            f"The run has other texts under the ids of {len(changed):,} of these documents: {first_few(changed)}. "
            "An update never changes an old document. If these are other documents, set their ids apart, as with "
            "--id-prefix batch2/. If they are corrections, leave them out, or start a new run."
        )
    rows = _new_rows(old, [document for document in given if document.id_from == "row"], notify)
    taken = {*texts, *(document.id for document in named)}
    if any(row.id in taken for row in rows):
        prefixes = (f"{source}:" if number == 1 else f"{source} ({number}):" for number in count(1))
        free = next(option for option in prefixes if all(option + row.id not in taken for row in rows))
        rows = [replace(row, id=free + row.id) for row in rows]
        notify(f"The run has rows with these numbers, so the new rows have ids such as {rows[0].id}.")
    if skipped := len(given) - len(named) - len(rows):
        notify(f"Skipped {skipped:,} of {len(given):,} documents, which the run already has.")
    return named + rows


def _new_rows(old: Sequence[Document], rows: Sequence[Document], notify: Callable[[str], None]) -> list[Document]:
    """Two files can both have a "Great app". Rows are old only where one side mostly repeats the other."""
    unmatched, texts = Counter(document.text for document in old), {row.text for row in rows}
    shared = len(texts & unmatched.keys())
    if 2 * shared <= min(len(texts), len(unmatched)):
        if shared:
            notify(
                f"These rows have no ids, and count as new, though the run has {shared:,} of their texts. "
                "If they overlap with the old rows, remove those, or give both an id column."
            )
        return list(rows)
    new = []
    for row in rows:
        unmatched[row.text] -= 1
        if unmatched[row.text] < 0:
            new.append(row)
    return new
