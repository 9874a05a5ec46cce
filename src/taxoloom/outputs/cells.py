"""A corpus's cells as numbers or dates, where each reads back as it was written. So 007 and 1.10 stay text."""

import re
from collections.abc import Set
from contextlib import suppress
from datetime import date

from taxoloom.outputs.sheets import Cell, Kind

# No more digits than a spreadsheet keeps.
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")
_FRACTION = re.compile(r"(?=.{3,16}$)-?(?:0|[1-9][0-9]*)\.[0-9]+")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_FIRST_DATE = date(1900, 3, 1)
"""Excel has no days before 1900, and counts a 29 February in that year."""


def kind_of_cell(cell: str) -> Kind:
    if _WHOLE.fullmatch(cell):
        return int
    if _FRACTION.fullmatch(cell) and str(float(cell)) == cell:
        return float
    if _DATE.fullmatch(cell):
        with suppress(ValueError):
            return date if date.fromisoformat(cell) >= _FIRST_DATE else str
    return str


def kind_of_column(kinds: Set[Kind]) -> Kind:
    """From the kinds of its cells that are not blank."""
    if len(kinds) == 1:
        return next(iter(kinds))
    return float if kinds == {int, float} else str


def typed(cell: str, kind: Kind) -> Cell:
    if not cell or kind is str:
        return cell or None
    if kind is date:
        return date.fromisoformat(cell)
    return float(cell) if "." in cell else int(cell)
