"""The tables in a file: CSV, TSV, XLSX, JSON, JSON Lines or Parquet."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from taxoloom.corpus import contents
from taxoloom.corpus.delimited import read_delimited
from taxoloom.corpus.files import format_of
from taxoloom.corpus.json_tables import read_json
from taxoloom.corpus.table import (
    HEADER_SEARCH_ROWS,
    Line,
    Row,
    Rows,
    Table,
    cell_text,
    find_header,
    from_lines,
    note_title,
    reach,
)
from taxoloom.errors import UserError

MAX_CELLS = 50_000_000
"""For XLSX, where a small file can stand for a vast table."""

_PARQUET_CELLS_AT_ONCE = 200_000
_PARQUET_BYTES_AT_ONCE = 8_000_000
# How Excel stores a control character, and an underscore that would look like the start of one.
_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")


def read_tables(
    path: Path,
    wanted: str | None,
    encoding: str,
    encoding_setting: str,
    most: int | None = None,
    *,
    sheet: str | None = None,
) -> list[Table]:
    """One table, or one for each sheet, of at most `most` rows.

    The column named `wanted` shows where a header lies. A sheet with the title `sheet` is read alone.
    """
    file_format = format_of(path)
    if most is None:
        # This finds a file that unpacks to far too much long before its rows would.
        contents.size_of(path)
    if file_format == ".xlsx":
        return _read_workbook(path, wanted, most, sheet)
    if file_format == ".parquet":
        return [_read_parquet(path, most)]
    file = contents.TextFile(path, encoding, encoding_setting)
    if file_format in (".json", ".jsonl", ".ndjson"):
        return [read_json(file, wanted or "text", most)]
    return [read_delimited(file, wanted, most)]


def _read_parquet(path: Path, most: int | None) -> Table:
    import polars as pl

    @contextmanager
    def explained() -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            raise contents.damaged(path) from None

    packed = contents.size_of(path)
    with explained():
        stored = contents.read_bytes(path) if path.suffix.lower() == ".gz" else path.absolute()
        # Some writers store text as bytes.
        scan = pl.scan_parquet(stored, glob=False).with_columns(pl.col(pl.Binary).cast(pl.String, strict=False))
        columns, count = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    contents.check_packing(path, packed, count * len(columns))
    step = 1 + min(_PARQUET_CELLS_AT_ONCE // (len(columns) + 1), _PARQUET_BYTES_AT_ONCE * count // packed)
    count = min(count, most or count)

    def rows() -> Iterator[Row]:
        unpacked = 0
        for start in range(0, count, step):
            with explained():
                part = scan.slice(start, min(step, count - start)).collect()
            contents.check_packing(path, packed, unpacked := unpacked + int(part.estimated_size()))
            yield from enumerate(part.iter_rows(named=True), start + 1)

    return Table(str(path), columns, Rows(rows, count), "row")


def _read_workbook(path: Path, wanted: str | None, most: int | None, only: str | None) -> list[Table]:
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


def _visible_sheets(path: Path, most: int | None, only: str | None) -> list[tuple[str, list[Line]]]:
    import openpyxl

    sheets = []
    cell_count = 0
    # Where a part of one sheet is wanted, the size of the others does not matter.
    archive = contents.read_archive(path, ("xl/worksheets/",) if only and most else ())
    # Its warnings are about styles and extensions, which are not read.
    with (
        warnings.catch_warnings(action="ignore"),
        closing(openpyxl.load_workbook(archive, read_only=True, data_only=True)) as book,
    ):
        visible: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in [sheet for sheet in visible if sheet.title == only] or visible:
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


def _shown(cell: Any) -> str:
    if isinstance(cell.value, str):
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), cell.value)
    if isinstance(cell.value, int) and re.fullmatch("0+", cell.number_format or ""):
        return cell_text(cell.value).zfill(len(cell.number_format))
    return cell_text(cell.value)


def _too_many_cells(path: Path) -> UserError:
    return UserError(f"{path} is over the limit of {MAX_CELLS:,} cells. Split it, or drop unused columns.")
