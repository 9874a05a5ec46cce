"""A nested taxonomy for the eye: as lines of text, and as HTML for a notebook."""

from collections import deque
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

from taxoloom.taxonomy.names import tidy

if TYPE_CHECKING:
    from taxoloom.taxonomy.nested import Node

_NODES_IN_NOTEBOOK = 500
_CHILDREN_IN_NOTEBOOK = 50
_LONGEST_TEXT = 200


def as_text(root: "Node", definitions: bool = False) -> str:
    def lines(node: "Node", indent: str) -> Iterator[str]:
        for child in node.children:
            last = child is node.children[-1]
            definition = f": {tidy(child.definition)}" if definitions and child.definition else ""
            yield f"{indent}{'└─' if last else '├─'} {tidy(child.name)} ({_marks(child)}){definition}"
            yield from lines(child, indent + ("   " if last else "│  "))

    return "\n".join([f"{tidy(root.name)} ({root.count:,})", *lines(root, "")])


def as_html(root: "Node") -> str:
    """The upper levels come first, and what does not fit is counted."""
    shown: dict[int, list[Node]] = {}
    waiting, room = deque([root]), _NODES_IN_NOTEBOOK
    while waiting:
        node = waiting.popleft()
        shown[id(node)] = children = node.children[: min(room, _CHILDREN_IN_NOTEBOOK)]
        waiting.extend(children)
        room -= len(children)

    def block(node: "Node") -> str:
        label = f"<b>{_safe(node.name)}</b> ({_safe(_marks(node))}) <small>{_safe(node.definition)}</small>"
        if not node.children:
            return f'<div style="margin-left:1em">{label}</div>'
        more = len(node.children) - len(shown[id(node)])
        inside = "".join(map(block, shown[id(node)])) + (f"<div>… and {more:,} more</div>" if more else "")
        return (
            f'<details{" open" * (node is root)}><summary style="display:list-item">{label}</summary>'
            f'<div style="margin-left:1.2em">{inside}</div></details>'
        )

    # Notebooks would otherwise set what stands between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{block(root)}</div>'


def _marks(node: "Node") -> str:
    marks = [f"{node.count:,}" if node.count else "no evidence"]
    marks += [tidy(node.origin)] if node.origin not in ("corpus", "user", "frequent") else []
    return ", ".join(marks + ["pinned"] * node.pinned)


def _safe(text: str) -> str:
    return escape(tidy(text[:_LONGEST_TEXT]) + "…" * (len(text) > _LONGEST_TEXT))
