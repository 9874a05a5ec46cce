"""JSON and JSON Lines, told apart by what they hold, since they are often given each other's name."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from taxoloom.corpus.contents import TextFile
from taxoloom.corpus.table import Table, from_records
from taxoloom.errors import UserError

_NOT_BLANK = re.compile(r"\S")
_DECODER = json.JSONDecoder()

Numbered = Iterator[tuple[int, object]]


def read_json(file: TextFile, wanted: str, most: int | None) -> Table:
    source = str(file.path)

    def by_line() -> Numbered:
        for number, line in enumerate(file.lines(), 1):
            yield from _values(line, source, number)

    if _is_json_lines(file):
        return from_records(source, lambda: islice(by_line(), most), wanted, "line")
    records, unit = _whole(file, wanted)
    table = from_records(source, lambda: islice(records or _whole(file, wanted)[0], most), wanted, unit)
    # They are read again when they are wanted, or a folder of such files would all be held at once.
    records = []
    return table


def _is_json_lines(file: TextFile) -> bool:
    if file.start().lstrip().startswith("["):
        return False
    first = list(islice(filter(_NOT_BLANK.search, file.lines()), 2))
    try:
        return len(first) == 2 and all(list(_values(line, "")) for line in first)
    except UserError:
        return False


def _whole(file: TextFile, wanted: str) -> tuple[list[tuple[int, object]], str]:
    """The records, and what their numbers count."""
    values = list(_values(file.read(), str(file.path)))
    if len(values) == 1 and (items := _items_in(values[0][1], wanted)) is not None:
        return list(enumerate(items, 1)), "item"
    return values, "line"


def _values(text: str, source: str, first_line: int = 1) -> Numbered:
    """Each top-level value with its line."""
    line, start, end = first_line, 0, 0
    while found := _NOT_BLANK.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # The end of the text lies on its last line, not after it.
            at = first_line + text.count("\n", 0, min(error.pos, len(text) - 1))
            origin = f", in the value that starts on line {line}" if at != line else ""
            raise UserError(
                f"{source}, line {at} is not valid JSON "
                f"({error.msg}: column {error.colno}{origin}). Mend it, or export the file again."
            ) from None
        except (RecursionError, ValueError):
            raise UserError(
                f"{source}, line {line} nests too deeply or holds too long a number. Simplify it."
            ) from None
        yield line, value


def _items_in(value: object, wanted: str) -> list[object] | None:
    """The rows of a list, or of an object such as {"data": [...]} that wraps one list of objects."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or Table("", list(value), []).has(wanted):
        return None
    lists = [
        member
        for member in value.values()
        if isinstance(member, list) and any(isinstance(item, dict) for item in member)
    ]
    return lists[0] if len(lists) == 1 else None
