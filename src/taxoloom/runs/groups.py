"""Documents grouped by their metadata, and the mentions that each group has at each node."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from taxoloom.corpus.table import column_key
from taxoloom.errors import UserError
from taxoloom.runs.dates import DATE, PLAIN_YEAR, month_of, year_of
from taxoloom.runs.evidence import node_holding
from taxoloom.runs.folder import RunFolder
from taxoloom.taxonomy.tree import Taxonomy

MOST_GROUPS = 1000
_FEW_GROUPS = 40
_MOST_BOOKS_OR_YEARS = 500
_LONGEST_SHOWN = 80
_MOST_SHOWN = 20


class Grouping(NamedTuple):
    name: str
    values: list[str]
    """In order, with numbers by their size. The last is empty if some documents have no value."""
    of_document: list[int]
    """Each document's value, as a place in `values`."""


def grouping(folder: RunFolder, by: str) -> Grouping:
    """By a column, by `folder` or by `document`. `COLUMN:year`, `COLUMN:month` and `folder:1` take a part of it."""
    columns = _columns(folder)
    names = {column_key(name): name for name in columns} | {name: name for name in columns}
    if name := names.get(by) or names.get(column_key(by)):
        cells = columns[name]
    else:
        whole, _, part = map(column_key, by.rpartition(":"))
        if whole not in names:
            raise UserError(f"The run has no column {by!r}. Set --by to one of: {', '.join(columns)}.")
        name = f"{names[whole]}:{part}"
        cells = _parts(columns[names[whole]], part)
        if not any(cells):
            example = next(filter(None, columns[names[whole]]), "")[:_LONGEST_SHOWN]
            form = "YYYY-MM-DD" if part == "month" else "with a year of four digits"
            raise UserError(f"{names[whole]!r} has no {part} in values such as {example!r}. Write dates {form}.")
    if (found := len(set(cells))) > MOST_GROUPS:
        raise UserError(
            f"{name!r} has {found:,} different values, over the limit of {MOST_GROUPS:,}. "
            "Choose another column, or count dates with --by COLUMN:year."
        )
    return _grouped(name, cells)


def small_groupings(folder: RunFolder) -> list[Grouping]:
    """Those that a page can show unasked: books, years, and columns whose values are few or recur."""
    # A document that is one mention is no group.
    books = ("folder",) if folder.fact("config")["extract"] == "none" else ("folder", "document")
    found = []
    for name, cells in _columns(folder).items():
        if len(set(cells)) > _FEW_GROUPS and name != "document" and DATE.match(next(filter(None, cells))):
            name, cells = f"{name}:year", _parts(cells, "year")
        if not 1 < len(values := set(cells)) <= _MOST_BOOKS_OR_YEARS or max(map(len, values)) > _LONGEST_SHOWN:
            continue
        # Values that hardly recur, such as users' names, compare nothing, and a report is passed around.
        recur = 2 * len(values - {""}) <= sum(map(bool, cells))
        are_years = name != "document" and all(map(PLAIN_YEAR.fullmatch, values - {""}))
        if len(values) <= _FEW_GROUPS or recur or are_years or name in books:
            found.append(_grouped(name, cells))
    return found[:_MOST_SHOWN]


def documents_at(folder: RunFolder, tree: Taxonomy) -> dict[str | None, list[int]]:
    """The document of each mention, by the node that holds it. Under None are the mentions that are not placed."""
    # Whole columns come over several times faster than rows.
    query = "SELECT json_group_array(id), json_group_array(document), json_group_array(type) FROM mentions"
    found: dict[str | None, list[int]] = defaultdict(list)
    for mention, document, key in zip(*map(json.loads, folder.db.execute(query).fetchone()), strict=True):
        found[node_holding(tree, mention, key)].append(document)
    if folder.fact("config")["extract"] == "none":
        # A document is then the unit, and one that got no type is not placed either.
        found[None] += [gap.document for gap in folder.evidence.gaps()]
    return found


def counts_by(
    groups: Grouping, tree: Taxonomy, documents: Mapping[str | None, Sequence[int]]
) -> dict[str | None, Counter[int]]:
    """Mentions at or below each node, and unplaced under None, by their group's place in `values`."""
    nodes = list(tree.walk())
    counts = {node: Counter(map(groups.of_document.__getitem__, documents.get(node, ()))) for node in (None, *nodes)}
    for node in reversed(nodes[1:]):
        counts[tree[node].parent].update(counts[node])
    return counts


def _columns(folder: RunFolder) -> dict[str, list[str]]:
    rows = folder.db.execute("SELECT id, metadata FROM documents ORDER BY position").fetchall()
    metadata = json.loads(f"[{','.join(row['metadata'] for row in rows)}]")
    columns = {name: [one.get(name, "").strip() for one in metadata] for name in sorted(set().union(*metadata))}
    columns.setdefault("document", [row["id"] for row in rows])
    return columns


def _parts(cells: list[str], part: str) -> list[str]:
    takers: dict[str, Callable[[str], str]] = {"year": year_of, "month": month_of}
    if re.fullmatch("[1-9]", part):
        takers[part] = lambda path: "/".join(path.split("/")[: int(part)])
    if part not in takers:
        raise UserError(f"A column has no part {part!r}. Write COLUMN:year, COLUMN:month, or folder:1 for top folders.")
    taken = {cell: takers[part](cell) for cell in set(cells)}
    return [taken[cell] for cell in cells]


def _grouped(name: str, cells: list[str]) -> Grouping:
    # Years BC count down, while their months count up.
    by_month = name.endswith(":month")
    values = sorted(set(cells), key=lambda value: (natural_rank(value[:-3] if by_month else value), value))
    places = {value: place for place, value in enumerate(values)}
    return Grouping(name, values, [places[cell] for cell in cells])


def natural_rank(value: str) -> tuple[bool, float, str, str]:
    """Sorts 2 before 10 and ch2 before ch10, and blanks last."""
    size = float(value) if re.fullmatch(r"-?\d+(?:\.\d+)?", value) else float("inf")
    return not value, size, re.sub(r"\d+", lambda number: number[0].zfill(20), value.casefold()), value
