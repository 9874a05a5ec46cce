"""An existing taxonomy to extend, from whichever form its owner keeps it in."""

from contextlib import suppress
from pathlib import Path

from taxoloom.corpus import seed_entries
from taxoloom.corpus.contents import read_bytes
from taxoloom.corpus.files import TABLE_FORMATS, format_of
from taxoloom.corpus.seed_entries import MAX_BYTES, NAME_KEYS, TREE_SHEET, Entry, as_tree, too_deep, too_long
from taxoloom.corpus.seed_nested import Pairs, Value, nested_entries, parse_json, parse_yaml
from taxoloom.corpus.seed_outline import outline_entries
from taxoloom.corpus.seed_skos import SYNTAXES, skos_entries
from taxoloom.corpus.seed_tables import has_parents, table_entries
from taxoloom.corpus.table import Table
from taxoloom.corpus.tables import read_tables
from taxoloom.corpus.xlsx import SheetChoice
from taxoloom.errors import UserError
from taxoloom.taxonomy.nested import Node
from taxoloom.textfiles import not_utf8

_NESTED = (".json", ".yaml", ".yml")
_MARKDOWN = (".md", ".markdown")
_OUTLINES = (".txt", ".text", *_MARKDOWN)
_DELIMITED = (".csv", ".tsv", ".tab")
_FORMATS = tuple(dict.fromkeys((*_NESTED, *_OUTLINES, *TABLE_FORMATS, *SYNTAXES)))


def read_seed(path: Path) -> Node:
    """Several top nodes get a root with an empty name. A node's id is empty where the source has none."""
    if path.is_dir():
        if not (path / "taxonomy.json").is_file():
            raise UserError(f"The seed {path} is a folder, but holds no finished run. Name a file, or finish the run.")
        path /= "taxonomy.json"
    try:
        return as_tree(_entries(path), path)
    except RecursionError:
        raise too_deep(path) from None


def _entries(path: Path) -> list[Entry]:
    form = format_of(path)
    # A workbook may hold much beside the tree.
    content = b"" if form == ".xlsx" else read_bytes(path, MAX_BYTES)
    if form not in _FORMATS:
        raise UserError(f"The seed {path} is of no known format. Give one of {', '.join(_FORMATS)}, or a run's folder.")
    if SYNTAXES.get(form) == "xml":
        return skos_entries(content, "xml", path)
    text = "" if form in (".xlsx", ".parquet") else _text(content, path)
    if form in TABLE_FORMATS and form not in _NESTED:
        sheets = read_tables(path, None, "utf-8", "", seed_entries.MAX_LINES + 1, sheet=SheetChoice(TREE_SHEET))
        largest = max(sheets, key=lambda sheet: len(sheet.rows))
        return table_entries(largest, path, is_csv=form in _DELIMITED)
    if form in SYNTAXES:
        return skos_entries(text, SYNTAXES[form], path)
    if form in _OUTLINES:
        if max(text.count("\n"), text.count("\r")) > seed_entries.MAX_LINES:
            raise too_long(path)
        return outline_entries(text, is_markdown=form in _MARKDOWN)
    value = parse_json(text, path) if form == ".json" else parse_yaml(text, path)
    while isinstance(value, list) and len(value) == 1 and not isinstance(value, Pairs):
        value = value[0]
    records = [dict(each) for each in _listed(value) if isinstance(each, Pairs)]
    keys = {key for each in ([dict(value)] if isinstance(value, Pairs) else records) for key in each}
    if form == ".json" and keys & {"@context", "@graph", "@id"}:
        return skos_entries(text, "json-ld", path)
    if table := _as_table(records, path):
        return table_entries(table, path)
    return nested_entries(value, path)


def _text(content: bytes, path: Path) -> str:
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := content.decode("utf-8-sig")):
            return text
    raise not_utf8(path, "seed")


def _listed(value: Value) -> list[Value]:
    """The elements of a list, even of one that is wrapped as in {"nodes": [...]}."""
    if isinstance(value, Pairs) and len(value) == 1:
        value = value[0][1]
    return value if isinstance(value, list) and not isinstance(value, Pairs) else []


def _as_table(records: list[dict[str, Value]], path: Path) -> Table | None:
    """Flat records are rows if they name parents, or if they share their keys and none of these is a name."""
    columns = list(dict.fromkeys(key for record in records for key in record))
    if len(records) < 2 or any(isinstance(v, list) and v for record in records for v in record.values()):
        return None
    shared = [column for column in columns if all(column in record for record in records)]
    if shared and (has_parents(columns) or not any(column.lower() in NAME_KEYS for column in columns)):
        return Table(str(path), columns, [(number, dict(row)) for number, row in enumerate(records, 1)], "item")
    return None
