"""Tables as an XLSX workbook. Rows are streamed as XML, since a library's object for each cell takes minutes."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, count, islice, product
from pathlib import Path
from string import ascii_uppercase
from zipfile import ZIP_DEFLATED, ZipFile

from rich.cells import cell_len

from taxoloom.errors import UserError
from taxoloom.outputs import workbook_parts as parts
from taxoloom.outputs.sheets import Cell, Sheet

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767
"""In UTF-16 units."""
_DEEPEST_OUTLINE = 7
_ROOM_FOR_NOTE = 100
_ROWS_MEASURED, _WIDEST = 500, 90
_MOST_KEPT, _LONGEST_KEPT = 200_000, 200
# An underscore is special only where it would begin an escape such as _x000D_.
_SPECIAL = re.compile("[&<>\x00-\x08\x0b-\x1f\ufffe\uffff_](?:(?<!_)|(?=x[0-9A-Fa-f]{4}))")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}


def write_workbook(path: Path, sheets: Iterable[Sheet], notify: Callable[[str], None]) -> None:
    titles: list[str] = []
    # Members that are opened by name carry no time, so the same tables give the same bytes.
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        for sheet in sheets:
            cells = _Cells()
            for number, page in enumerate(_pages(sheet), start=1):
                titles.append(f"{sheet.title} {number}" if number > 1 else sheet.title)
                with _member(archive, parts.sheet_name(len(titles))) as file:
                    file.writelines(_worksheet(page, cells))
                if number > 1:
                    notify(f"A sheet holds {MAX_ROWS:,} rows, so {sheet.title!r} goes on in {titles[-1]!r}.")
            if cells.cut:
                notify(
                    f"Excel holds {MAX_CELL:,} characters in a cell. In {sheet.title!r}, longer texts are cut, "
                    f"and say so at their end ({cells.cut:,} in all). CSV keeps them whole."
                )
        for name, content in parts.package(titles).items():
            with _member(archive, name) as file:
                file.write(content)


@contextmanager
def _member(archive: ZipFile, name: str) -> Iterator[io.TextIOWrapper]:
    try:
        with io.TextIOWrapper(archive.open(name, "w"), encoding="utf-8", newline="") as file:
            file.write('<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n')
            yield file
    except RuntimeError as error:
        if "zip64" not in str(error).lower():
            raise
        raise UserError("A sheet would take over 2 GB, which is too much for a workbook. Export CSV.") from None


def _pages(sheet: Sheet) -> Iterator[Sheet]:
    rows, room = iter(sheet.rows), MAX_ROWS - 1
    for start in range(0, sheet.length or 1, room):
        length = min(room, sheet.length - start)
        yield sheet._replace(rows=islice(rows, length), length=length, depths=sheet.depths[start:])
    assert next(rows, None) is None


class _Cells(dict[Cell, str]):
    """Each cell's XML from after its address. Names and paths recur, so recent ones are kept."""

    cut = 0
    """How many texts were too long."""

    def __missing__(self, cell: Cell) -> str:
        if isinstance(cell, str) and len(cell) > _LONGEST_KEPT:
            return self.xml(cell, parts.TEXT)
        if len(self) > _MOST_KEPT:
            self.clear()
        self[cell] = xml = self.xml(cell, parts.TEXT)
        return xml

    def xml(self, cell: Cell, style: int) -> str:
        if cell is None or cell == "":
            return "/>"
        if not isinstance(cell, str):
            return f' s="{parts.NUMBER}"><v>{cell}</v></c>'
        if len(cell) > MAX_CELL // 2 and len(units := cell.encode("utf-16-le")) > 2 * MAX_CELL:
            kept = units[: 2 * (MAX_CELL - _ROOM_FOR_NOTE)].decode("utf-16-le", "ignore")
            cell = f"{kept}… [{len(cell) - len(kept):,} more characters do not fit in a cell]"
            self.cut += 1
        space = "" if cell.strip() == cell and "\n" not in cell else ' xml:space="preserve"'
        return f' s="{style}" t="inlineStr"><is><t{space}>{_SPECIAL.sub(_escaped, cell)}</t></is></c>'


def _escaped(found: re.Match[str]) -> str:
    return _ENTITIES.get(found[0]) or f"_x{ord(found[0]):04X}_"


def _width(cells: Iterable[Cell]) -> int:
    """A Chinese character takes the room of two letters. A number needs spare room, or it shows as ###."""
    lengths = (cell_len(cell[:_WIDEST]) if isinstance(cell, str) else len(str(cell or "")) + 3 for cell in cells)
    return 3 + min(_WIDEST, max(lengths))


def _worksheet(sheet: Sheet, cells: _Cells) -> Iterator[str]:
    names = [heading.name for heading in sheet.headings]
    if len(names) > MAX_COLUMNS:
        raise UserError(f"Excel holds {MAX_COLUMNS:,} columns, and this table has {len(names):,}. Export CSV.")
    spelled = ("".join(letters) for size in count(1) for letters in product(ascii_uppercase, repeat=size))
    letters = list(islice(spelled, len(names)))
    addressed = "".join(f'<c r="{letter}{{0}}"{{{place}}}' for place, letter in enumerate(letters, start=2))
    row_xml = f'<row r="{{0}}"{{1}}>{addressed}</row>'.format
    rows = iter(sheet.rows)
    first_rows = list(islice(rows, _ROWS_MEASURED))
    # The filter's button takes some of a heading's room.
    widths = [_width(column) for column in zip((f"{name}  " for name in names), *first_rows, strict=True)]
    widths[0] += 2 * max(sheet.depths, default=0)
    extent = f"A1:{letters[-1]}{sheet.length + 1}"
    yield parts.sheet_start(extent, widths, min(max(sheet.depths, default=0), _DEEPEST_OUTLINE))
    yield row_xml(
        1,
        "",
        *(cells.xml(name, parts.HEADING if kind is str else parts.NUMBER_HEADING) for name, kind in sheet.headings),
    )
    for number, row in enumerate(chain(first_rows, rows), start=2):
        if sheet.depths:
            depth = sheet.depths[number - 2]
            outline = f' outlineLevel="{min(depth, _DEEPEST_OUTLINE)}"'
            yield row_xml(
                str(number), outline, cells.xml(row[0], parts.indented(depth)), *map(cells.__getitem__, row[1:])
            )
        else:
            yield row_xml(str(number), "", *map(cells.__getitem__, row))
    yield f'</sheetData><autoFilter ref="{extent}"/></worksheet>'
