"""Seeds as outlines: indented lines, bullets, numbers or Markdown headings."""

import re
import string
from typing import NamedTuple

from taxoloom.corpus.seed_entries import MAX_DEPTH, Entry

_LINE = re.compile(
    r"(?P<indent>[\s│├└─┃┣┗━]*)"
    r"(?:(?P<heading>#{1,6})\s+|(?P<bullet>[-*+–]\s+|[•◦▪‣·]\s*))?"
    r"(?P<whole>(?P<number>\d+(?:\.\d+)*(?:[.)]?\s+|、\s*)|[a-z][.)]\s+)?(?P<text>.*))"
)
_DEFINED = re.compile(r":(?:\s|$)|：|\s[-–—]{1,2}\s")
_NOT_CONTENT = re.compile(r"\A---\n(?:\w+:.*\n)+---$|<!--(?! id: [^<>\n]* -->[ \t]*$)(?s:.*?)(?:-->|\Z)", re.M)
_ID = re.compile(r"<!-- id: ([^<>]*) -->$")
_BOLD_NAME = re.compile(r"\*\*([^*]+)\*\*(?: \([\d,]+\))?(?:: (.*))?")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
# No text that was read as UTF-8 holds a surrogate, so these can stand for marks that mean nothing.
_HIDDEN = {ord(mark): 0xD800 + number for number, mark in enumerate(f"{string.punctuation}：–—")}
_SHOWN = {hidden: mark for mark, hidden in _HIDDEN.items()}
_RULE = re.compile(r"^[ \t]*(?:```.*|[-*_=]{3,}[ \t]*)$", re.M)
_UNDERLINED = re.compile(r"^([^\s#*+-].*)\n(?:(=)=+|--+)[ \t]*$", re.M)
_MARKUP = re.compile(r"(\*\*|__|`)(.{1,300}?)\1|\[([^\[\]]+)\]\([^()]*\)|\s#+$")
_LONGEST_NAME = 6
"""In words, for a plain line among marked ones."""
_SENTENCE_ENDS = (".", "。", "!", "！")
_BODY = 7
"""Ranks below every heading."""


class Line(NamedTuple):
    indent: int
    heading: int
    is_bullet: bool
    number: str
    words: str
    id: str = ""

    @property
    def is_marked(self) -> bool:
        return bool(self.heading or self.is_bullet or self.number or self.id)

    @property
    def rank(self) -> tuple[int, ...]:
        """A line lies under the last one of lower rank."""
        level = self.number.count(".") + self.number.isalpha() + 1 if self.number else 0
        return (self.heading,) if self.heading else (_BODY, self.indent, self.is_bullet, level)


def outline_entries(text: str, *, is_markdown: bool = False) -> list[Entry]:
    text = _ESCAPE.sub(lambda found: found[1].translate(_HIDDEN), text) if is_markdown else text
    top = Entry("")
    trail: list[tuple[tuple[int, ...], Entry]] = [((0,), top)]
    for line, prose in _with_prose(_lines(text)):
        while trail[-1][0] >= line.rank:
            trail.pop()
        name, *definition = _DEFINED.split(line.words, maxsplit=1)
        entry = trail[-1][1].below(part.translate(_SHOWN) for part in name.split(" > ", MAX_DEPTH + 1))
        entry.definition, entry.id = " ".join(definition + prose).translate(_SHOWN), line.id.translate(_SHOWN)
        trail.append((line.rank, entry))
    return top.children


def _lines(text: str) -> list[Line]:
    text = _NOT_CONTENT.sub("", "\n".join(text.splitlines()))
    text = _RULE.sub("", _UNDERLINED.sub(lambda found: f"{'#' if found[2] else '##'} {found[1]}", text))
    matches = [match for line in text.split("\n") if (match := _LINE.match(line.expandtabs(4).rstrip()))]
    numbers = [(match["number"] or "").strip() for match in matches]
    # "3 strikes" and "2.5 GHz" are names, unless the outline has both a 1 and a 1.1.
    is_numbered = {"1", "1.1"} <= {number.rstrip(".") for number in numbers}
    lines = []
    for match, given in zip(matches, numbers, strict=True):
        number = given.rstrip(".)、") if is_numbered or not given[-1:].isdigit() else ""
        indent, heading, is_bullet = len(match["indent"]), len(match["heading"] or ""), bool(match["bullet"])
        if id_ := _ID.search(match["whole"]):
            words = _as_exported(match["whole"][: id_.start()].rstrip(), heading)
            lines.append(Line(indent, heading, is_bullet, "", words, id_[1]))
        elif (words := _plain(match["text" if number else "whole"])).strip():
            lines.append(Line(indent, heading, is_bullet, number, words))
    return lines


def _as_exported(words: str, heading: int) -> str:
    """On a line with an id, the name is the whole heading or all that is bold, and a count may follow it."""
    if bold := _BOLD_NAME.fullmatch(words):
        return f"{bold[1].translate(_HIDDEN)}: {_plain(bold[2] or '')}"
    return _plain(words).translate(_HIDDEN) if heading else _plain(words)


def _plain(words: str) -> str:
    return _MARKUP.sub(lambda found: found[2] or found[3] or "", words)


def _with_prose(lines: list[Line]) -> list[tuple[Line, list[str]]]:
    """Each node's line, with the sentences below it. Only among marked lines can a plain one be prose."""
    nodes: list[tuple[Line, list[str]]] = []
    has_marks, in_sentence = any(line.is_marked for line in lines), set[int]()
    for place, line in reversed(list(enumerate(lines)) if has_marks else []):
        start = _DEFINED.split(line.words, maxsplit=1)[0]
        # A sentence may be wrapped, so that only its last line shows what it is.
        is_wrapped = place + 1 in in_sentence and lines[place + 1].words[0].islower()
        is_sentence = start.endswith(_SENTENCE_ENDS) or len(start.split()) > _LONGEST_NAME
        if not line.is_marked and (is_wrapped or is_sentence or line.words.startswith("> ")):
            in_sentence.add(place)
    for place, line in enumerate(lines):
        goes_on = nodes and nodes[-1][0].is_bullet and not line.is_marked and line.indent > nodes[-1][0].indent
        if place not in in_sentence and not goes_on:
            nodes.append((line, []))
        elif nodes:
            nodes[-1][1].append(line.words.removeprefix("> "))
    return nodes
