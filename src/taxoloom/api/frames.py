"""A run as data frames."""

from datetime import date
from os import PathLike
from typing import Any, NamedTuple

from taxoloom.outputs.sheets import Sheet
from taxoloom.outputs.source import opened
from taxoloom.outputs.tables import assignment_sheet, node_sheet
from taxoloom.runs.naming import path_of_run


class Frames(NamedTuple):
    nodes: Any
    assignments: Any
    """One row for each row of `assignments.jsonl`, with its node's path, its passage and its document's metadata."""


def frames(run: str | PathLike[str], *, pandas: bool = False) -> Frames:
    """A finished run's nodes and assignments, as Polars or pandas DataFrames."""
    make = _for_pandas if pandas else _for_polars
    with opened(path_of_run(run)) as source:
        return Frames(make(node_sheet(source.root)), make(assignment_sheet(source.finished_run())))


def _for_polars(sheet: Sheet) -> Any:
    import polars as pl

    return pl.DataFrame(list(sheet.rows), {heading.name: heading.kind for heading in sheet.headings}, orient="row")


def _for_pandas(sheet: Sheet) -> Any:
    import pandas as pd

    kinds = {str: "string", int: "Int64", float: "Float64", date: "datetime64[s]"}
    frame = pd.DataFrame(list(sheet.rows), columns=[heading.name for heading in sheet.headings], dtype=object)
    return frame.astype({heading.name: kinds[heading.kind] for heading in sheet.headings})
