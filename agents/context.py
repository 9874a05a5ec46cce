"""What an agent works with: the corpus, its vectors, the models, and the editor of the shared tree."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING

from taxoloom import prompts
from taxoloom.config.models import Server
from taxoloom.config.schema import Config
from taxoloom.corpus.document import different_texts
from taxoloom.corpus.language import Language, detect_language, language_to_write_in
from taxoloom.llm.endpoint import rooms
from taxoloom.llm.questions import Batch, Decision, E, K, Question, Role
from taxoloom.llm.requests import compact
from taxoloom.runs.calls import Call
from taxoloom.runs.evidence import Gap, Mention, RawType, Stretch
from taxoloom.runs.folder import LEARNED_EMBEDDER, RunFolder
from taxoloom.runs.progress import Progress
from taxoloom.taxonomy.editor import Editor
from taxoloom.taxonomy.tree import Taxonomy
from taxoloom.vectors.classical import ClassicalEmbedder
from taxoloom.vectors.embedder import Embedder
from taxoloom.vectors.local import ENGLISH, MULTILINGUAL, LocalEmbedder, needs_download
from taxoloom.vectors.naming import Namer
from taxoloom.vectors.store import StoredEmbedder
from taxoloom.vectors.workers import Workers, open_workers

if TYPE_CHECKING:
    from taxoloom.llm.panel import Panel

NO_TEXT = "it has no text"

_LOCAL = "No model is configured, so the proposal from vectors and counts stands."
_KINDS = {
    "events": "kinds of event",
    "spans": "points that a text can make",
    "none": "things that a document can be about",
}
_SUBJECTS = {
    "events": "the events in a corpus",
    "spans": "the points that a corpus makes",
    "none": "what the documents of a corpus are about",
}
_NO_LIMIT = 1 << 30


@dataclass
class Run:
    config: Config
    folder: RunFolder
    progress: Progress
    _closing: ExitStack
    editor: Editor = field(default_factory=lambda: Editor(Taxonomy(nodes={})))

    @property
    def tree(self) -> Taxonomy:
        return self.editor.tree

    @property
    def is_local(self) -> bool:
        return not self.config.models

    @property
    def finds_events(self) -> bool:
        return self.config.extract == "events"

    @cached_property
    def texts(self) -> list[str]:
        return self.folder.evidence.texts()

    @cached_property
    def _selection(self) -> tuple[list[Stretch], list[Gap]]:
        dropped = self.folder.evidence.dropped()
        dropped |= {position: NO_TEXT for position, text in enumerate(self.texts) if not text.strip()}
        left_out = [Gap(position, 0, len(self.texts[position]), reason) for position, reason in dropped.items()]
        spans, gaps = self.folder.evidence.spans()
        if not spans and not gaps:
            spans = [Stretch(n, 0, len(text)) for n, text in enumerate(self.texts) if n not in dropped]
        return spans, left_out + gaps

    @property
    def items(self) -> list[Stretch]:
        """What the method works on: the documents that the filter kept or, once they are found, their spans."""
        return self._selection[0]

    @property
    def left_out(self) -> list[Gap]:
        return self._selection[1]

    @cached_property
    def distinct_texts(self) -> list[str]:
        """Of the items."""
        return list(dict.fromkeys(self.texts[position][start:end] for position, start, end in self.items))

    def save_dropped(self, reasons: Mapping[int, str]) -> None:
        self.folder.evidence.save_dropped(reasons)
        self._forget("_selection", "distinct_texts")
        self.progress.tell(f"The filter kept {len(self.items):,} of {len(self.texts):,} documents.")

    def save_spans(self, spans: Sequence[Stretch], gaps: Sequence[Gap]) -> None:
        self.folder.evidence.save_spans(spans, gaps)
        self._forget("_selection", "distinct_texts")

    @cached_property
    def _whole_corpus(self) -> list[str]:
        return different_texts(self.texts)

    @cached_property
    def language(self) -> Language:
        return detect_language(self._whole_corpus)

    @cached_property
    def _written_language(self) -> str:
        return self.config.language or language_to_write_in(self._whole_corpus, self.language)

    @property
    def is_chinese(self) -> bool:
        return self.language in ("classical_chinese", "modern_chinese")

    @cached_property
    def types(self) -> dict[str, RawType]:
        return self.folder.evidence.types()

    @cached_property
    def mentions(self) -> list[Mention]:
        return self.folder.evidence.mentions()

    def save_findings(self, mentions: list[Mention], types: Sequence[RawType], gaps: Sequence[Gap]) -> None:
        self.folder.evidence.save_findings(mentions, types, gaps)
        self.mentions, self.types = mentions, self.folder.evidence.types()

    def relabel_types(self, labels: Mapping[str, str]) -> None:
        self.folder.evidence.relabel_types(labels)
        self._forget("types")

    def rows_by_type(self) -> dict[str, list[int]]:
        """Where the items of each type are among the distinct texts."""
        row_of = {text: row for row, text in enumerate(self.distinct_texts)}
        rows: dict[str, set[int]] = defaultdict(set)
        for position, start, end, key in self.mentions:
            rows[key].add(row_of[self.texts[position][start:end]])
        return {key: sorted(found) for key, found in rows.items()}

    def counts(self) -> dict[str, int]:
        """Mentions at or below each node."""
        return self.tree.counts({key: raw.mentions for key, raw in self.types.items()})

    @cached_property
    def embedder(self) -> Embedder:
        chosen, workers = self.config.embeddings, None
        if isinstance(chosen, Server):
            name, embed = f"{chosen.model} (on a server)", self.panel.embedder(chosen)
        elif chosen is None and self.language == "classical_chinese":
            learned = cache(lambda: ClassicalEmbedder(self._whole_corpus))
            name, embed = LEARNED_EMBEDDER, lambda texts: learned().embed(texts)
        else:
            name = chosen or (ENGLISH if self.language == "english" else MULTILINGUAL)
            embed, workers = LocalEmbedder(name).embed, self.workers
        if chosen is None and needs_download(model := ENGLISH if name == LEARNED_EMBEDDER else name):
            self.progress.tell(f"The embedder {model} is downloaded from Hugging Face on its first use.")
        self.folder.set_facts(embedder=name)
        stored = StoredEmbedder(name, embed, self.folder.vectors_file, self.progress, workers=workers)
        self._closing.callback(stored.close)
        return stored

    @cached_property
    def workers(self) -> Workers:
        return self._closing.enter_context(open_workers(self.config.cluster))

    @cached_property
    def namer(self) -> Namer:
        return Namer(self.distinct_texts, self.language, self.embedder)

    @cached_property
    def panel(self) -> "Panel":
        from taxoloom.llm.panel import open_panel

        return self._closing.enter_context(open_panel(self.config, self.folder, self.progress))

    def consult(
        self,
        role: Role[E],
        batches: Sequence[Batch[K]],
        propose: Callable[[], Mapping[K, E]],
        accepts: Callable[[K, E], bool] = lambda *_: True,
    ) -> list[dict[K, Decision[E]]]:
        """The decisions of each model that plays the role. With no model, the proposal is the decision."""
        batches = [batch for batch in batches if batch.items]
        if not batches:
            return [{}]
        if not self.is_local:
            return self.panel.consult(self.question(role, accepts), batches)
        proposed = propose()
        decisions: dict[K, Decision[E]] = {}
        for batch in batches:
            shown = [{"id": number, **item.shown} for number, item in enumerate(batch.items, start=1)]
            answers = [
                {"id": number, **proposed[item.key].model_dump(exclude={"id", "members"})}
                for number, item in enumerate(batch.items, start=1)
            ]
            call = self.note(role.name, {"items": shown}, {"answers": answers})
            decisions |= {item.key: Decision(proposed[item.key], call) for item in batch.items}
        return [decisions]

    def decide(
        self,
        role: Role[E],
        batches: Sequence[Batch[K]],
        propose: Callable[[], Mapping[K, E]],
        accepts: Callable[[K, E], bool] = lambda *_: True,
    ) -> dict[K, Decision[E]]:
        """For a role that one model plays."""
        return self.consult(role, batches, propose, accepts)[0]

    def question(self, role: Role[E], accepts: Callable[[K, E], bool]) -> Question[K, E]:
        prompt = role.prompt or role.name
        instructions = prompts.instructions(
            self.folder.fact("prompts", {}).get(prompt) or prompts.built_in(prompt),
            role.example,
            subject=self.config.subject or _SUBJECTS[self.config.extract],
            kinds=_KINDS[self.config.extract],
            language=self._written_language,
        )
        return Question(role, instructions, accepts)

    def item_room(self, role: Role[E]) -> float:
        """The tokens that one of a role's items can take up."""
        if self.is_local:
            return _NO_LIMIT
        question: Question[None, E] = self.question(role, lambda *_: True)
        return question.room(rooms(self.config, role.name)[0])

    def note(self, agent: str, asked: object, decided: object) -> int:
        """Trace a decision that no model made."""
        why = _LOCAL if self.is_local else "This step needs no model."
        call = Call(agent, "local", "local", why, compact(asked), compact(decided), started=time.time())
        return self.folder.calls.note(call)

    def _forget(self, *cached: str) -> None:
        for name in cached:
            vars(self).pop(name, None)


@contextmanager
def open_run(config: Config, folder: RunFolder, progress: Progress) -> Iterator[Run]:
    with ExitStack() as closing:
        yield Run(config, folder, progress, closing)
