"""Parquet files, a slice at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from taxoloom.corpus import contents
from taxoloom.corpus.table import Row, Rows, Table

_CELLS_AT_ONCE = 200_000
_BYTES_AT_ONCE = 8_000_000


def read_parquet(path: Path, most: int | None) -> Table:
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
    step = 1 + min(_CELLS_AT_ONCE // (len(columns) + 1), _BYTES_AT_ONCE * count // packed)
    count = min(count, most or count)

    def rows() -> Iterator[Row]:
        unpacked = 0
        for start in range(0, count, step):
            with explained():
                part = scan.slice(start, min(step, count - start)).collect()
            contents.check_packing(path, packed, unpacked := unpacked + int(part.estimated_size()))
            yield from enumerate(part.iter_rows(named=True), start + 1)

    return Table(str(path), columns, Rows(rows, count), "row")
