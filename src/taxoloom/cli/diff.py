"""`taxoloom diff`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import taxoloom
from taxoloom.cli.options import AsJson
from taxoloom.cli.terminal import put

if TYPE_CHECKING:
    from taxoloom.taxonomy.diff import Difference, Kind, Place


def diff(
    before: Annotated[Path, typer.Argument(metavar="A", help="A run's folder, or a taxonomy file.")],
    after: Annotated[Path, typer.Argument(metavar="B", help="Another.")],
    as_json: AsJson = False,
) -> None:
    """Show what was added, removed, moved, renamed and merged from A to B."""
    from taxoloom.taxonomy.diff import KINDS

    found = taxoloom.diff(before, after)
    if as_json:
        put(found.model_dump_json(indent=1))
        return
    for kind in KINDS:
        if differences := getattr(found, kind):
            put(f"{kind.capitalize()} ({len(differences):,})")
            for difference in differences:
                put(f"  {_line(kind, difference)}")
    if not any(getattr(found, kind) for kind in KINDS):
        put("The trees are the same.")
    elif not found.related:
        put("The two have no common past, so nodes were matched by their names and by what they hold.")
    if mentions := found.mentions:
        put(
            f"Mentions: {mentions.shared:,} in both, of which {mentions.moved:,} changed node; "
            f"{mentions.only_before:,} only in A; {mentions.only_after:,} only in B."
        )


def _line(kind: "Kind", difference: "Difference") -> str:
    old, new = difference.before, difference.after
    if old and new and kind == "redefined":
        return f"{_path(new)}: {new.definition}"
    if old and new:
        return f"{_path(old)}  ->  {new.name if kind == 'renamed' else _path(new)}"
    only = old or new
    assert only
    return _path(only) + f"  ({only.count:,})" * bool(only.count)


def _path(place: "Place") -> str:
    return " > ".join(place.path) or place.name
