"""Searching Chinese in either script: what a browser must know for that, and patterns for searching texts."""

import re
from functools import cache

from taxoloom.corpus.language import HAN
from taxoloom.taxonomy.names import simplified

_HAN_CODES = range(0x3400, 0xA000)


def to_simplified(searched: str) -> dict[str, str]:
    """Every other form of the Chinese characters in this text, with its simplified form."""
    present = "".join(re.findall(f"[{HAN}]", "".join(set(searched))))
    if not present:
        return {}
    wanted = set(simplified(present))
    return {form: plain for form, plain in sorted((_common_forms() | _forms(present)).items()) if plain in wanted}


def word_patterns(query: str) -> list[re.Pattern[str]]:
    """One for each word, the longest first. It matches `lowered` text in either script, so no text is converted."""
    query = lowered(query)
    forms = to_simplified(query)

    def any_form(plain: str) -> str:
        return f"[{re.escape(plain)}{''.join(form for form in forms if forms[form] == plain)}]"

    words = sorted(dict.fromkeys(simplified(query).split()), key=len, reverse=True)
    return [re.compile("".join(map(any_form, word))) for word in words]


def lowered(text: str) -> str:
    """Character for character, so that offsets still hold: only İ would grow."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


@cache
def _common_forms() -> dict[str, str]:
    return _forms("".join(map(chr, _HAN_CODES)))


def _forms(characters: str) -> dict[str, str]:
    return {form: plain for form, plain in zip(characters, simplified(characters), strict=True) if form != plain}
