"""Comparing groups of documents: how their mentions spread over the tree."""

from collections import Counter
from pathlib import Path

from pydantic import BaseModel

from taxoloom.errors import UserError
from taxoloom.outputs.destination import destination
from taxoloom.outputs.sheets import Cell, Heading, Sheet, apart_from, write_csv
from taxoloom.outputs.source import opened
from taxoloom.outputs.tables import places
from taxoloom.runs.groups import counts_by, documents_at, grouping
from taxoloom.runs.progress import Progress
from taxoloom.taxonomy.changes import find_node
from taxoloom.taxonomy.edits import EditRefusedError
from taxoloom.taxonomy.tree import ROOT, Taxonomy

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


class Counts(BaseModel):
    by: str
    groups: list[str]
    nodes: list[NodeCounts]
    """The root, or the node that was asked for, and then those below it, parents first."""
    unplaced: dict[str, int]
    share_placed: dict[str, float | None]
    """The part of each group's mentions that has a place anywhere in the tree."""


def counts(
    run: str | Path,
    by: str,
    *,
    node: str | None = None,
    depth: int | None = None,
    out: str | Path | None = None,
    progress: Progress | None = None,
) -> Counts:
    """Mentions at or below each node, split by a column, `folder`, `document` or `COLUMN:year`.

    `node` keeps to one branch, `depth` to so many levels below it, and `out` names a CSV or XLSX file to write.
    """
    if out is not None and Path(out).suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(f"Counts are written as .csv or .xlsx, and {out} is neither. For JSON, use --json.")
    if depth is not None and depth < 1:
        raise UserError(f"The depth is {depth}. It must be at least 1.")
    with opened(run) as source:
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
    if out is not None:
        _write(_sheet(result), Path(out).expanduser(), inputs, progress or Progress())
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


def _write(sheet: Sheet, out: Path, inputs: list[Path], progress: Progress) -> None:
    from taxoloom.outputs.workbook import write_workbook

    with destination(out, inputs) as partial:
        if out.suffix.lower() == ".csv":
            write_csv(partial, sheet)
        else:
            write_workbook(partial, [sheet], progress.tell)
