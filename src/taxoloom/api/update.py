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
from taxoloom.corpus.layout import filed_like, has_column, laid_out_like
from taxoloom.corpus.reading import read_corpus
from taxoloom.errors import UserError
from taxoloom.runs.folder import LEARNED_EMBEDDER, RunFolder, copy_database, creating, require_unused
from taxoloom.runs.naming import path_of_run
from taxoloom.runs.progress import Progress
from taxoloom.runs.telling import progress_from


def update(
    run: str | PathLike[str],
    corpus: object,
    out: str | Path,
    *,
    text: str | None = None,
    id: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    id_prefix: str = "",
    overrides: Overrides | None = None,
    progress: Progress | bool = True,
) -> Result:
    """Add documents to a copy of a run. Old ids and assignments hold, and new themes get new nodes.

    `corpus` is a path, a list or a DataFrame, and may hold the old documents too. Its columns and encoding are
    the run's unless given.
    """
    from taxoloom.agents.update.findings import Before

    progress, path = progress_from(progress), Path(out).expanduser()
    if any(key.partition(".")[0] == "corpus" for key in overrides or {}):
        raise UserError(
            "The new corpus is an argument of update. Describe it with --text, --id, --sheet and --encoding."
        )
    require_unused(path)
    with RunFolder(path_of_run(run)) as source:
        inputs = changed_inputs(source, overrides or {}, progress, fork_from=None, reread=False)
        if source.fact("state") != "done":
            raise UserError(f"Only a finished run can be updated. Finish it first: taxoloom resume {source.path}")
        own = inputs.config.corpus
        given = corpus_from(corpus, text=text, id=id, sheet=sheet, encoding=encoding or own.encoding)
        given = laid_out_like(own, given, progress.tell)
        old = source.evidence.documents()
        new = _additions(own, old, _with_labels(given, own.labels), id_prefix, progress)
        check_ready(inputs.config, new)

        def fill(child: RunFolder) -> None:
            source.db.backup(child.db)
            child.calls.inherit(len(child.history.steps()) + 1)
            before = Before.now(child.evidence).model_dump()
            child.set_facts(update=before, own_corpus=True, first_stage="update", stage="update", state="running")
            child.set_facts(added_corpora=[*source.fact("added_corpora", []), given.path])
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
    return corpus.model_copy(update={"labels": column}) if column and has_column(corpus, column, None) else corpus


def _additions(own: Corpus, old: list[Document], corpus: Corpus, id_prefix: str, progress: Progress) -> list[Document]:
    name = Path(corpus.path).name if corpus.data is None else "new"
    given = filed_like(own, old, corpus, read_corpus(corpus, progress.tell))
    new = new_documents(old, given, name, id_prefix, progress.tell)
    if not new:
        raise UserError("The run has all of these documents already, so there is nothing to add.")
    progress.tell(f"Adding {len(new):,} documents to the run's {len(old):,}.")
    return in_canonical_order(new)
