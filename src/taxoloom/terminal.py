"""Writing to the terminal. Text from corpora and models stays text: no escape code gets through."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FIRST_LINES, _LAST_LINES, _LONGEST_LINE = 70, 30, 500


class Aside(str):
    """A line that is a hint or a warning, and no part of a result."""


class Shown:
    """A result that reads in Python as its command prints it. What is too long for a notebook loses its middle."""

    def printout(self) -> Iterable[str]:
        raise NotImplementedError

    def __repr__(self) -> str:
        lines = harmless("\n".join(self.printout())).split("\n")
        if (more := len(lines) - _FIRST_LINES - _LAST_LINES) > 1:
            lines[_FIRST_LINES:-_LAST_LINES] = [f"… {more:,} more lines …"]
        return "\n".join(line[:_LONGEST_LINE] + "…" * (len(line) > _LONGEST_LINE) for line in lines)

    def __str__(self) -> str:
        return repr(self)


def harmless(text: str) -> str:
    """Control characters become escapes, which JSON reads back as the same text."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def put(text: str = "") -> None:
    """A result."""
    print(harmless(text))


def say(text: str) -> None:
    """Progress, or a message."""
    print(harmless(text), file=sys.stderr, flush=True)


def put_lines(lines: Iterable[str]) -> None:
    for line in lines:
        (say if isinstance(line, Aside) else put)(line)


def table(header: Sequence[str], rows: Sequence[Sequence[object]], *, left: int = 1) -> Iterator[str]:
    """The first `left` columns are aligned left, and the rest right."""
    from rich.cells import cell_len

    cells = [[harmless(f"{cell:,}" if isinstance(cell, int) else str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(cell_len(row[column]) for row in cells) for column in range(len(header))]
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        yield (
            "  ".join(
                c + gap if n < left else gap + c for n, (c, gap) in enumerate(zip(row, gaps, strict=True))
            ).rstrip()
        )


def money(cost: float | None) -> str:
    return "-" if cost is None else f"{cost:,.4f}"
