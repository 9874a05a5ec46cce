"""A table of any format, its cells as text, and where its header lies."""

import datetime
import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import mode

from taxoloom.errors import UserError

HEADER_SEARCH_ROWS = 30
_REMARKS = ("# ", "sep=")

Line = tuple[int, list[str]]
"""A line's number in its file, and its cells."""
Row = tuple[int, dict[str, object]]
"""A row's number in its file, and its values. It may lack columns."""


@dataclass(frozen=True, slots=True)
class Rows:
    """Rows that are read anew each time, so that a table need not fit in memory."""

    read: Callable[[], Iterator[Row]]
    count: int

    def __iter__(self) -> Iterator[Row]:
        return self.read()

    def __len__(self) -> int:
        return self.count


@dataclass(slots=True)
class Table:
    source: str
    """The file, and the sheet if there are several, as messages name it."""
    columns: list[str]
    rows: Rows | list[Row]
    unit: str = "line"
    """What the rows' numbers count."""
    sheet: str = ""
    notices: list[str] = field(default_factory=list)
    keeps_blank_rows: bool = False
    """So that results line up with a list or a DataFrame."""

    def place(self, number: int) -> str:
        return f"{self.source}, {self.unit} {number}"

    def has(self, name: str) -> bool:
        return column_key(name) in map(column_key, self.columns)

    def column(self, named: str | None, setting: str, usual: str | None = None) -> str | None:
        """The column that `setting` names, which must exist, or else the usual one if it is there."""
        name = named or usual
        if name is None:
            return None
        found = [column for column in self.columns if column_key(column) == column_key(name)]
        if named and found.count(named) == 1:
            return named
        if len(found) > 1:
            raise UserError(
                f"{self.source} has {len(found)} columns named {name!r}: {_listed(found)}. "
                f"Rename all but one, or set `{setting}` to a name that only one has."
            )
        if named and not found:
            raise self._lacks(f"has no column {named!r}", setting)
        return found[0] if found else None

    def main_column(self, named: str | None, setting: str, usual: str | None = None) -> str:
        """As `column`, but a table's only column will do, and having none is an error."""
        if column := self.column(named, setting, usual):
            return column
        if len(self.columns) == 1:
            return self.columns[0]
        raise self._lacks(f"has no column {usual!r}" if usual else "has more than one column", setting)

    def _lacks(self, problem: str, setting: str) -> UserError:
        if not self.columns:
            return UserError(f"{self.source} holds no rows. Give a table with a header, or a list of objects.")
        return UserError(
            f"{self.source} {problem}. Its columns are {_listed(self.columns)}. Set `{setting}` to one of them."
        )


def column_key(name: str) -> str:
    return " ".join(name.split()).casefold()


def cell_text(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=str)
        case _:
            return str(value)


def reach(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is not blank."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count


def find_header(lines: Sequence[Line], wanted: str | None) -> tuple[int, bool]:
    """The header's place among lines that are not empty, and whether it names the wanted column."""
    rows = [cells for _, cells in lines[:HEADER_SEARCH_ROWS]]
    naming = []
    for index, row in enumerate(rows):
        names = set(map(column_key, row))
        if wanted and column_key(wanted) in names:
            # A data cell may also say "text", but then the rows above it are no title.
            below_title = all(_filled(above) == 1 or reach(above) < reach(row) for above in rows[:index])
            if below_title or "id" in names:
                naming.append(index)
    if naming:
        return next((index for index in naming if _filled(rows[index]) > 1), naming[0]), True
    if _filled(rows[0]) == 1 and mode(map(_filled, rows)) == 1:
        return _lone_header(lines), False
    width = mode(map(reach, rows))
    return next(index for index, row in enumerate(rows) if reach(row) >= width), False


def _lone_header(lines: Sequence[Line]) -> int:
    """With one column a title is as wide as the header, so it must look like a title to be passed over."""
    cells = ["".join(cells).strip() for _, cells in lines[:HEADER_SEARCH_ROWS]]
    first = next((index for index, cell in enumerate(cells) if not cell.startswith(_REMARKS)), 0)
    for index in range(first + 1, min(first + 3, len(cells))):
        if len(cells[index - 1].split()) < 2 or cells[index - 1].endswith(("?", "？")):
            break
        after_gap = lines[index][0] > lines[index - 1][0] + 1
        if after_gap and cells[index].isidentifier():
            return index
    return first


def from_lines(
    source: str, header: Line, body: Callable[[], Iterator[Line]], unit: str, most: int | None = None
) -> Table:
    """The table under a header. Columns with neither a name nor a value are left out."""
    titles = header[1]
    names = {index: name.strip() for index, name in enumerate(titles) if name.strip()}
    named_width = next(index for index in range(len(titles) + 1) if index not in names)
    # Files that were joined repeat their header.
    repeat = titles if _filled(titles) > 1 else None

    def lines() -> Iterator[Line]:
        return islice((line for line in body() if line[1] != repeat), most)

    count = 0
    for _, cells in lines():
        count += 1
        if len(cells) > named_width:
            for index in range(named_width, len(cells)):
                if index not in names and cells[index].strip():
                    names[index] = f"column {index + 1}"
    names = dict(sorted(names.items()))
    keys = list(zip(names, _made_distinct(names.values()), strict=True))

    def rows() -> Iterator[Row]:
        for number, cells in lines():
            yield number, {key: cells[index] for index, key in keys if index < len(cells)}

    return Table(source, list(names.values()), Rows(rows, count), unit)


def from_records(source: str, records: Callable[[], Iterator[tuple[int, object]]], wanted: str, unit: str) -> Table:
    """Objects are rows, and a bare string is a row's `wanted` column."""
    table = Table(source, [], [], unit)

    def rows() -> Iterator[Row]:
        for number, record in records():
            if isinstance(record, dict):
                yield number, record
            elif isinstance(record, str):
                yield number, {wanted: record}
            elif record is None:
                yield number, {}
            else:
                raise UserError(f'{table.place(number)} is not an object. Write each row as {{"{wanted}": "..."}}.')

    columns: dict[str, None] = {}
    count = 0
    for _, row in rows():
        count += 1
        if not row.keys() <= columns.keys():
            columns |= dict.fromkeys(row)
    table.columns, table.rows = list(columns), Rows(rows, count)
    return table


def note_title(table: Table, header: Line) -> None:
    table.notices.append(f"{table.place(header[0])} is the header. What is above it was passed over.")


def _made_distinct(names: Iterable[str]) -> Iterable[str]:
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _listed(columns: Sequence[str], most: int = 40) -> str:
    names = ", ".join(repr(column[:60]) for column in columns[:most])
    return names if len(columns) <= most else f"{names} and {len(columns) - most} more"
