"""From lines of cells to a table: which line is the header, and what it calls the columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from statistics import mode

from taxoloom.corpus.table import Row, Rows, Table, column_key

HEADER_SEARCH_ROWS = 30
_REMARKS = ("# ", "sep=")

Line = tuple[int, list[str]]
"""A line's number in its file, and its cells."""


def reach(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is not blank."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count


def find_header(lines: Sequence[Line], wanted: str | None) -> tuple[int, bool]:
    """The header's place among lines that are not empty, and whether it names the wanted column."""
    rows = [cells for _, cells in lines[:HEADER_SEARCH_ROWS]]
    naming = []
    for index, row in enumerate(rows):
        names = set(map(column_key, row))
        if wanted and column_key(wanted) in names:
            # A data cell may also say "text", but then the rows above it are no title.
            below_title = all(_filled(above) == 1 or reach(above) < reach(row) for above in rows[:index])
            if below_title or "id" in names:
                naming.append(index)
    if naming:
        return next((index for index in naming if _filled(rows[index]) > 1), naming[0]), True
    if _filled(rows[0]) == 1 and mode(map(_filled, rows)) == 1:
        return _lone_header(lines), False
    width = mode(map(reach, rows))
    return next(index for index, row in enumerate(rows) if reach(row) >= width), False


def _lone_header(lines: Sequence[Line]) -> int:
    """With one column a title is as wide as the header, so it must look like a title to be passed over."""
    cells = ["".join(cells).strip() for _, cells in lines[:HEADER_SEARCH_ROWS]]
    first = next((index for index, cell in enumerate(cells) if not cell.startswith(_REMARKS)), 0)
    for index in range(first + 1, min(first + 3, len(cells))):
        if len(cells[index - 1].split()) < 2 or cells[index - 1].endswith(("?", "？")):
            break
        after_gap = lines[index][0] > lines[index - 1][0] + 1
        if after_gap and cells[index].isidentifier():
            return index
    return first


def from_lines(
    source: str, header: Line, body: Callable[[], Iterator[Line]], unit: str, most: int | None = None
) -> Table:
    """The table under a header. Columns with neither a name nor a value are left out."""
    titles = header[1]
    names = {index: name.strip() for index, name in enumerate(titles) if name.strip()}
    named_width = next(index for index in range(len(titles) + 1) if index not in names)
    # Files that were joined repeat their header.
    repeat = titles if _filled(titles) > 1 else None

    def lines() -> Iterator[Line]:
        return islice((line for line in body() if line[1] != repeat), most)

    count = 0
    for _, cells in lines():
        count += 1
        if len(cells) > named_width:
            for index in range(named_width, len(cells)):
                if index not in names and cells[index].strip():
                    names[index] = f"column {index + 1}"
    names = dict(sorted(names.items()))
    keys = list(zip(names, _made_distinct(names.values()), strict=True))

    def rows() -> Iterator[Row]:
        for number, cells in lines():
            yield number, {key: cells[index] for index, key in keys if index < len(cells)}

    return Table(source, list(names.values()), Rows(rows, count), unit)


def note_title(table: Table, header: Line) -> None:
    table.notices.append(f"{table.place(header[0])} is the header. What is above it was passed over.")


def _made_distinct(names: Iterable[str]) -> Iterable[str]:
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
