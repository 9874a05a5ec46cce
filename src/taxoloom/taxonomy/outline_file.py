"""The tree as plain text that a person can change in any editor: a node a line, and a tab a level."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from taxoloom.taxonomy.names import tidy
from taxoloom.taxonomy.nested import Node

UNPLACED = "unplaced"
"""The id of the line that holds the raw types in no domain."""
TYPE = "type-"
"""Begins the id of a raw type's line."""

_HELP = """\
# A line is: name [id, number of mentions] definition
#   Rename or redefine  Change the words, and leave the id as it is.
#   Move                Put the line, with the lines under it, below its new parent, one tab further in.
#   Add                 Write a new line:  Name    or    Name [new] Its definition
#   Delete              Delete the line. Its mentions, and the lines under it, go up to its parent.
#   Discard             Throw out a node, all under it and their mentions:  [n7, discard]
#   Merge               Name the other node inside the brackets:  [n7, into n3]
#   Pin                 Add the word inside the brackets:  [n7, pinned]   Agents leave pinned nodes alone.
# What you change is pinned for you. The order of siblings does not matter. Lines that start with # are skipped.
"""
_STAMP = re.compile(r"#.*\bstamp ([0-9a-f]{12})")
_LINE = re.compile(r"(?P<name>(?:\\.|[^\[])*)(?:\[(?P<tag>[^\]]*)(?P<closed>\]?)(?P<definition>.*))?")
# As a Chinese keyboard types them. Names have such brackets too, so they count only around what is plainly a mark.
_WIDE_MARK = re.compile(
    r"(?<!\\)[\[［【〔]\s*((?:new|ｎｅｗ|n\d+|type-\d+)"
    r"(?:\s*(?:[,，、]|\s(?:pin|pinned|into|discard)\b)[^\]］】〕]*)?)\s*[\]］】〕]",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[\s,，、]+")
_INTO = re.compile(r"(?<=[\s,，、])into(?:\s+|$)", re.IGNORECASE)
_COUNT = re.compile(r"\d+")
_TAB = 4


class LineError(ValueError):
    def __init__(self, number: int, problem: object) -> None:
        super().__init__(f"line {number}: {problem}")


@dataclass(eq=False)
class Line:
    number: int
    parent: "Line | None"
    name: str
    id: str = ""
    """Empty on a new line."""
    definition: str = ""
    pinned: bool = False
    into: str = ""
    discard: bool = False
    indent: int = 0


@dataclass(frozen=True)
class Outline:
    lines: list[Line]
    stamp: str | None
    """Of the tree that it was written from."""

    @property
    def digest(self) -> str:
        """Of what it says now."""
        said = sorted(
            (line.id, line.parent.id if line.parent else "", line.name, line.definition, line.pinned, line.into)
            + ("discard",) * line.discard
            for line in self.lines
        )
        return hashlib.sha256(ascii(said).encode()).hexdigest()[:12]

    @property
    def is_changed(self) -> bool:
        return self.digest != self.stamp


def write_outline(root: Node, title: str, further: Mapping[str, list[Node]]) -> str:
    """`further` gives lines that are no nodes, by the id of the line that they stand under."""

    def lines(parent: Node, depth: int) -> Iterator[str]:
        for node in [*parent.children, *further.get(parent.id, [])]:
            tag = ", ".join([_quoted(node.id), str(node.count), *["pinned"] * node.pinned])
            name = re.sub(r"[\\\[]|^#", r"\\\g<0>", node.name)
            yield "\t" * depth + f"{name} [{tag}] {node.definition}".rstrip()
            yield from lines(node, depth + 1)

    body = "".join(f"{line}\n" for line in lines(root, 0))
    heading = "".join(f"# {line}\n" for line in title.splitlines())
    stamp = read_outline(body.split("\n")).digest
    return f"{heading}#\n{_HELP}# Keep this line: stamp {stamp}\n\n{body}"


def read_outline(texts: Iterable[str]) -> Outline:
    lines, stamp = [], None
    above: list[Line] = []
    for number, text in enumerate(texts, start=1):
        content = tidy(text)
        if stamped := _STAMP.fullmatch(content):
            stamp = stamped[1]
        if not content or content.startswith("#"):
            continue
        indent = len(text[: len(text) - len(text.lstrip())].replace("\u3000", "  ").expandtabs(_TAB))
        while above and above[-1].indent >= indent:
            above.pop()
        lines.append(_read_line(number, content, above[-1] if above else None))
        lines[-1].indent = indent
        above.append(lines[-1])
    return Outline(lines, stamp)


def _read_line(number: int, content: str, parent: Line | None) -> Line:
    parts = _LINE.fullmatch(content)
    assert parts
    if not parts["closed"] and (mark := _WIDE_MARK.search(content)):
        tag = unicodedata.normalize("NFKC", mark[1])
        parts = _LINE.fullmatch(f"{content[: mark.start()]}[{tag}]{content[mark.end() :]}")
        assert parts
    line = Line(number, parent, tidy(re.sub(r"\\([\\\[#])", r"\1", parts["name"])))
    if parts["tag"] is None:
        return line
    if not parts["closed"]:
        raise LineError(number, "its [ is never closed. For a bracket in a name, write \\[")
    line.definition = tidy(parts["definition"])
    tag, *into = _INTO.split(parts["tag"], maxsplit=1)
    id_, *words = _SEPARATOR.split(tag.strip())
    line.id = "" if id_.casefold() == "new" else unquote(id_)
    if into:
        line.into = re.sub(r"([,，]\s*(\d+|pinned)\s*)+$", "", into[0]).strip()
        if not line.into:
            raise LineError(number, "“into” needs the id of the node to merge into")
    for word in filter(None, words):
        if word.casefold() in ("pinned", "pin"):
            line.pinned = True
        elif word.casefold() == "discard":
            line.discard = True
        elif not _COUNT.fullmatch(word):
            advice = "After the id come “pinned”, “discard” or “into ID”"
            raise LineError(number, f"“{word}” means nothing in the brackets. {advice}")
    return line


def _quoted(id_: str) -> str:
    """A seed's ids can be any text."""
    special = r"(?i)[^\w:/#.@-]|^n(?=ew$)"
    return re.sub(special, lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), id_)
