"""A taxonomy as a Markdown outline. Ids lie in comments, which a viewer hides and the seed reader finds."""

import re

from taxoloom.outputs.tables import places
from taxoloom.taxonomy.names import tidy
from taxoloom.taxonomy.nested import Node

_INLINE_MARK = re.compile(r"[\\`*_\[\]<>&~|$#]")
_BLOCK_MARK = re.compile(r"^(\d*)([-+=.)])")


def to_markdown(root: Node) -> str:
    lines = [f"# {_escaped(root.name)} <!-- id: {_escaped(root.id)} -->", ""]
    if definition := _BLOCK_MARK.sub(r"\1\\\2", _escaped(root.definition)):
        lines += [f"> {definition}", ""]
    for node, _, names in list(places(root))[1:]:
        count = f" ({node.count:,})" if root.count else ""
        definition = f": {_escaped(node.definition)}" if node.definition else ""
        indent = "  " * (len(names) - 1)
        lines.append(f"{indent}- **{_escaped(node.name)}**{count}{definition} <!-- id: {_escaped(node.id)} -->")
    return "\n".join(lines) + "\n"


def _escaped(text: str) -> str:
    return _INLINE_MARK.sub(r"\\\g<0>", tidy(text))
