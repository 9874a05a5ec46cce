"""A config file's data, with the line of every key."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from taxoloom.errors import UserError
from taxoloom.textfiles import open_utf8

MAX_BYTES = 1_000_000
MAX_ENTRIES = 50_000
MAX_LEVELS = 50

Place = tuple[str, ...]


@dataclass(frozen=True)
class Source:
    name: str
    data: dict[str, Any]
    lines: dict[Place, int]


def read_source(path: Path) -> Source:
    if path.is_dir() or path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".jsonl", ".gz", ".docx"):
        raise UserError(f"{path} is not a config. To use it as the corpus, give a YAML file that says, corpus: {path}")
    with open_utf8(path, "config") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text.encode()) > MAX_BYTES:
        raise UserError(f"{path} is larger than 1 MB, the limit for a config. Is it the corpus?")
    try:
        check_size(text, str(path))
        lines = _lines_of_keys(yaml.compose(text, yaml.SafeLoader), path)
        data = yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Put a value that has a colon in quotes." if "mapping values" in str(error.problem) else ""
        raise UserError(f"{path}{line}: this is not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{path} is not valid YAML: {error}.") from None
    if not isinstance(data, dict):
        raise UserError(f"{path} must hold keys and values. The shortest config is one line, corpus: PATH")
    return Source(str(path), data, lines)


def check_size(text: str, name: str) -> None:
    """Measures what the YAML would expand to while it is parsed, so that nothing vast is ever built."""
    entries = 0
    opened: list[tuple[str | None, int]] = []
    heights = [0]
    anchored: dict[str | None, tuple[int, int]] = {}
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            # An alias inside its own anchor has no end.
            anchored[event.anchor] = MAX_ENTRIES, MAX_LEVELS
            opened.append((event.anchor, entries))
            heights.append(0)
            entries += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, before), height = opened.pop(), heights.pop() + 1
            anchored[anchor], heights[-1] = (entries - before, height), max(heights[-1], height)
        elif isinstance(event, yaml.AliasEvent):
            size, height = anchored.get(event.anchor, (1, 0))
            entries, heights[-1] = entries + size, max(heights[-1], height)
        elif isinstance(event, yaml.ScalarEvent):
            entries += 1
        if entries > MAX_ENTRIES or len(opened) + heights[-1] > MAX_LEVELS:
            raise UserError(f"{name} expands to more than {MAX_ENTRIES:,} entries or {MAX_LEVELS} levels.")


def _lines_of_keys(root: yaml.Node | None, path: Path) -> dict[Place, int]:
    lines: dict[Place, int] = {}
    waiting: list[tuple[Place, yaml.Node | None]] = [((), root)]
    while waiting:
        place, node = waiting.pop()
        entries: list[tuple[str, yaml.Node, yaml.Node]] = []
        if isinstance(node, yaml.MappingNode):
            entries = [(str(key.value), key, value) for key, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            entries = [(str(index), item, item) for index, item in enumerate(node.value)]
        for name, marked, value in entries:
            line = marked.start_mark.line + 1
            if (*place, name) in lines:
                raise UserError(f"{path}, line {line}: {name} is already set on line {lines[*place, name]}.")
            lines[*place, name] = line
            waiting.append(((*place, name), value))
    return lines
