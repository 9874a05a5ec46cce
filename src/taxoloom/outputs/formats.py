"""The formats that a taxonomy can be exported in."""

from pathlib import Path
from typing import NamedTuple

from taxoloom.errors import UserError


class Format(NamedTuple):
    suffix: str
    media_type: str


FORMATS = {
    "xlsx": Format(".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "csv": Format(".csv", "text/csv"),
    "assignments": Format(".csv", "text/csv"),
    "skos": Format(".ttl", "text/turtle"),
    "jsonld": Format(".jsonld", "application/ld+json"),
    "markdown": Format(".md", "text/markdown"),
    "graphml": Format(".graphml", "application/graphml+xml"),
    "json": Format(".json", "application/json"),
}


def format_for(name: str | None, out: Path) -> str:
    """The named format, or else the first with the file's suffix. `ttl` and `md` name their formats too."""
    given = name.lower() if name else out.suffix.lower().removeprefix(".")
    if name and given in FORMATS:
        return given
    if found := next((each for each, form in FORMATS.items() if form.suffix == f".{given}"), None):
        return found
    problem = f"There is no format {name!r}" if name else f"The name {out.name!r} gives no format"
    raise UserError(f"{problem}. Set --format to one of: {', '.join(FORMATS)}.")
