"""`update`: a new run that holds a finished one's documents and tree, and new documents besides."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from taxoloom.api.changes import changed_inputs
from taxoloom.api.execution import Result, check_ready, execute
from taxoloom.api.inputs import corpus_from
from taxoloom.config.inputs import Corpus
from taxoloom.config.loading import Overrides
from taxoloom.corpus.additions import new_documents
from taxoloom.corpus.document import Document, in_canonical_order
from taxoloom.corpus.reading import listing_of, open_corpus, read_corpus
from taxoloom.errors import UserError
from taxoloom.runs.folder import LEARNED_EMBEDDER, RunFolder, copy_database, creating, require_unused
from taxoloom.runs.progress import Progress


def update(
    run: str | PathLike[str],
    corpus: object,
    out: str | Path,
    *,
    text: str | None = None,
    id: str | None = None,
    encoding: str | None = None,
    id_prefix: str = "",
    overrides: Overrides | None = None,
    progress: Progress | None = None,
) -> Result:
    """Add documents to a copy of a run. Old ids and assignments hold, and new themes get new nodes.

    `corpus` is a path, a list or a DataFrame, and may hold the old documents too. Its columns and encoding are
    the run's unless given.
    """
    from taxoloom.agents.update.findings import Before

    progress, path = progress or Progress(), Path(out).expanduser()
    if any(key.partition(".")[0] == "corpus" for key in overrides or {}):
        raise UserError("The new corpus is an argument of update. Describe it with --text, --id and --encoding.")
    require_unused(path)
    with RunFolder(Path(run)) as source:
        inputs = changed_inputs(source, overrides or {}, progress, fork_from=None, reread=False)
        if source.fact("state") != "done":
            raise UserError(f"Only a finished run can be updated. Finish it first: taxoloom resume {source.path}")
        own = inputs.config.corpus
        id = id or ("false" if own.id is False else own.id)
        given = corpus_from(corpus, text=text or own.text, id=id, encoding=encoding or own.encoding)
        old = source.evidence.documents()
        new = _additions(old, _with_labels(given, own.labels), id_prefix, progress)
        check_ready(inputs.config, new)

        def fill(child: RunFolder) -> None:
            source.db.backup(child.db)
            child.calls.inherit(len(child.history.steps()) + 1)
            before = Before.now(child.evidence).model_dump()
            child.set_facts(update=before, own_corpus=True, first_stage="update", stage="update", state="running")
            replace(inputs, documents=old + new).save(child)

        with creating(path, fill) as folder:
            # Vectors that were learned from the old corpus mean nothing beside those of the grown one.
            if source.vectors_file.exists() and source.fact("embedder") != LEARNED_EMBEDDER:
                copy_database(source.vectors_file, folder.vectors_file)
            result = execute(inputs.config, folder, progress)
    progress.tell(f"See what is new with: taxoloom diff {source.path} {path}")
    return result


def _with_labels(corpus: Corpus, column: str | None) -> Corpus:
    """New documents need no labels. Those that they have must not pass for metadata, which a model can be shown."""
    if not column:
        return corpus
    tables = open_corpus(corpus, listing_of(corpus), lambda message: None).tables.values()
    return corpus.model_copy(update={"labels": column}) if tables and all(t.has(column) for t in tables) else corpus


def _additions(old: list[Document], corpus: Corpus, id_prefix: str, progress: Progress) -> list[Document]:
    name = Path(corpus.path).name if corpus.data is None else "new"
    new = new_documents(old, read_corpus(corpus, progress.tell), name, id_prefix, progress.tell)
    if not new:
        raise UserError("The run has all of these documents already, so there is nothing to add.")
    progress.tell(f"Adding {len(new):,} documents to the run's {len(old):,}.")
    return in_canonical_order(new)
