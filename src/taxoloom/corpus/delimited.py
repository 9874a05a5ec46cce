"""CSV and TSV files. The `csv` module gives line numbers and leaves every cell as text."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, islice

from taxoloom.corpus.contents import MAX_DOCUMENT_CHARACTERS, TextFile
from taxoloom.corpus.headers import HEADER_SEARCH_ROWS, Line, find_header, from_lines, note_title, reach
from taxoloom.corpus.table import Table
from taxoloom.errors import UserError

_SEPARATORS = ("\t", ",", ";", "|")
_NO_SEPARATOR = "\x1f"


class _BadQuoting(UserError):
    pass


def read_delimited(file: TextFile, wanted: str | None, most: int | None) -> Table:
    # The module's own limit on a cell is shorter than a chapter.
    csv.field_size_limit(MAX_DOCUMENT_CHARACTERS)
    sample, source = file.start(), str(file.path)
    separator = max(_SEPARATORS, key=lambda candidate: _fit(sample, candidate, wanted))
    head = _head(sample, separator)
    if not head:
        return Table(source, [], [])
    header_index, _ = find_header(head, wanted)
    header_number, header = head[header_index]
    if len(header) == 1:
        # With one column, a spreadsheet leaves other locales' separators unquoted.
        separator = _NO_SEPARATOR
    padded = _is_padded([cells for _, cells in head[header_index:]])
    try:
        return _table(file, separator, header_number, most, padded=padded, quoted=True)
    except _BadQuoting:
        # Many programs write TSV with no quoting, so that a quotation mark is part of the text.
        if separator == "\t":
            with suppress(_BadQuoting):
                return _table(file, separator, header_number, most, padded=False, quoted=False)
        raise


def _table(
    file: TextFile, separator: str, header_number: int, most: int | None, *, padded: bool, quoted: bool
) -> Table:
    source = str(file.path)

    def lines() -> Iterator[Line]:
        return _lines(file.lines(), source, separator, header_number, padded=padded, quoted=quoted)

    found = next(dropwhile(lambda entry: entry[1][0] < header_number, enumerate(lines())), None)
    if found is None:
        raise UserError(f"{source} has an unclosed quotation mark above line {header_number}. Remove it.")
    title_count, header = found
    width, filled_width = len(header[1]), reach(header[1])
    short: Counter[str] = Counter()

    def body() -> Iterator[Line]:
        short.clear()
        for number, cells in islice(lines(), title_count + 1, None):
            if len(cells) != width:
                if not quoted:
                    raise _BadQuoting(f"{source}, line {number} has {len(cells)} cells, but the header has {width}.")
                if reach(cells) > width:
                    raise _BadQuoting(
                        f"{source}, line {number} has {reach(cells)} cells, but the header has {width}. "
                        f"Put quotation marks around a cell that holds {separator!r}."
                    )
                if len(cells) < filled_width:
                    short["count"] += 1
                    short.setdefault("first", number)
            yield number, cells

    table = from_lines(source, header, body, "line", most)
    if title_count:
        note_title(table, header)
    if short:
        table.notices.append(
            f"{table.place(short['first'])} has fewer cells than the header ({short['count']:,} in all do). "
            "The missing cells count as blank. If a line break split a cell, put the cell in quotation marks."
        )
    return table


def _fit(sample: str, separator: str, wanted: str | None) -> tuple[bool, bool, float, int]:
    head = _head(sample, separator)
    if not head:
        return False, False, 0, 0
    index, names_wanted = find_header(head, wanted)
    width = len(head[index][1])
    regular_share = sum(len(cells) == width for _, cells in head[index:]) / len(head)
    return names_wanted, width > 1, regular_share, width


def _is_padded(rows: list[list[str]]) -> bool:
    """A space belongs to the separator where the header and some whole column have it."""
    header = rows[0]
    return all(name.startswith(" ") for name in header[1:]) and any(
        all(cells[index].startswith(" ") for cells in rows if index < len(cells)) for index in range(1, len(header))
    )


def _head(sample: str, separator: str) -> list[Line]:
    lines = _lines(io.StringIO(sample, newline=""), "", separator, strict_from=len(sample) + 2)
    return list(islice(lines, HEADER_SEARCH_ROWS))


def _lines(
    stream: Iterator[str], source: str, separator: str, strict_from: int, *, padded: bool = False, quoted: bool = True
) -> Iterator[Line]:
    """Rows that are not empty. Quoting is checked from line `strict_from` on: a title is free text."""
    number = 1
    for strict in (False, True):
        first_line = number
        reader = csv.reader(
            stream,
            delimiter=separator,
            skipinitialspace=padded,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            strict=strict,
        )
        try:
            while (strict or number < strict_from) and (cells := next(reader, None)) is not None:
                if cells and (cells[0].strip() or reach(cells)):
                    yield number, cells
                number = first_line + reader.line_num
        except csv.Error as error:
            if "field limit" in str(error):
                raise _BadQuoting(
                    f"{source}, line {number} has a cell over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters a "
                    "document. Split it, or close its quotation mark."
                ) from None
            raise _BadQuoting(
                f"{source}, line {number} has a quotation mark that does not close its cell. "
                'Put the whole cell in quotation marks, and write each one inside it as "".'
            ) from None
