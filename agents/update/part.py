"""A part of a run, on which an agent that was made for a whole corpus can work."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from taxoloom.agents.context import Run
from taxoloom.corpus.language import Language
from taxoloom.runs.evidence import Gap, Mention, RawType, Stretch
from taxoloom.taxonomy.editor import Editor
from taxoloom.taxonomy.tree import ROOT, Taxonomy
from taxoloom.vectors.embedder import Embedder

if TYPE_CHECKING:
    from taxoloom.llm.panel import Panel


class Part(Run):
    """Some of the items, and a tree of its own. What an agent saves stays here; its calls go into the run's trace."""

    def __init__(self, whole: Run, items: Sequence[Stretch] = ()) -> None:
        root = whole.tree[ROOT]
        editor = Editor(Taxonomy.named(root.name, root.definition))
        super().__init__(whole.config, whole.folder, whole.progress, whole._closing, editor)
        self._whole = whole
        self._items = list(items)
        self.texts = whole.texts
        self.spans: list[Stretch] = []
        self.gaps: list[Gap] = []

    @property
    def items(self) -> list[Stretch]:
        return self._items

    @property
    def left_out(self) -> list[Gap]:
        return []

    @cached_property
    def language(self) -> Language:
        return self._whole.language

    @cached_property
    def _written_language(self) -> str:
        return self._whole._written_language

    @cached_property
    def embedder(self) -> Embedder:
        return self._whole.embedder

    @cached_property
    def panel(self) -> "Panel":
        return self._whole.panel

    def save_spans(self, spans: Sequence[Stretch], gaps: Sequence[Gap]) -> None:
        self.spans, self.gaps = list(spans), list(gaps)

    def save_findings(self, mentions: list[Mention], types: Sequence[RawType], gaps: Sequence[Gap]) -> None:
        self.mentions, self.types, self.gaps = mentions, {raw.key: raw for raw in types}, list(gaps)
