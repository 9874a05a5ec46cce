"""The tables in a file: CSV, TSV, XLSX, JSON, JSON Lines or Parquet."""

from pathlib import Path

from taxoloom.corpus import contents
from taxoloom.corpus.delimited import read_delimited
from taxoloom.corpus.files import format_of
from taxoloom.corpus.json_tables import read_json
from taxoloom.corpus.parquet import read_parquet
from taxoloom.corpus.table import Table
from taxoloom.corpus.xlsx import SheetChoice, read_workbook


def read_tables(
    path: Path,
    wanted: str | None,
    encoding: str,
    encoding_setting: str,
    most: int | None = None,
    *,
    sheet: SheetChoice | None = None,
) -> list[Table]:
    """One table, or one for each sheet, of at most `most` rows.

    The column named `wanted` shows where a header lies. A chosen `sheet` is read alone.
    """
    file_format = format_of(path)
    if most is None:
        # This finds a file that unpacks to far too much long before its rows would.
        contents.size_of(path)
    if file_format == ".xlsx":
        return read_workbook(path, wanted, most, sheet)
    if file_format == ".parquet":
        return [read_parquet(path, most)]
    file = contents.TextFile(path, encoding, encoding_setting)
    if file_format in (".json", ".jsonl", ".ndjson"):
        return [read_json(file, wanted or "text", most)]
    return [read_delimited(file, wanted, most)]
