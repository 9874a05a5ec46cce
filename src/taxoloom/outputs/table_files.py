"""One table as a file of either kind that a spreadsheet opens."""

from collections.abc import Callable
from pathlib import Path

from taxoloom.outputs.sheets import Sheet, write_csv

TABLE_SUFFIXES = (".csv", ".xlsx")


def write_table(path: Path, sheet: Sheet, suffix: str, notify: Callable[[str], None]) -> None:
    if suffix.lower() == ".csv":
        write_csv(path, sheet)
    else:
        from taxoloom.outputs.workbook import write_workbook

        write_workbook(path, [sheet], notify)
