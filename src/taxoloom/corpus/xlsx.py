"""Excel workbooks: a table for each visible sheet, its cells as Excel shows them."""

import re
import warnings
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from taxoloom.corpus import contents
from taxoloom.corpus.headers import HEADER_SEARCH_ROWS, Line, find_header, from_lines, note_title, reach
from taxoloom.corpus.table import Table, cell_text, column_key
from taxoloom.errors import UserError

MAX_CELLS = 50_000_000
"""For XLSX, where a small file can stand for a vast table."""

# How Excel stores a control character, and an underscore that would look like the start of one.
_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")


class SheetChoice(NamedTuple):
    title: str
    setting: str | None = None
    """Where the user named it. Without one, a workbook that lacks this sheet is read whole."""


def read_workbook(path: Path, wanted: str | None, most: int | None, only: SheetChoice | None) -> list[Table]:
    try:
        sheets = {title: lines for title, lines in _visible_sheets(path, most, only) if lines}
    except UserError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise contents.damaged(path) from error
    tables = []
    for title, lines in sheets.items():
        source = f"{path}, sheet {title!r}" if len(sheets) > 1 else str(path)
        index, _ = find_header(lines, wanted)
        table = from_lines(source, lines[index], lines[index + 1 :].__iter__, "row", most)
        table.sheet = title if len(sheets) > 1 else ""
        if index:
            note_title(table, lines[index])
        tables.append(table)
    return tables or [Table(str(path), [], [])]


def _visible_sheets(path: Path, most: int | None, only: SheetChoice | None) -> list[tuple[str, list[Line]]]:
    import openpyxl

    sheets = []
    cell_count = 0
    # Where only a seed's tree is wanted, the size of the other sheets does not matter.
    archive = contents.read_archive(path, ("xl/worksheets/",) if only and most and not only.setting else ())
    # Its warnings are about styles and extensions, which are not read.
    with (
        warnings.catch_warnings(action="ignore"),
        closing(openpyxl.load_workbook(archive, read_only=True, data_only=True)) as book,
    ):
        visible: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in _chosen(visible, only, path) if only else visible:
            # Some writers record a wrong size, which would cut the sheet short.
            sheet.reset_dimensions()
            lines = []
            for number, row in enumerate(sheet.iter_rows(), 1):
                cell_count += len(row) or 1
                if cell_count > MAX_CELLS:
                    raise _too_many_cells(path)
                if reach(cells := ["" if cell.value is None else _shown(cell) for cell in row]):
                    lines.append((number, cells))
                if most and len(lines) > most + HEADER_SEARCH_ROWS:
                    break
            sheets.append((sheet.title, lines))
    return sheets


def _chosen(visible: list[Any], only: SheetChoice, path: Path) -> list[Any]:
    named = [sheet for sheet in visible if column_key(sheet.title) == column_key(only.title)]
    if not named and only.setting:
        titles = ", ".join(repr(sheet.title) for sheet in visible)
        raise UserError(f"{path} has no visible sheet {only.title!r}. Set `{only.setting}` to one of {titles}.")
    return named or visible


def _shown(cell: Any) -> str:
    if isinstance(cell.value, str):
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), cell.value)
    if isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format or ""):
        return cell_text(cell.value).zfill(len(cell.number_format))
    return cell_text(cell.value)


def _too_many_cells(path: Path) -> UserError:
    return UserError(f"{path} is over the limit of {MAX_CELLS:,} cells. Split it, or drop unused columns.")
