"""Cutting the passage around a mention out of its document, and finding the passages that have certain words."""

import json
import re
from collections.abc import Sequence

import numpy as np

from taxoloom.corpus.segments import passage
from taxoloom.outputs.report_index import Integers, MentionIndex
from taxoloom.outputs.report_search import lowered
from taxoloom.outputs.report_shapes import Passage
from taxoloom.outputs.tables import PASSAGE_REACH
from taxoloom.runs.folder import RunFolder

_LONGEST_QUOTE = 300


class PassageCutter:
    """Reads each document once, and only those that it is asked for. `words` come from `word_patterns`."""

    def __init__(self, folder: RunFolder, index: MentionIndex, words: Sequence[re.Pattern[str]] = ()) -> None:
        self._folder, self._db, self._index, self._words = folder, folder.db, index, words
        self._documents: dict[int, tuple[str, str]] = {}
        self._kinds_with_triggers = len(index.types) if index.summary.unit == "mention" else 0

    def cut(self, lot: int) -> Passage:
        is_mention = self._index.kind[lot] < len(self._index.types)
        query = f"SELECT document, start, end FROM {'mentions' if is_mention else 'gaps'} WHERE rowid = ?"
        position, start, end = self._db.execute(query, (int(self._index.row[lot]),)).fetchone()
        if position not in self._documents:
            query = "SELECT id, text FROM documents WHERE position = ?"
            self._documents[position] = tuple(self._db.execute(query, (position,)).fetchone())
        id_, text = self._documents[position]
        if self._index.kind[lot] < self._kinds_with_triggers:
            left, right = passage(text, start, end, PASSAGE_REACH)
            return Passage(id_, text[left:start], self._clipped(text[start:end]), text[end:right])
        # An empty span stands for the whole document.
        return Passage(id_, self._clipped(text[start:end] or text), "", "")

    def with_the_words(self, lots: Integers) -> Integers:
        """Those whose passage has every word. Only one document is held at a time."""
        index, searches = self._index, [word.search for word in self._words]
        lots = lots[np.argsort(index.document[lots])]
        positions, firsts = np.unique(index.document[lots], return_index=True)
        bounds, spans, found = [*firsts.tolist(), len(lots)], index.spans(self._folder), []
        query = "SELECT text FROM documents WHERE position IN (SELECT value FROM json_each(?)) ORDER BY position"
        for number, (text,) in enumerate(self._db.execute(query, (json.dumps(positions.tolist()),))):
            lower = lowered(text)
            if not all(search(lower) for search in searches):
                continue
            own = lots[bounds[number] : bounds[number + 1]]
            for lot, kind, (start, end) in zip(
                own.tolist(), index.kind[own].tolist(), spans[own].tolist(), strict=True
            ):
                if kind >= self._kinds_with_triggers:
                    left, right = (start, end) if start < end else (0, len(text))
                # Looking nearby costs far less than finding the sentence.
                elif searches[0](lower, start - PASSAGE_REACH, end + PASSAGE_REACH):
                    left, right = passage(text, start, end, PASSAGE_REACH)
                else:
                    continue
                if all(search(lower, left, right) for search in searches):
                    found.append(lot)
        return np.array(found, np.intp)

    def _clipped(self, text: str) -> str:
        """From the start, unless that would hide the word that was sought."""
        if self._words and (found := self._words[0].search(lowered(text))) and found.end() > _LONGEST_QUOTE:
            text = f"…{text[max(0, found.start() - PASSAGE_REACH) :]}"
        return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"
