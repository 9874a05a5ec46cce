"""Lists and DataFrames as tables."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from os import PathLike
from os.path import isfile
from typing import Any

from taxoloom.corpus.table import Rows, Table, from_records
from taxoloom.errors import UserError

_PANDAS_ROWS_AT_ONCE = 10_000


def table_of(data: Any, wanted: str, most: int | None = None) -> Table:
    """Neither library is imported: whoever made the frame has it."""
    if hasattr(data, "to_frame"):
        data = data.to_frame(wanted)
    if hasattr(data, "iter_rows"):
        source, columns, values = "The DataFrame", data.columns, data.iter_rows
    elif hasattr(data, "itertuples"):
        if any(name is not None and name not in data.columns for name in data.index.names):
            data = data.reset_index(allow_duplicates=True)
        source, columns, values = "The DataFrame", list(map(str, data.columns)), lambda: _pandas_rows(data)
    else:
        _refuse_paths(data)
        table = from_records("The list", lambda: islice(enumerate(map(_plain, data), 1), most), wanted, "item")
        table.keeps_blank_rows = True
        return table
    rows = Rows(
        lambda: islice(enumerate((dict(zip(columns, row, strict=True)) for row in values()), 1), most),
        min(len(data), most or len(data)),
    )
    return Table(source, columns, rows, "row", keeps_blank_rows=True)


def _pandas_rows(frame: Any) -> Iterator[Iterable[object]]:
    for start in range(0, len(frame), _PANDAS_ROWS_AT_ONCE):
        part = frame.iloc[start : start + _PANDAS_ROWS_AT_ONCE]
        for row in part.astype(object).where(part.notna(), None).itertuples(index=False, name=None):
            yield map(_plain, row)


def _plain(value: Any) -> object:
    """As JSON would give it."""
    if isinstance(value, str):
        return str(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    if isinstance(value, Mapping):
        return {str(key): _plain(member) for key, member in value.items()}
    return None if isinstance(value, float) and value != value else value


def _refuse_paths(data: Any) -> None:
    """File names would otherwise be taken for very short texts."""
    first = list(islice(data, 5))
    # `Path.is_file` fails on a text that is too long for a name.
    if first and all(isinstance(item, PathLike) or (isinstance(item, str) and isfile(item)) for item in first):  # noqa: PTH113
        raise UserError(
            f"The list holds names of files, such as {first[0]}, where texts are expected. "
            "Give their folder, or a glob such as chapters/*.txt."
        )
