"""A table of any format, and its cells as text."""

import datetime
import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from taxoloom.errors import UserError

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


def _listed(columns: Sequence[str], most: int = 40) -> str:
    names = ", ".join(repr(column[:60]) for column in columns[:most])
    return names if len(columns) <= most else f"{names} and {len(columns) - most} more"
