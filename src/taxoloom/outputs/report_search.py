"""What a browser must know to search Chinese in either script."""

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


@cache
def _common_forms() -> dict[str, str]:
    return _forms("".join(map(chr, _HAN_CODES)))


def _forms(characters: str) -> dict[str, str]:
    return {form: plain for form, plain in zip(characters, simplified(characters), strict=True) if form != plain}
