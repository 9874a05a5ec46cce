"""Counts, as `taxoloom counts` prints them."""

import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING

from taxoloom.terminal import Aside, table

if TYPE_CHECKING:
    from taxoloom.api.counts import Counts


LEVELS_SHOWN = 2
_MOST_GROUPS_SHOWN = 40
_WIDEST_NAME, _WIDEST_GROUP = 36, 24
_GAP = 2


def count_lines(found: "Counts", depth: int | None) -> Iterator[str]:
    levels = depth or LEVELS_SHOWN
    top = found.nodes[0]
    shown = [each for each in found.nodes if len(each.path) - len(top.path) <= levels]
    largest = set(sorted(found.groups, key=lambda group: -top.counts[group])[:_MOST_GROUPS_SHOWN])
    names, *columns = _columns(found.model_copy(update={"nodes": shown}), [g for g in found.groups if g in largest])
    yield f"Mentions by {found.by}. A share is of the group's mentions in the first row."
    for block in _blocks(columns, shutil.get_terminal_size((120, 0)).columns - _width(names)):
        header, *rows = zip(names, *block, strict=True)
        yield ""
        yield from table(header, rows)
    if len(shown) < len(found.nodes):
        yield Aside(f"The tree goes deeper. See more with --depth {levels + 1}, or one branch with --node.")
    if len(largest) < len(found.groups):
        yield Aside(f"These are the largest {len(largest)} of {len(found.groups):,} groups. --out and --json give all.")


def _columns(found: "Counts", groups: list[str]) -> Iterator[list[str]]:
    top, unplaced = found.nodes[0], sum(found.unplaced.values())
    shows_unplaced = bool(unplaced and not top.path)

    def column(title: str, placed: list[int], left_over: int) -> list[str]:
        cells = [f"{count:,} {count / placed[0]:6.1%}" if count else f"-{'':7}" for count in placed]
        share = f"{placed[0] / (placed[0] + left_over):.1%}" if placed[0] + left_over else ""
        return [_clipped(title, _WIDEST_GROUP), *cells, *[f"{left_over:,}{'':7}", share] * shows_unplaced]

    names = ("  " * (len(node.path) - len(top.path)) + node.name for node in found.nodes)
    yield ["", *(_clipped(name, _WIDEST_NAME) for name in names), *["(not placed)", "(share placed)"] * shows_unplaced]
    yield column("(all)", [node.total for node in found.nodes], unplaced)
    for group in groups:
        yield column(group, [node.counts[group] for node in found.nodes], found.unplaced[group])


def _blocks(columns: list[list[str]], room: int) -> list[list[list[str]]]:
    """Columns that do not fit beside each other go on in another table."""
    blocks: list[list[list[str]]] = []
    for column in columns:
        if not blocks or sum(_width(each) + _GAP for each in (*blocks[-1], column)) > room:
            blocks.append([])
        blocks[-1].append(column)
    return blocks


def _width(cells: list[str]) -> int:
    from rich.cells import cell_len

    return max(map(cell_len, cells))


def _clipped(text: str, width: int) -> str:
    from rich.cells import set_cell_size

    line = text.replace("\n", " ").replace("\t", " ")
    return line if _width([line]) <= width else f"{set_cell_size(line, width - 1)}…"
