"""The taxonomy as people exchange it: nested nodes, as in `taxonomy.json`."""

import json
from collections.abc import Iterator, Mapping
from numbers import Integral
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from taxoloom.errors import UserError
from taxoloom.taxonomy.display import as_html, as_text
from taxoloom.taxonomy.tree import ROOT, Origin, Taxonomy
from taxoloom.terminal import Shown, harmless
from taxoloom.textfiles import open_utf8

FORMAT_VERSION = 1


class Node(Shown, BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str = ""
    name: str
    definition: Annotated[str, BeforeValidator(lambda text: text or "")] = ""
    origin: Origin | str = "user"
    count: int = 0
    """Mentions at or below this node."""
    supported: bool = False
    """Whether any mention supports it."""
    pinned: bool = False
    """Whether agents must leave it alone."""
    members: list[str] = []
    """The raw types that lie at this node, the most frequent first."""
    terms: list[str] = []
    """Phrases that stand for it, the best first, where the method ranks any."""
    children: Annotated[list["Node"], BeforeValidator(lambda nodes: nodes or [])] = []

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def down_to(self, depth: int) -> "Node":
        """A copy with only so many levels below it. Its counts still cover the rest."""
        return self.model_copy(update={"children": [child.down_to(depth - 1) for child in self.children if depth]})

    def printout(self) -> list[str]:
        return [as_text(self)]

    def __str__(self) -> str:
        return harmless(as_text(self))

    def _repr_html_(self) -> str:
        return as_html(self)

    def to_json(self) -> str:
        data = {"format_version": FORMAT_VERSION, **self.model_dump()}
        return json.dumps(data, ensure_ascii=False, indent=1) + "\n"


def nest(tree: Taxonomy, mentions_by_type: Mapping[str, int], labels: Mapping[str, str]) -> Node:
    """The user's nodes keep their order; the others go by size."""
    counts = tree.counts(mentions_by_type)

    def rank(node: str) -> tuple[int, int, str]:
        return (0, 0, "") if tree[node].given else (1, -counts[node], tree[node].name)

    def nested(node: str) -> Node:
        concept = tree[node]
        members = sorted(concept.members, key=lambda key: (-mentions_by_type[key], key))
        return Node(
            id=node,
            name=concept.name,
            definition=concept.definition,
            origin=concept.origin,
            count=counts[node],
            supported=counts[node] > 0,
            pinned=concept.pinned,
            members=[labels[key] for key in members],
            terms=concept.terms,
            children=[nested(child) for child in sorted(concept.children, key=rank)],
        )

    return nested(ROOT)


def check_depth(depth: object) -> None:
    if depth is not None and not (isinstance(depth, Integral) and int(depth) >= 1):
        raise UserError(f"The depth is {depth!r}. It must be at least 1, and a whole number.")


def read_taxonomy(path: Path) -> Node:
    """Any nested `{name, definition, children}` JSON file."""
    try:
        with open_utf8(path, "taxonomy") as file:
            return Node.model_validate_json(file.read())
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "top level"
        raise UserError(f"{path} is not a nested {{name, children}} taxonomy: {place}: {first['msg']}.") from None
