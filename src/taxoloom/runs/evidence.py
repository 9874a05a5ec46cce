"""The run's own copy of its documents, and the mentions and raw types found in them."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from taxoloom.corpus.document import Document
from taxoloom.taxonomy.tree import Taxonomy


class Stretch(NamedTuple):
    document: int
    start: int
    end: int


class Mention(NamedTuple):
    document: int
    """The document's position in the run."""
    start: int
    end: int
    type: str


class Gap(NamedTuple):
    """A stretch of a document that gave no mention, and why."""

    document: int
    start: int
    end: int
    reason: str


class RawType(NamedTuple):
    """An event type as extracted, or a theme that documents share."""

    key: str
    label: str
    definition: str
    mentions: int
    samples: list[str]
    vector: bytes
    call: int | None = None


class Assignment(NamedTuple):
    document: int
    start: int
    end: int
    node: str | None
    type: str | None
    reason: str | None


def node_holding(tree: Taxonomy, mention: int, key: str) -> str | None:
    """A mention lies where its type does, unless it was claimed or thrown out singly."""
    return None if mention in tree.unplaced_mentions else tree.index.claims.get(mention) or tree.index.homes.get(key)


class EvidenceStore:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def save_documents(self, documents: Sequence[Document]) -> None:
        rows = (
            (position, d.id, d.text, json.dumps(dict(d.metadata), ensure_ascii=False), json.dumps(d.labels))
            for position, d in enumerate(documents)
        )
        with self._db:
            self._db.execute("DELETE FROM documents")
            self._db.executemany("INSERT INTO documents VALUES (?, ?, ?, ?, ?)", rows)

    def documents(self) -> list[Document]:
        rows = self._db.execute("SELECT id, text, metadata, labels FROM documents ORDER BY position")
        return [Document(id_, text, json.loads(meta), json.loads(labels)) for id_, text, meta, labels in rows]

    def texts(self) -> list[str]:
        return [text for (text,) in self._db.execute("SELECT text FROM documents ORDER BY position")]

    def clear_findings(self) -> None:
        """Back to the documents alone."""
        self.save_dropped({})
        self.save_spans([], [])
        self.save_findings([], [], [])

    def save_dropped(self, reasons: Mapping[int, str]) -> None:
        with self._db:
            self._db.execute("DELETE FROM dropped")
            self._db.executemany("INSERT INTO dropped VALUES (?, ?)", reasons.items())

    def dropped(self) -> dict[int, str]:
        """The documents that the filter dropped, each with the reason."""
        return dict(self._db.execute("SELECT document, reason FROM dropped"))

    def save_spans(self, spans: Iterable[Stretch], gaps: Iterable[Gap]) -> None:
        with self._db:
            self._db.execute("DELETE FROM spans")
            self._db.executemany("INSERT INTO spans VALUES (?, ?, ?, NULL)", spans)
            self._db.executemany("INSERT INTO spans VALUES (?, ?, ?, ?)", gaps)

    def spans(self) -> tuple[list[Stretch], list[Gap]]:
        rows = self._db.execute("SELECT * FROM spans ORDER BY rowid").fetchall()
        return [Stretch(*row[:3]) for row in rows if not row["reason"]], [Gap(*row) for row in rows if row["reason"]]

    def relabel_types(self, labels: Mapping[str, str]) -> None:
        with self._db:
            self._db.executemany("UPDATE types SET label = ? WHERE key = ?", ((v, k) for k, v in labels.items()))

    def save_findings(self, mentions: Iterable[Mention], types: Iterable[RawType], gaps: Iterable[Gap]) -> None:
        """A mention's id is its place in `mentions`."""
        with self._db:
            for table in ("mentions", "types", "gaps"):
                self._db.execute(f"DELETE FROM {table}")
            numbered = ((number, *mention) for number, mention in enumerate(mentions))
            self._db.executemany("INSERT INTO mentions VALUES (?, ?, ?, ?, ?)", numbered)
            rows = (raw._replace(samples=json.dumps(raw.samples, ensure_ascii=False)) for raw in types)  # type: ignore[arg-type]
            self._db.executemany("INSERT INTO types VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            self._db.executemany("INSERT INTO gaps VALUES (?, ?, ?, ?)", gaps)

    def mentions(self) -> list[Mention]:
        rows = self._db.execute("SELECT document, start, end, type FROM mentions ORDER BY id")
        return [Mention(*row) for row in rows]

    def gaps(self) -> list[Gap]:
        return [Gap(*row) for row in self._db.execute("SELECT document, start, end, reason FROM gaps ORDER BY rowid")]

    def types(self) -> dict[str, RawType]:
        rows = self._db.execute("SELECT * FROM types ORDER BY key")
        return {
            key: RawType(key, label, definition, count, json.loads(samples), vector, call)
            for key, label, definition, count, samples, vector, call in rows
        }

    def type_facts(self) -> tuple[dict[str, int], dict[str, str]]:
        """Each type's number of mentions, and its label."""
        rows = self._db.execute("SELECT key, count, label FROM types").fetchall()
        return {key: count for key, count, _ in rows}, {key: label for key, _, label in rows}

    def assignments(self, tree: Taxonomy) -> Iterator[Assignment]:
        """Every mention and every gap, by document id and offset."""
        rows = self._db.execute(
            """SELECT found.* FROM (
                SELECT id, document, start, end, type, NULL FROM mentions
                UNION ALL SELECT NULL, document, start, end, NULL, reason FROM gaps
            ) AS found JOIN documents ON position = document ORDER BY documents.id, document, start, end"""
        )
        for mention, document, start, end, key, reason in rows:
            node = node_holding(tree, mention, key)
            if single := tree.unplaced_mentions.get(mention):
                reason = single.reason
            yield Assignment(document, start, end, node, key, None if node else reason or tree.unplaced[key])
