"""Cutting a text at sentence and paragraph ends. Pieces are spans, so offsets stay true."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

# The leading class lets the search skip ahead, which halves its time; each branch then looks back at it.
_SENTENCE_END = re.compile(
    r"[。！？.!?\n](?:"
    r"(?<=[。！？])[。！？]*[」』”’）]*"
    r"|(?<=[.!?])(?<!\b[A-Z].)[.!?]*[\"'”’)\]]*(?=\s)"
    r"|(?<=\n)\s*\n)"
)
_WEAKER_BREAKS = (re.compile(r"[；;]"), re.compile(r"[，,、：:]"), re.compile(r"\s"))
_TURN = re.compile(r"[;；]|,(?= (?:but|however|although)\b)|，(?=但|可是|不过|不過)")
_BLANK_LINE = re.compile(r"\n\s*\n")


def sentences(text: str) -> list[Span]:
    """The sentences, without the space around them."""
    return _between(text, _SENTENCE_END)


def clauses(text: str) -> list[Span]:
    """The sentences, also cut where they turn to another point."""
    return [
        (offset + start, offset + end)
        for offset, stop in sentences(text)
        for start, end in _between(text[offset:stop], _TURN)
    ]


def paragraphs(text: str, limit: int) -> list[Span]:
    """The paragraphs, those longer than `limit` characters cut at sentence ends."""
    return [
        (offset + start, offset + end)
        for offset, stop in _between(text, _BLANK_LINE)
        for start, end in chunks(text[offset:stop], limit)
    ]


def chunks(text: str, limit: int) -> list[Span]:
    """Runs of whole sentences of at most `limit` characters that together cover the text."""
    packed: list[Span] = []
    for sentence in sentences(text):
        for start, end in _cut(text, sentence, limit):
            if packed and end - packed[-1][0] <= limit:
                packed[-1] = (packed[-1][0], end)
            else:
                packed.append((start, end))
    return packed


def passage(text: str, start: int, end: int, reach: int) -> Span:
    """The sentence around a span, going at most `reach` characters to each side."""
    left, right = max(0, start - reach), min(len(text), end + reach)
    before = [found.end() for found in _SENTENCE_END.finditer(text, left, start)]
    after = _SENTENCE_END.search(text, end, right)
    if before:
        left = before[-1]
    elif left and (space := text.find(" ", left, start)) >= 0:
        left = space
    if after:
        right = after.end()
    elif right < len(text) and (space := text.rfind(" ", end, right)) >= 0:
        right = space
    return _stripped(text, left, right)


def _between(text: str, boundary: re.Pattern[str]) -> list[Span]:
    ends = [found.end() for found in boundary.finditer(text)]
    spans = (_stripped(text, start, end) for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [(start, end) for start, end in spans if start < end]


def _stripped(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def _cut(text: str, sentence: Span, limit: int) -> Iterator[Span]:
    start, end = sentence
    while end - start > limit:
        cut = start + limit
        for pattern in _WEAKER_BREAKS:
            if breaks := [found.end() for found in pattern.finditer(text, start + limit // 2, cut)]:
                cut = breaks[-1]
                break
        yield start, cut
        start = cut
    yield start, end
