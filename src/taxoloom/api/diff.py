"""`diff`: what changed between two runs or taxonomy files."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike

from taxoloom.corpus.tree_files import read_tree_file
from taxoloom.errors import UserError
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.naming import path_of_run
from taxoloom.runs.tree import current_tree
from taxoloom.taxonomy.diff import Comparison, Diff, Overlap, Side, shared_members
from taxoloom.taxonomy.nested import Node

Where = tuple[int, int, int]
"""A mention by its document's text and its offsets. Ids that are row numbers differ between corpora."""


@dataclass(frozen=True)
class _Version:
    side: Side
    log: list[str] | None = None
    """A run's edits, in order."""
    mentions: dict[Where, list[str | None]] | None = None


def diff(before: str | PathLike[str] | Node, after: str | PathLike[str] | Node) -> Diff:
    """Nodes are matched by id as far as the two share a past, and otherwise by name and by what they hold."""
    old, new = _read(before), _read(after)
    same: set[str] | None = None
    fates: dict[str, str | None] = {}
    if old.log is not None and new.log is not None:
        same, fates = _common_past(old.log, new.log)
    if old.mentions is None or new.mentions is None:
        return Comparison(old.side, new.side, same, shared_members(old.side, new.side)).diff(fates, None)
    overlap: Overlap = Counter(
        (old.side.by_id.get(a or ""), new.side.by_id.get(b or ""))
        for where, nodes in old.mentions.items()
        for a, b in zip(nodes, new.mentions.get(where, ()), strict=False)
    )
    totals = sum(map(len, old.mentions.values())), sum(map(len, new.mentions.values()))
    return Comparison(old.side, new.side, same, overlap).diff(fates, totals)


def _read(given: object) -> _Version:
    if isinstance(given, Node):
        return _Version(Side(given))
    path = path_of_run(given)
    if not path.exists():
        raise UserError(f"There is no run or taxonomy file at {path}.")
    if path.is_file():
        return _Version(Side(read_tree_file(path)))
    with RunFolder(path) as folder:
        side = Side(current_tree(folder))
        log = [edit for (edit,) in folder.db.execute("SELECT edit FROM edits ORDER BY step, id")]
        if folder.fact("state") != "done":
            return _Version(side, log)
        mentions = defaultdict(list)
        for where, node in _mentions(folder):
            mentions[where].append(node)
        return _Version(side, log, mentions)


def _mentions(folder: RunFolder) -> Iterator[tuple[Where, str | None]]:
    """Equal texts come in the run's order, in which an update's come last."""
    texts, tree = list(map(hash, folder.evidence.texts())), folder.history.latest_tree()
    assert tree
    for found in sorted(folder.evidence.assignments(tree), key=lambda found: found.document):
        if found.end:
            yield (texts[found.document], found.start, found.end), found.node


def _common_past(old: Sequence[str], new: Sequence[str]) -> tuple[set[str], dict[str, str | None]]:
    """The ids given out before the logs part, and what has become of those that have gone since."""
    parting = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    same = {edit["node"] for edit in map(json.loads, new[:parting]) if edit["op"] == "add"}
    fates: dict[str, str | None] = {}
    for edit in reversed([json.loads(edit) for edit in new[parting:]]):
        if edit["op"] in ("merge", "remove"):
            heir = edit.get("into")
            fates[edit["node"]] = fates.get(heir, heir)
    return same, {node: heir for node, heir in fates.items() if node in same}
