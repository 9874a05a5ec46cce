"""A table on its way out, and the table as CSV."""

import csv
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from taxoloom.corpus.formulas import guarded

Cell = str | int | float | date | None
Kind = type[str | int | float | date]


class Heading(NamedTuple):
    name: str
    kind: Kind = str


class Sheet(NamedTuple):
    title: str
    headings: Sequence[Heading]
    rows: Iterable[Sequence[Cell]]
    length: int
    """The number of rows, which may be made only as they are written."""
    depths: Sequence[int] = ()
    """For a tree, each row's depth."""

    def without(self, name: str) -> "Sheet":
        at = [heading.name for heading in self.headings].index(name)
        rows = ([*row[:at], *row[at + 1 :]] for row in self.rows)
        return self._replace(headings=[*self.headings[:at], *self.headings[at + 1 :]], rows=rows)


def apart_from(own: Sequence[Heading], names: Iterable[str]) -> list[str]:
    """The user's names for further columns, numbered where one is taken."""
    taken, free = {heading.name.casefold() for heading in own}, []
    for given in names:
        name, number = given, 1
        while name.casefold() in taken:
            name = f"{given} ({(number := number + 1)})"
        taken.add(name.casefold())
        free.append(name)
    return free


def write_csv(path: Path, sheet: Sheet) -> None:
    # Without the byte order mark, Excel reads UTF-8 in the system's own encoding.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(guarded(heading.name) for heading in sheet.headings)
        writer.writerows([guarded(cell) if isinstance(cell, str) else cell for cell in row] for row in sheet.rows)
