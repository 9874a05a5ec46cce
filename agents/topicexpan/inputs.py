"""What the method reads of the user's files, and what can be said against them before a run begins."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from taxoloom.config.schema import Config
from taxoloom.corpus.document import Document
from taxoloom.corpus.table import column_key
from taxoloom.errors import UserError
from taxoloom.taxonomy.editor import Editor
from taxoloom.taxonomy.labels import LabelMatcher
from taxoloom.taxonomy.nested import Node
from taxoloom.taxonomy.tree import ROOT, Taxonomy

FEWEST_DOCUMENTS = 30


def check_inputs(config: Config, seed: Node, documents: Sequence[Document]) -> None:
    editor = Editor(Taxonomy.named(seed.name))
    editor.plant(seed, None)
    labelled_nodes(editor.tree, documents)
    if config.topicexpan.phrases:
        phrase_columns(config, documents)
    # How many spans the documents hold is known only later.
    if config.corpus.labels and config.extract == "none":
        known, texts = {one.text for one in documents if one.labels}, {one.text for one in documents}
        require_enough(len(known), len(texts), f"the column {config.corpus.labels!r}")


def require_enough(known: int, texts: int, source: str) -> None:
    if known < FEWEST_DOCUMENTS:
        raise UserError(
            f"Too few documents to train on: going by {source}, {known} of {texts:,} different texts lie in the "
            f"seed, and topicexpan needs {FEWEST_DOCUMENTS}. "
            "Label more of them (corpus.labels) and start a new run, or use method: taxoscale."
        )


def labelled_nodes(tree: Taxonomy, documents: Iterable[Document]) -> dict[tuple[str, ...], str]:
    matcher = LabelMatcher(tree)
    one_with = {tuple(label): document.id for document in documents for label in document.labels}
    # A seed's single top node is the root, and says no more than a blank label.
    nodes = {label: ROOT for label in one_with if matcher.is_root(label)}
    nodes |= {label: node for label in one_with if (node := matcher.node(label))}
    if unknown := sorted(one_with.keys() - nodes.keys()):
        more = f" The same holds for {len(unknown) - 1:,} more." if len(unknown) > 1 else ""
        raise UserError(
            f"The label {' > '.join(unknown[0])[:200]!r}, of the document {one_with[unknown[0]]!r}, is not in the "
            f"seed, or names several of its nodes.{more} Add it to the seed, give its whole path as a > b, "
            "or clear it to have its topic found."
        )
    return nodes


def phrase_columns(config: Config, documents: Iterable[Document]) -> list[str]:
    """As the files spell it. None, if the text itself lists the phrases."""
    key = column_key(column := config.topicexpan.phrases or "")
    if key == column_key(config.corpus.text or "text"):
        return []
    present = sorted({name for document in documents for name in document.metadata})
    if not (names := [name for name in present if column_key(name) == key]):
        raise UserError(
            f"`topicexpan.phrases` names the column {column!r}, which no document has. Besides its text, ids and "
            f"labels, the corpus has these columns: {', '.join(map(repr, present[:40])) or 'none'}."
        )
    return names


def earlier_assignments(seed: Path) -> dict[str, list[str]]:
    """If the seed is a run's folder: the nodes of each quote, by its key. Ids may only be row numbers."""
    found: dict[str, list[str]] = {}
    if (file := seed / "assignments.jsonl").is_file():
        try:
            with file.open(encoding="utf-8") as lines:
                for row in map(json.loads, lines):
                    if row["node_id"]:
                        found.setdefault(quote_key(row["quote"]), []).append(str(row["node_id"]))
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise UserError(f"{file} is damaged. Give the run's taxonomy.json as the seed instead.") from None
    return found


def quote_key(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
