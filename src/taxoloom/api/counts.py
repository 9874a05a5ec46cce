"""Comparing groups of documents: how their mentions spread over the tree."""

from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from pydantic import BaseModel

from taxoloom.api.counts_text import count_lines
from taxoloom.errors import UserError
from taxoloom.outputs.destination import destination
from taxoloom.outputs.sheets import Cell, Heading, Sheet, apart_from
from taxoloom.outputs.source import opened
from taxoloom.outputs.table_files import TABLE_SUFFIXES, write_table
from taxoloom.outputs.tables import places
from taxoloom.runs.groups import counts_by, documents_at, grouping
from taxoloom.runs.naming import path_of_run
from taxoloom.runs.progress import Progress
from taxoloom.runs.telling import progress_from
from taxoloom.taxonomy.changes import find_node
from taxoloom.taxonomy.edits import EditRefusedError
from taxoloom.taxonomy.nested import check_depth
from taxoloom.taxonomy.tree import ROOT, Taxonomy
from taxoloom.terminal import Shown

BLANK = "(blank)"


class NodeCounts(BaseModel):
    id: str
    name: str
    path: list[str]
    total: int
    counts: dict[str, int]
    """Each group's mentions at or below the node."""
    shares: dict[str, float | None]
    """Those as a part of the group's mentions at or below the first node; None where it has none there."""


class Counts(Shown, BaseModel):
    by: str
    groups: list[str]
    nodes: list[NodeCounts]
    """The root, or the node that was asked for, and then those below it, parents first."""
    unplaced: dict[str, int]
    share_placed: dict[str, float | None]
    """The part of each group's mentions that has a place anywhere in the tree."""
    _depth: int | None = None

    def printout(self) -> Iterator[str]:
        return count_lines(self, self._depth)


def counts(
    run: str | PathLike[str],
    by: str,
    *,
    node: str | None = None,
    depth: int | None = None,
    out: str | Path | None = None,
    force: bool = False,
    progress: Progress | bool = True,
) -> Counts:
    """Mentions at or below each node, split by a column, `folder`, `document` or `COLUMN:year`.

    `node` keeps to one branch, `depth` to so many levels below it, and `out` names a CSV or XLSX file to write.
    Only with `force` is a file that holds something else replaced.
    """
    if out is not None and Path(out).suffix.lower() not in TABLE_SUFFIXES:
        raise UserError(f"Counts are written as .csv or .xlsx, and {out} is neither. For JSON, use --json.")
    if not isinstance(by, str):
        raise UserError("`by` is the name of one column. To cross several, group `taxoloom.frames(run).assignments`.")
    check_depth(depth)
    with opened(path_of_run(run)) as source:
        folder = source.finished_run()
        tree, groups = folder.history.latest_tree(), grouping(folder, by)
        assert tree
        top = ROOT if node is None else _named(tree, node)
        found, inputs = counts_by(groups, tree, documents_at(folder, tree)), source.inputs
    blank = BLANK
    while blank in groups.values:
        blank = f"({blank})"
    names = [value or blank for value in groups.values]

    def by_name(tally: Counter[int]) -> dict[str, int]:
        return {name: tally.get(place, 0) for place, name in enumerate(names)}

    def shares(part: Counter[int], whole: Counter[int]) -> dict[str, float | None]:
        return {name: part.get(n, 0) / whole[n] if whole.get(n) else None for n, name in enumerate(names)}

    first = next(place for place in places(source.root) if place.node.id == top)
    nodes = [
        NodeCounts(
            id=below.id,
            name=below.name,
            path=list(path),
            total=below.count,
            counts=by_name(found[below.id]),
            shares=shares(found[below.id], found[top]),
        )
        for below, _, path in places(*first)
        if depth is None or len(path) - len(first.names) <= depth
    ]
    placed = shares(found[ROOT], found[ROOT] + found[None])
    result = Counts(by=groups.name, groups=names, nodes=nodes, unplaced=by_name(found[None]), share_placed=placed)
    result._depth = depth
    if out is not None:
        with destination(Path(out).expanduser(), inputs, force=force) as partial:
            write_table(partial, _sheet(result), Path(out).suffix, progress_from(progress).tell)
    return result


def _named(tree: Taxonomy, name: str) -> str:
    try:
        return find_node(tree, name)
    except EditRefusedError as error:
        raise UserError(f"Cannot count that branch: {error}.") from None


def _percentages(node: NodeCounts) -> list[float | None]:
    return [None if share is None else round(100 * share, 2) for share in node.shares.values()]


def _sheet(found: Counts) -> Sheet:
    headings = [Heading("name"), Heading("path"), Heading("id"), Heading("total", int)]
    titles = apart_from(headings, [*found.groups, *(f"{group} %" for group in found.groups)])
    rows: list[list[Cell]] = [
        [node.name, " > ".join(node.path), node.id, node.total, *node.counts.values(), *_percentages(node)]
        for node in found.nodes
    ]
    depths = [len(node.path) - len(found.nodes[0].path) for node in found.nodes]
    if not found.nodes[0].path and (unplaced := sum(found.unplaced.values())):
        rows.append(["(not placed)", None, None, unplaced, *found.unplaced.values(), *[None] * len(found.groups)])
        depths.append(0)
    return Sheet("Counts", [*headings, *(Heading(title, float) for title in titles)], rows, len(rows), depths)
