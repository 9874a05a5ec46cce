"""A document, and the order that makes a run independent of the order of rows."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    metadata: Mapping[str, str] = field(default_factory=dict)
    """Other columns, or a file's folder. A model sees only those that `filter.context` names."""
    labels: Sequence[Sequence[str]] = ()
    """Paths from the column that the config names as `labels`."""
    id_from: Literal["column", "row", "file"] = field(default="column", compare=False)
    """A row's number says nothing about which document it is in another corpus. A run does not store this."""


def in_canonical_order(documents: Iterable[Document]) -> list[Document]:
    return sorted(documents, key=lambda d: (text_rank(d.text), sorted(d.metadata.items()), d.id))


def text_rank(text: str) -> bytes:
    """A hash, so that any stretch of the texts sorted by it is a fair sample."""
    return hashlib.sha256(text.encode()).digest()


def different_texts(texts: Iterable[str]) -> list[str]:
    """Each once, and none that is blank."""
    return [text for text in dict.fromkeys(texts) if text.strip()]


def fingerprint(documents: Iterable[Document]) -> str:
    digest = hashlib.sha256()
    for document in sorted(documents, key=lambda document: document.id):
        digest.update(json.dumps([document.id, document.text]).encode())
    return digest.hexdigest()
