"""`classify`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from taxoloom.agents.classify.arbiter import arbitrate
from taxoloom.agents.classify.labels import Classifier, Label, settled
from taxoloom.agents.classify.learning import learn
from taxoloom.agents.context import Run, open_run
from taxoloom.api.classify_output import (
    Row,
    check_destination,
    collect_rows,
    is_table,
    publish,
    require_same_rows,
    work_folder,
    work_folder_of,
)
from taxoloom.api.classify_source import Source, read_source
from taxoloom.api.inputs import corpus_from
from taxoloom.config.inputs import Corpus
from taxoloom.config.loading import Overrides
from taxoloom.config.models import Server
from taxoloom.corpus.document import Document
from taxoloom.corpus.language import detect_language
from taxoloom.corpus.layout import has_column, laid_out_like
from taxoloom.corpus.reading import stream_corpus
from taxoloom.errors import UserError, resumable
from taxoloom.llm.batch_files import clear_requests, read_answers
from taxoloom.llm.batch_queue import BatchQueue
from taxoloom.llm.endpoint import chat_endpoints, require_keys
from taxoloom.outputs.classified import rows_by_document
from taxoloom.outputs.destination import has_content
from taxoloom.runs.calls import Usage
from taxoloom.runs.naming import path_of_run
from taxoloom.runs.progress import Progress
from taxoloom.runs.telling import progress_from
from taxoloom.vectors.store import StoredEmbedder

_BATCH_DOCUMENTS = 2048
_BATCH_CHARACTERS = 200_000


@dataclass(frozen=True)
class Classification:
    path: Path
    documents: int
    labelled: int
    """The documents that got a node."""
    labels: int
    usage: Usage


@dataclass
class Labeller:
    """Learns on first use, and can then be asked again and again."""

    _run: Run
    _source: Source
    _sample: list[str]
    threshold: float | None = None
    ask: bool = False

    def rows(self, documents: Sequence[Document]) -> list[Row]:
        texts, classifier = [document.text for document in documents], self._classifier
        threshold = classifier.threshold if self.threshold is None else self.threshold
        found = classifier.candidates(texts, threshold, several=True)
        if self.ask:
            self._run.progress.began("classify", "arbiter")
            found = arbitrate(self._run, texts, found, threshold)
        self._run.progress.advance(0 if self.ask else len(documents))
        return [
            self._row(document, label)
            for document, labels in zip(documents, found, strict=True)
            for label in settled(document.text, labels)
        ]

    @cached_property
    def _classifier(self) -> Classifier:
        run = self._run
        run.progress.began("classify", "learning")
        assignments = self._source.load_into(run, self._sample)
        if self._sample and run.is_chinese != detect_language(self._sample).endswith("chinese"):
            run.progress.tell("These documents seem to be in another language than those that were learned from.")
        classifier = learn(run, assignments, lambda texts: cast(StoredEmbedder, run.embedder).embed_unsaved(texts))
        placed = sum(bool(assignment.node) for assignment in assignments)
        teachers = f"{placed:,} mentions" if placed else "the nodes' names and definitions"
        run.progress.tell(f"Learned from {teachers}. The default threshold is {classifier.threshold:.2f}.")
        run.progress.began("classify", "documents")
        return classifier

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        tree = self._run.tree
        return {node: [tree[above].name for above in tree.path(node)] for node in tree.nodes}

    def _row(self, document: Document, label: Label) -> Row:
        row: Row = {
            "doc_id": document.id,
            "node_id": label.node,
            "quote": document.text[label.start : label.end],
            "start": label.start,
            "end": label.end,
            "path": list(self._paths[label.node]) if label.node else [],
            "confidence": round(label.confidence, 3),
            "evidence": label.evidence,
        }
        row |= {"reason": label.reason} if label.reason else {}
        return row | ({"decided_by": "arbiter"} if label.call is not None else {})


def classify(
    source: str | PathLike[str],
    corpus: object,
    out: str | Path | None = None,
    *,
    text: str | None = None,
    id: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    examples: object = None,
    labels: str = "labels",
    threshold: float | None = None,
    ask: bool = False,
    answers: Sequence[str | Path] | str | Path = (),
    force: bool = False,
    overrides: Overrides | None = None,
    progress: Progress | bool = True,
) -> list[Row] | Classification:
    """Label a corpus with the taxonomy of a run or a file. Without `out`, the rows are returned.

    `out` is JSON Lines, or else a .xlsx or .csv table with the corpus's own columns. `force` replaces an older file.
    """
    progress, path = progress_from(progress), Path(out).expanduser() if out else None
    if threshold is not None and not 0 <= threshold <= 1:
        raise UserError("--threshold is a confidence between 0 and 1.")
    if answers and not ask:
        raise UserError("--answers are the arbiter's, so they go with --ask.")
    if ask and not path:
        raise UserError("Calls to a model are traced and resumed beside the output. Name one with `out`.")
    source = path_of_run(source)
    documents = corpus_from(corpus, text=text, id=id, sheet=sheet, encoding=encoding)
    taught = None if examples is None else _examples(examples, text, labels, encoding)
    given = read_source(source, taught, overrides or {}, progress)
    if path:
        check_destination(path, Path(documents.path), [Path(documents.path), *given.inputs], force=force)
    documents = laid_out_like(given.config.corpus, documents, progress.tell)
    _check_servers(given, ask, progress)
    batches = _batches(stream_corpus(documents, progress.tell))
    first = next(batches)
    batches, sample = chain([first], batches), [document.text for document in first]
    if not path:
        with _passing_run(given, progress) as run:
            labeller = Labeller(run, given, sample, threshold)
            return [row for batch in batches for row in labeller.rows(batch)]
    with (
        resumable("To resume, repeat the same command or call."),
        work_folder(work_folder_of(path), keep=ask) as folder,
        open_run(given.config, folder, progress) as run,
    ):
        folder.set_facts(config=given.config.model_dump(mode="json"))
        progress.opened(folder.path, folder.calls.usage())
        for file in [answers] if isinstance(answers, str | Path) else answers:
            progress.tell(read_answers(folder, Path(file), chat_endpoints(given.config)))
        BatchQueue(folder.db).drop_unsent()
        label = Labeller(run, given, sample, threshold, ask).rows
        if has_content(path) and not (force or is_table(path)):
            require_same_rows(path, batches, label)
            progress.tell(f"{path} already holds exactly these rows.")
            tally = _tally(path)
        else:
            rows = collect_rows(folder, batches, label, f"{given.fingerprint()} {threshold} {ask}", progress)
            tally = _tally(rows)
            publish(rows, tally["rows"], path, documents, progress, force=force)
        folder.set_facts(written=None)
        clear_requests(folder)
        return Classification(path, tally["documents"], tally["labelled"], tally["labels"], folder.calls.usage())


@contextmanager
def open_classifier(run: str | Path) -> Iterator[Labeller]:
    """For labelling many small lists with one run, which is then learned only once."""
    source = read_source(Path(run), None, {}, Progress())
    with _passing_run(source, Progress()) as passing:
        yield Labeller(passing, source, [])


@contextmanager
def _passing_run(source: Source, progress: Progress) -> Iterator[Run]:
    with (
        TemporaryDirectory() as path,
        work_folder(Path(path), keep=True) as folder,
        open_run(source.config, folder, progress) as run,
    ):
        yield run


def _examples(given: object, text: str | None, labels: str, encoding: str | None) -> Corpus:
    """`text` is the corpus's column, which the examples may lack."""
    examples = corpus_from(given, text=text, encoding=encoding)
    return examples.model_copy(update={"labels": labels, "text": text if text and has_column(examples, text) else None})


def _check_servers(source: Source, ask: bool, progress: Progress) -> None:
    """Leaves in the config only the servers that will be called, and names them."""
    config = source.config
    if ask and not config.models:
        raise UserError("--ask needs a model, and there is none here. Name one: --set models.main.model=NAME")
    models = {name: config.models[name] for name in config.models_for("arbiter") if ask}
    embeddings = None if config.extract == "events" else config.embeddings
    source.config = config = config.model_copy(update={"models": models, "agents": {}, "embeddings": embeddings})
    if models or isinstance(embeddings, Server):
        require_keys(config)
    for endpoint in chat_endpoints(config).values():
        progress.tell(f"Doubtful cases go to {endpoint.destination}")


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    """Cut by the corpus alone: a vector can depend on its batch, and a resumed command must see the same numbers."""
    batch: list[Document] = []
    size = 0
    for document in documents:
        if len(batch) == _BATCH_DOCUMENTS or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(document)
        size += len(document.text)
    yield batch


def _tally(file: Path) -> Counter[str]:
    tally: Counter[str] = Counter()
    for rows in rows_by_document(file):
        placed = sum(row["node_id"] is not None for row in rows)
        tally.update(documents=1, labelled=bool(placed), labels=placed, rows=len(rows))
    return tally
