"""Checkpoints as plain JSON. LangGraph's own format names code to run, and run folders come from other people."""

import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Interrupt
from pydantic_core import from_json, to_json

from taxoloom.errors import UserError
from taxoloom.runs.database import connect

_FORMAT = "taxoloom-json-1"
_INTERRUPTS = "taxoloom-interrupts-1"


class PlainJson:
    """Models load as dicts, which LangGraph validates into the state on the way into each node."""

    def dumps_typed(self, value: Any) -> tuple[str, bytes]:
        if isinstance(value, list | tuple) and value and all(isinstance(one, Interrupt) for one in value):
            return _INTERRUPTS, zlib.compress(to_json([(one.value, one.id) for one in value]), level=1)
        return _FORMAT, zlib.compress(to_json(value, fallback=_name_of_error), level=1)

    def loads_typed(self, stored: tuple[str, bytes]) -> Any:
        if stored[0] == _INTERRUPTS:
            return [Interrupt(value, id_) for value, id_ in from_json(zlib.decompress(stored[1]))]
        if stored[0] != _FORMAT:
            raise UserError("This run's checkpoints are in a format that this Taxoloom does not read.")
        return from_json(zlib.decompress(stored[1]))


@contextmanager
def open_checkpoints(path: Path) -> Iterator[SqliteSaver]:
    with closing(connect(path)) as connection:
        yield SqliteSaver(connection, serde=PlainJson())


def _name_of_error(value: object) -> str:
    """LangGraph stores the error that ended a step."""
    if isinstance(value, BaseException):
        return type(value).__name__
    raise TypeError(f"{type(value).__name__} cannot go in a checkpoint")
