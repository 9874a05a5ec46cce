"""Classifying in an errand's process, which keeps what it learned from the last run that it was asked about."""

from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from taxoloom.corpus.document import Document
from taxoloom.runs.folder import RunFolder
from taxoloom.web.gate import Gate
from taxoloom.web.replies import Assignment

if TYPE_CHECKING:
    from taxoloom.api.classify import Labeller

_kept_open = ExitStack()


def classify_texts(gate: Gate, run: Path, texts: list[str]) -> list[Assignment]:
    gate.stored(run)
    with RunFolder(run) as folder:
        stamp = folder.history.version(), folder.fact("state"), tuple(folder.history.steps())
    documents = [Document(str(number), text) for number, text in enumerate(texts, start=1)]
    return [Assignment.model_validate(row) for row in _labeller(run, stamp).rows(documents)]


@lru_cache(maxsize=1)
def _labeller(run: Path, stamp: object) -> "Labeller":
    from taxoloom.api.classify import open_classifier

    _labeller.cache_clear()
    _kept_open.close()
    return _kept_open.enter_context(open_classifier(run))
