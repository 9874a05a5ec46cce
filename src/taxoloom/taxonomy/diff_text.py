"""The differences between two trees, as `taxoloom diff` prints them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from taxoloom.taxonomy.diff import Diff, Difference, Kind, Place


def diff_lines(found: "Diff") -> Iterator[str]:
    for kind, differences in found.by_kind().items():
        if differences:
            yield f"{kind.capitalize()} ({len(differences):,})"
            for difference in differences:
                yield f"  {_line(kind, difference)}"
    if not any(found.by_kind().values()):
        yield "The trees are the same."
    elif not found.related:
        yield "The two have no common past, so nodes were matched by their names and by what they hold."
    if mentions := found.mentions:
        yield (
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
