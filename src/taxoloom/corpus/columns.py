"""Which columns of a table look like its texts and its ids. Only `init` guesses; a run never does."""

import re
from collections.abc import Sequence

from taxoloom.corpus.language import HAN
from taxoloom.corpus.table import cell_text, column_key

Sample = Sequence[dict[str, object]]

_TEXT_NAMES = frozenset(
    {"text", "body", "content", "review", "comment", "message", "description", "abstract", "feedback", "sentence"}
    | {"utterance", "query", "正文", "内容", "內容", "文本", "原文", "评论", "評論"}
)
_REPLY_NAMES = frozenset({"reply", "developer", "translation", "translated"})
_WORD = re.compile(rf"[{HAN}\u3040-\u30ff\u0e00-\u0e7f]{{1,2}}|(?<!\S)\W?[^\W\d_]+(?![\w/@-]|[.:]\S)")
_CODE = re.compile(r"(?!\d{4}-\d\d-\d\d$)(?=.*\d)[\w#-]{1,40}")
_READ_CHARACTERS = 5000
_READ_ROWS = 1000
_NEARLY_AS_LIKELY = 0.5


def likely_text_columns(columns: Sequence[str], rows: Sample) -> list[str]:
    """The likeliest first, then any that could as well be it. Repeated values, such as categories, count once."""
    rows, scores = rows[:: 1 + len(rows) // _READ_ROWS], {}
    for column in filter(str.strip, columns):
        values = {value[:_READ_CHARACTERS] for row in rows if isinstance(value := row.get(column), str)}
        name = set(_words_of(column))
        weight = 0.25 if name & _REPLY_NAMES else 3 if name & _TEXT_NAMES else 1
        scores[column] = weight * sum(len(_WORD.findall(value)) for value in values)
    ranked = sorted(filter(scores.get, scores), key=lambda column: -scores[column])
    return [column for column in ranked if scores[column] >= _NEARLY_AS_LIKELY * scores[ranked[0]]]


def likely_id_column(columns: Sequence[str], rows: Sample, text: str) -> str | None:
    """One named as `review_id` is, if it can serve as the ids of these rows."""
    named = (column for column in columns if column != text and _words_of(column)[-1:] in (["id"], ["编号"]))
    return next((column for column in named if tells_apart(column, rows, text)), None)


def possible_id_column(columns: Sequence[str], rows: Sample, text: str) -> str | None:
    """The first, whatever its name, that has a code of its own for each text, such as 007 or T-12."""

    def holds_codes(column: str) -> bool:
        cells = [cell_text(_value(row, column)).strip() for row in rows if cell_text(_value(row, text)).strip()]
        return len(set(cells)) > 1 and all(map(_CODE.fullmatch, cells)) and tells_apart(column, rows, text)

    return next((name for name in columns if column_key(name) != column_key(text) and holds_codes(name)), None)


def tells_apart(column: str, rows: Sample, text: str) -> bool:
    """Whether every text has an id, and no id has two texts."""
    texts: dict[str, str] = {}
    for row in rows:
        found, id_ = cell_text(_value(row, text)), cell_text(_value(row, column)).strip()
        if texts.setdefault(id_, found) != found if id_ else found.strip():
            return False
    return True


def _value(row: dict[str, object], column: str) -> object:
    """Files of one corpus may spell a header differently."""
    if column in row:
        return row[column]
    return next((value for name, value in row.items() if column_key(name) == column_key(column)), None)


def _words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
