"""Seeds as tables: a column for each level, or a row for each node with its parent."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from taxoloom.corpus import seed_entries
from taxoloom.corpus.formulas import unguarded
from taxoloom.corpus.seed_entries import (
    DEFINITION_KEYS,
    ID_KEYS,
    MAX_DEPTH,
    NAME_KEYS,
    Entry,
    position_in,
    too_deep,
    too_long,
    too_many,
    tops_of,
)
from taxoloom.corpus.table import Table, cell_text
from taxoloom.errors import UserError
from taxoloom.taxonomy.names import name_key, tidy

_PARENT = re.compile(r"\bparent|\bbroader\b|父|上级|上位")
_LEVEL = re.compile(
    r"(?:level|lvl|l|tier|depth|category|cat) ?(\d+)(?: name| label)?|第?([一二三四五六七八九])[级层].*"
)
_NOT_LEVELS = ("note", "notes", "comment", "comments", "example", "examples", "synonyms", "keywords", "source", "备注")
_ORDER_KEYS = ("order", "position")
_TOTALS = ("total", "grand total", "合计", "总计")
_NO_PARENT = ("", "0", "-1", "-", "none", "null", "nan", "na", "n/a", "root")

Row = tuple[int, dict[str, str]]


def has_parents(columns: Sequence[str]) -> bool:
    return any(_PARENT.search(_words(column)) for column in columns)


def table_entries(table: Table, path: Path, *, is_csv: bool = False) -> list[Entry]:
    def text(value: object) -> str:
        return tidy(unguarded(cell_text(value)) if is_csv else cell_text(value))

    if table.has("node_id") and table.has("quote"):
        raise UserError(
            f"{path} holds labelled texts, and no taxonomy. Name a run's folder, or its taxonomy.json. "
            "For labels in a workbook, give export a run, or classify an --out that ends in .xlsx."
        )
    if len(table.rows) > seed_entries.MAX_LINES:
        raise too_long(path)
    rows = [(number, {column: text(row.get(column)) for column in table.columns}) for number, row in table.rows]
    rows = [(number, row) for number, row in rows if "".join(row.values()).strip("`")]
    columns = list(dict.fromkeys(table.columns))
    if len(columns) < len(table.columns):
        raise UserError(f"{table.source} has two columns of one name. Give each its own.")
    if rows and _is_total(rows[-1][1], columns):
        rows.pop()
    if not rows:
        return []
    if has_parents(columns):
        return tops_of(_from_parents(table, columns, rows, path), path)
    return tops_of(_from_levels(table, columns, rows, path), path)


def _is_total(row: dict[str, str], columns: list[str]) -> bool:
    """A last row that only sums columns of counts. With an id, a parent or a definition, "Total" is a node."""
    id_column = _column([column for column in columns if not has_parents([column])], ID_KEYS)
    filled = [(column, cell) for column, cell in row.items() if cell]
    words = [name_key(cell) for _, cell in filled if any(map(str.isalpha, cell))]
    is_linked = any(column == id_column or has_parents([column]) for column, _ in filled)
    return len(words) == 1 and words[0] in _TOTALS and len(filled) > 1 and not is_linked


def _from_parents(table: Table, columns: list[str], rows: list[Row], path: Path) -> list[Entry]:
    links = [column for column in columns if has_parents([column])]
    others = [column for column in columns if column not in links]
    id_column = _column(others, ID_KEYS)
    link = (id_column and _column(links, ID_KEYS)) or _column(links, NAME_KEYS) or links[0]
    # Databases call a name `type_desc`, and a shorter name `short_desc`.
    definition = _column([column for column in others if not _words(column).endswith(" desc")], DEFINITION_KEYS)
    others = [column for column in others if column not in (id_column, definition)]
    name = _column(others, NAME_KEYS) or next(iter(_worded([*others, *filter(None, [id_column])], rows)), "")
    if not name and _words(definition) in ("description", "desc"):
        name, definition = definition, ""
    if not name:
        raise _unclear(table)
    if len({(row[name], row.get(id_column)) for _, row in rows}) > seed_entries.MAX_NODES:
        raise too_many(path)
    order = _column(others, _ORDER_KEYS)
    entries = [
        Entry(row[name], row.get(definition, ""), row.get(id_column, ""), position=position_in(row.get(order, "")))
        for _, row in rows
    ]
    by_id: dict[str, list[Entry]] = defaultdict(list)
    by_name: dict[str, list[Entry]] = defaultdict(list)
    for (number, _), entry in zip(rows, entries, strict=True):
        if not entry.name:
            raise UserError(f"{table.place(number)} has nothing under {name!r}. Give the node a name.")
        if entry.id and by_id[entry.id] and name_key(by_id[entry.id][0].name) != name_key(entry.name):
            other = by_id[entry.id][0].name
            raise UserError(f"{table.place(number)} repeats the id {entry.id!r} of {other!r}. Give each node its own.")
        by_id[entry.id].append(entry)
        by_name[name_key(entry.name)].append(entry)
    by_id.pop("", None)
    implied: dict[str, Entry] = {}
    for _, row in rows:
        # Data frames write a column of whole numbers as 1.0 once one of its cells is blank.
        if row[link] not in by_id and row[link].removesuffix(".0") in by_id:
            row[link] = row[link].removesuffix(".0")
    uses_ids = any(row[link] in by_id for _, row in rows) or bool(id_column and _column([link], ID_KEYS))
    for (number, row), entry in zip(rows, entries, strict=True):
        parents = by_id.get(row[link]) if uses_ids else by_name.get(name_key(row[link]))
        if not parents and name_key(row[link]) in _NO_PARENT:
            continue
        if not parents and uses_ids:
            raise UserError(
                f"{table.place(number)} has the parent {row[link]!r}, which is no row's {id_column!r}. "
                "Add that row, or leave the parent blank."
            )
        if not parents:
            # A parent needs no row of its own. Its spellings are united later.
            parents = [implied.setdefault(row[link], Entry(row[link]))]
        elif len({parent.id for parent in parents}) > 1:
            raise UserError(f"{table.place(number)} has the parent {row[link]!r}, but several have that name. Use ids.")
        for parent in parents:
            parent.children.append(entry)
    return [*entries, *implied.values()]


def _from_levels(table: Table, columns: list[str], rows: list[Row], path: Path) -> list[Entry]:
    definition, id_column = _column(columns, DEFINITION_KEYS), _column(columns, ID_KEYS)
    levels = _level_columns(columns, rows)
    if not levels:
        raise _unclear(table)
    if any(row[levels[0]] == levels[0] for _, row in rows):
        raise UserError(f"{table.source} seems to have no header. Add a first row: `level 1`, `level 2` and so on.")
    paths: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    before: list[str] = []
    for number, row in rows:
        cells = [row[level] for level in levels]
        start = next((place for place, cell in enumerate(cells) if cell), None)
        if start is None or (start and not any(before[:start])):
            raise UserError(f"{table.place(number)} has nothing under {levels[0]!r}. Give its place in the tree.")
        # Merged cells, and tables written as stairs, leave the upper levels to the row above.
        before = before[:start] + cells[start:]
        names = [name for cell in before if cell for name in cell.split(" > ")]
        if len(names) > MAX_DEPTH + 1:
            raise too_deep(path)
        for depth in range(1, len(names) + 1):
            paths[tuple(map(name_key, names[:depth]))].append(entry := Entry(names[depth - 1]))
        entry.definition, entry.id = row.get(definition, ""), row.get(id_column, "")
        if len(paths) > seed_entries.MAX_NODES:
            raise too_many(path)
    for keys, spellings in paths.items():
        if len(keys) > 1:
            paths[keys[:-1]][0].children += spellings
    for first, *others in paths.values():
        # Which row comes first must not decide a node's id, or its place among its siblings.
        given = min(filter(None, (entry.id for entry in (first, *others))), default="")
        for entry in (first, *others):
            entry.id = given
    return [entry for spellings in paths.values() for entry in spellings]


def _level_columns(columns: list[str], rows: list[Row]) -> list[str]:
    if path := next((column for column in columns if _words(column) == "path"), None):
        return [path]
    numbered = {column: found for column in columns if (found := _LEVEL.fullmatch(_words(column)))}
    if len(numbered) > 1:
        return sorted(numbered, key=lambda c: int(numbered[c][1] or "一二三四五六七八九".index(numbered[c][2])))
    levels = [column for column in columns if not _column([column], DEFINITION_KEYS + ID_KEYS + _NOT_LEVELS)]
    # In `name, category`, the name is the lower level.
    return sorted(_worded(levels, rows), key=lambda column: _words(column) in NAME_KEYS)


def _words(column: str) -> str:
    return name_key(re.sub(r"(?<=[a-z])(?=[A-Z])|[_.:-]", " ", column))


def _column(columns: Sequence[str], keys: Sequence[str]) -> str:
    """The column with one of these names, or else with a name that ends in one."""
    exact = (column for key in keys for column in columns if _words(column) == key)
    ending = (column for key in keys for column in columns if _words(column).endswith(f" {key}"))
    return next(exact, "") or next(ending, "")


def _worded(columns: Sequence[str], rows: list[Row]) -> list[str]:
    """Columns of counts or row numbers hold no names."""
    return [column for column in columns if any(any(map(str.isalpha, row[column])) for _, row in rows)]


def _unclear(table: Table) -> UserError:
    return UserError(
        f"{table.source} has no column of names. Head them `level 1`, `level 2`..., or `name` and `parent`."
    )
