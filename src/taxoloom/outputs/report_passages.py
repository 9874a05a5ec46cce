"""Cutting the passage around a mention out of its document."""

from taxoloom.corpus.segments import passage
from taxoloom.outputs.report_index import MentionIndex
from taxoloom.outputs.report_shapes import Passage
from taxoloom.runs.folder import RunFolder

_REACH = 120
_LONGEST_QUOTE = 300


class PassageCutter:
    """Reads each document once, and only those that it is asked for."""

    def __init__(self, folder: RunFolder, index: MentionIndex) -> None:
        self._db, self._index = folder.db, index
        self._documents: dict[int, tuple[str, str]] = {}

    def cut(self, lot: int) -> Passage:
        is_mention = self._index.kind[lot] < len(self._index.types)
        query = f"SELECT document, start, end FROM {'mentions' if is_mention else 'gaps'} WHERE rowid = ?"
        position, start, end = self._db.execute(query, (int(self._index.row[lot]),)).fetchone()
        if position not in self._documents:
            query = "SELECT id, text FROM documents WHERE position = ?"
            self._documents[position] = tuple(self._db.execute(query, (position,)).fetchone())
        id_, text = self._documents[position]
        if is_mention and self._index.summary.unit == "mention":
            left, right = passage(text, start, end, _REACH)
            return Passage(id_, text[left:start], _clipped(text[start:end]), text[end:right])
        # An empty span stands for the whole document.
        return Passage(id_, _clipped(text[start:end] or text), "", "")


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"
