"""The year and month in a date as people write it. Both are blank where there is none."""

import re

_YEAR_FIRST = re.compile(r"\s*(\d{4})(?:[-/.年](?=\d)|(?=\d{4}(?!\d)))(0[1-9]|1[0-2]|[1-9](?!\d))")
# Not a zone such as +1000, nor the fraction of a second.
_YEAR = re.compile(r"(?<![\d+])(?<![ ]-)(?<!:\d\d[.-])(?:[12]\d{3}|0\d{3}(?=-)|\d{3}(?=年))(?!\d)")
# 前 alone only at the start, since 目前 and 之前 name no era.
_BEFORE_ERA = re.compile(
    r"^[-\u2212](?=\d{3})|(?:^|[公西紀纪]元)前\s*|^BCE? ?(?=\d)|(?<=\d) ?B\.? ?C\.?(?:E\.?)?(?![a-z])", re.IGNORECASE
)
_IN_ERA = re.compile(r"[公西]元|\bA\.?D\.? ?\d|\d ?(?:A\.?D|C\.?E)\b")
# Beside the name of an era, a year can be short.
_SHORT_YEAR = re.compile(r"(?<!\d)(?:\d{3,4}(?!\d)|\d\d?(?=年|$| ?(?:A\.?D|C\.?E)\b))")
PLAIN_YEAR = re.compile(r"(?:-|[公西]元前?|前)?\d{1,4} ?(?:年|BCE?|AD|CE)?")
DATE = re.compile(r"(?:-|[公西]元前?|前)?\d{4}[-/.年]\d\d?[-/.月]\d|\d\d?[-/.]\d\d?[-/.]\d{4}(?!\d)")


def year_of(date: str) -> str:
    sign, date = _signed(date)
    found = _YEAR.search(date) or ((sign or _IN_ERA.search(date)) and _SHORT_YEAR.search(date))
    return month_of(sign + date)[:-3] or (sign + found[0] if found else "")


def month_of(date: str) -> str:
    """Only where the year comes first, since 03/05/2024 may be in March or in May."""
    sign, date = _signed(date)
    return f"{sign}{found[1]}-{int(found[2]):02}" if (found := _YEAR_FIRST.match(date)) else ""


def _signed(date: str) -> tuple[str, str]:
    """A minus if the date is BC, and the date without the mark of that."""
    rest, marks = _BEFORE_ERA.subn("", date)
    return "-" * bool(marks), rest
