"""Finds many names in a corpus at once, in time that grows with the corpus and not with corpus times names."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

import numpy as np
from numpy.typing import NDArray

from taxoloom.corpus.quotes import occurrences
from taxoloom.corpus.segments import Span

_PREFIX = 12
_BLOCK = 1 << 18
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SIEVE_BITS = 22
_SPACES = [code for code in range(0x3001) if chr(code).isspace()]


def find_wordings(corpus: str, names: Collection[str]) -> dict[str, list[Span]]:
    """What `occurrences` gives for each name. It is asked only where the name's first letters stand."""
    by_prefix = defaultdict(list)
    for name in set(names):
        if letters := "".join(name.split()):
            by_prefix[letters[:_PREFIX]].append((name, re.compile(rf"(?:\s*+\S){{0,{len(letters) + 1}}}")))
    found: dict[str, list[Span]] = {name: [] for name in names}
    for prefix, start in _places(corpus, by_prefix):
        for name, reach in by_prefix[prefix]:
            # With a character on each side, so that the edges of words show.
            left, window = max(0, start - 1), reach.match(corpus, start)
            spans = occurrences(corpus[left : window.end() if window else start], name)
            found[name] += [(start, left + end) for begin, end in spans if left + begin == start]
    return found


def _places(corpus: str, prefixes: Collection[str]) -> Iterator[tuple[str, int]]:
    """In order for each prefix, where it may begin, whatever spaces lie within it."""
    by_hash: dict[int, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    sieve = np.zeros(1 << _SIEVE_BITS, dtype=bool)
    for prefix in prefixes:
        *_, whole = _hashes(_codes(prefix), len(prefix))
        by_hash[len(prefix)][int(whole[0])].append(prefix)
        sieve[_slots(whole)] = True
    lookahead = re.compile(rf"(?:\s*+\S){{0,{_PREFIX}}}")
    for begin in range(0, len(corpus) if prefixes else 0, _BLOCK):
        overlap = lookahead.match(corpus, min(len(corpus), begin + _BLOCK))
        codes = _codes(corpus[begin : overlap.end() if overlap else None])
        offsets = np.flatnonzero(~np.isin(codes, _SPACES))
        for length, hashes in enumerate(_hashes(codes[offsets], max(by_hash)), start=1):
            hits = np.flatnonzero(sieve[_slots(hashes)]) if length in by_hash else offsets[:0]
            for value, offset in zip(hashes[hits].tolist(), offsets[hits].tolist(), strict=True):
                if offset < _BLOCK:
                    yield from ((prefix, begin + offset) for prefix in by_hash[length].get(value, ()))


def _codes(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", errors="surrogatepass"), "<u4")


def _hashes(codes: NDArray[np.uint32], longest: int) -> Iterator[NDArray[np.uint64]]:
    """Of every stretch of one character, then of two, and so on."""
    hashes = np.zeros(len(codes) + 1, dtype=np.uint64)
    for length in range(longest):
        hashes = (hashes[:-1] + codes[length:]) * _MULTIPLIER
        yield hashes


def _slots(hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
    return (hashes >> np.uint64(64 - _SIEVE_BITS)).astype(np.int64)
