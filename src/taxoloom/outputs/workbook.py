"""Tables as an XLSX workbook, with nothing lost in silence at Excel's limits."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime
from itertools import chain, islice
from pathlib import Path

from rich.cells import cell_len
from xlsxwriter import Workbook

from taxoloom.errors import UserError
from taxoloom.outputs.sheets import Cell, Sheet

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767
"""In UTF-16 units."""
_DEEPEST_OUTLINE, _DEEPEST_INDENT = 7, 15
_ROOM_FOR_NOTE = 100
_ROWS_MEASURED, _WIDEST = 500, 90
# With a quote prefix, "=A1" and "007" stay text even when the cell is edited.
_TEXT = {"align": "left", "quote_prefix": True}
_NUMBER = {"align": "right", "indent": 2}
_HEADING = {"bold": True, "bg_color": "#E7E6E6"}


def write_workbook(path: Path, sheets: Iterable[Sheet], notify: Callable[[str], None]) -> None:
    with Workbook(path, {"constant_memory": True, "use_zip64": True, "tmpdir": path.parent}) as book:
        # So that the same tables give the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})
        for sheet in sheets:
            if len(sheet.headings) > MAX_COLUMNS:
                raise UserError(f"Excel holds {MAX_COLUMNS:,} columns, and this table has more. Export CSV.")
            cut = 0
            for number, page in enumerate(_pages(sheet), start=1):
                title = f"{sheet.title} {number}" if number > 1 else sheet.title
                cut += _write_sheet(book, page._replace(title=title))
                if number > 1:
                    notify(f"A sheet holds {MAX_ROWS:,} rows, so {sheet.title!r} goes on in {title!r}.")
            if cut:
                notify(
                    f"Excel holds {MAX_CELL:,} characters in a cell. In {sheet.title!r}, longer texts are cut, "
                    f"and say so at their end ({cut:,} in all). CSV keeps them whole."
                )


def _pages(sheet: Sheet) -> Iterator[Sheet]:
    rows, room = iter(sheet.rows), MAX_ROWS - 1
    for start in range(0, sheet.length or 1, room):
        length = min(room, sheet.length - start)
        yield sheet._replace(rows=islice(rows, length), length=length, depths=sheet.depths[start:])
    assert next(rows, None) is None


def _write_sheet(book: Workbook, sheet: Sheet) -> int:
    """Returns how many texts were too long for a cell."""
    page, rows, cut = book.add_worksheet(sheet.title), iter(sheet.rows), 0
    text, number = book.add_format(_TEXT), book.add_format(_NUMBER)
    day = book.add_format(_NUMBER | {"num_format": "yyyy-mm-dd"})
    indented = [book.add_format(_TEXT | {"indent": n, "bold": n < 2}) for n in range(_DEEPEST_INDENT + 1)]
    first_rows = list(islice(rows, _ROWS_MEASURED))
    for column, (name, kind) in enumerate(sheet.headings):
        # The filter's button takes some of a heading's room.
        width = _width([f"{name}  ", *(row[column] for row in first_rows)])
        page.set_column(column, column, width + (0 if column else 2 * max(sheet.depths, default=0)))
        page.write_string(0, column, name, book.add_format((_TEXT if kind is str else _NUMBER) | _HEADING))
    page.freeze_panes(1, 1)
    page.autofilter(0, 0, sheet.length, len(sheet.headings) - 1)
    page.outline_settings(symbols_below=False)
    for line, row in enumerate(chain(first_rows, rows), start=1):
        first = text
        if sheet.depths:
            depth = sheet.depths[line - 1]
            page.set_row(line, options={"level": min(depth, _DEEPEST_OUTLINE)})
            first = indented[min(depth, _DEEPEST_INDENT)]
        for column, cell in enumerate(row):
            if isinstance(cell, int | float):
                page.write_number(line, column, cell, number)
            elif isinstance(cell, date):
                page.write_datetime(line, column, cell, day)
            elif cell:
                fitted = _fitted(cell)
                cut += fitted is not cell
                page.write_string(line, column, fitted, text if column else first)
    return cut


def _fitted(text: str) -> str:
    if len(text) <= MAX_CELL // 2 or len(units := text.encode("utf-16-le")) <= 2 * MAX_CELL:
        return text
    kept = units[: 2 * (MAX_CELL - _ROOM_FOR_NOTE)].decode("utf-16-le", "ignore")
    return f"{kept}… [{len(text) - len(kept):,} more characters do not fit in a cell]"


def _width(cells: Iterable[Cell]) -> int:
    """A Chinese character takes the room of two letters. A number needs spare room, or it shows as ###."""
    lengths = (cell_len(cell[:_WIDEST]) if isinstance(cell, str) else len(str(cell or "")) + 3 for cell in cells)
    return 3 + min(_WIDEST, max(lengths))
