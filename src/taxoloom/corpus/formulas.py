"""Keeping a CSV cell from being run as a formula, in a way that can be undone."""

import re

# Text that already looks guarded gets one more apostrophe, so that taking one away always restores it.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
