"""What `resume` may change in a run, and noticing what has changed behind its back."""

from collections.abc import Iterable
from pathlib import Path

from taxoloom.api.inputs import Inputs, read_documents, read_given_seed, read_ontologies, read_prompt
from taxoloom.config.loading import Overrides, load_config
from taxoloom.config.schema import Config
from taxoloom.corpus.document import Document, fingerprint, in_canonical_order
from taxoloom.corpus.files import is_present
from taxoloom.errors import UserError
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.history import STAGES, Stage
from taxoloom.runs.progress import Progress
from taxoloom.runs.stored_config import stored_config
from taxoloom.runs.working import command_of

# The first stage that a setting shapes. Those not listed, such as models and the budget, apply from now on.
_SHAPES: dict[str, Stage] = {
    **dict.fromkeys(("subject", "method", "extract", "language", "domains", "inducer", "shape"), "inducer"),
    **dict.fromkeys(("seed", "filter", "taxoscale", "topicexpan"), "inducer"),
    "expander": "expander",
    "duplicate_similarity": "expander",
    "enricher": "enricher",
}
_PROMPTS: dict[str, Stage] = {
    **dict.fromkeys(("filter", "spanner", "cluster_namer"), "inducer"),
    **dict.fromkeys(("extractor", "namer", "classifier", "generator", "merger"), "inducer"),
    **dict.fromkeys(("judger", "layer_expander"), "expander"),
    **dict.fromkeys(("conceptualizer", "positioner"), "enricher"),
    "verifier": "finisher",
    **dict.fromkeys(("drafter", "filer", "bridger", "layerer", "labeller", "brancher"), "inducer"),
    # The judges of `evaluate` and `classify` shape no stage, and every fork does the last one again.
    **dict.fromkeys(("arbiter", "path_judge", "level_judge", "novelty_judge", "counterpart_judge"), "finisher"),
}


def changed_inputs(
    folder: RunFolder, overrides: Overrides, progress: Progress, fork_from: Stage | None, *, reread: bool = True
) -> Inputs:
    """The run's inputs under new settings. Work that is kept must not have been shaped by what changes.

    Without `reread`, the run's own copies stand, and only a file whose setting changes is opened.
    """
    if (command := command_of(folder)) != "run":
        raise UserError(
            f"{folder.path} holds the calls of `{command}`, and no run. Repeat the {command} command to go on."
        )
    before = stored_config(folder)
    config = load_config(folder.fact("given"), overrides) if overrides else before
    kept = STAGES[: STAGES.index(fork_from)] if fork_from else folder.history.stages_begun()

    def read_again(stage: Stage, changed: bool, paths: Iterable[str]) -> bool:
        """A fork is how one tries an edited file, so it reads those of its own stages again if they still exist."""
        is_redone = reread and fork_from is not None and stage not in kept
        return changed or (is_redone and all(Path(path).exists() for path in paths))

    stored: dict[str, str] = folder.fact("prompts")
    prompts: dict[str, str] = {}
    for role, path in config.prompts.items():
        is_new = path != before.prompts.get(role) or f"prompts.{role}" in overrides
        prompts[role] = read_prompt(Path(path)) if read_again(_PROMPTS[role], is_new, [path]) else stored[role]
    changes = {name: stage for name, stage in _SHAPES.items() if getattr(before, name) != getattr(config, name)}
    if _embedder(before) != _embedder(config):
        changes["embeddings"] = "inducer"
    if fork_from:
        edited = [role for role in prompts | stored if prompts.get(role) != stored.get(role)]
        changes |= {f"prompts.{role}": _PROMPTS[role] for role in edited}
    if before.method == "topicexpan":
        # Its first stage trains on the labels and, with a model, has a judger of its own.
        judging = ("duplicate_similarity", "prompts.judger") if before.models else ()
        changes |= {name: "inducer" for name in judging if name in changes}
        if before.corpus.labels != config.corpus.labels:
            changes["corpus.labels"] = "inducer"
    for name, stage in changes.items():
        if stage in kept:
            raise UserError(
                f"{name} shapes the {stage} stage, whose work is already in this run. "
                f"Fork it from there: taxoloom resume {folder.path} --from {stage} --out NEW_DIR --set ..."
            )
    now, was, terms, seed = config.enricher, before.enricher, folder.fact("terms"), folder.fact("seed")
    is_new = (now.ontologies, now.enabled) != (was.ontologies, was.enabled)
    if read_again("enricher", is_new, [file.path for file in now.ontologies]):
        terms = read_ontologies(config)
    # Only TopicExpan keeps the assignments of a seed that is a run.
    lacks_assignments = config.method == "topicexpan" != before.method and Path(config.seed or "").exists()
    if read_again("inducer", config.seed != before.seed or lacks_assignments, [config.seed or ""]):
        seed = read_given_seed(config)
    # An updated run holds more documents than its config's corpus.
    reread = reread and not folder.fact("own_corpus")
    if folder.fact("own_corpus") and config.corpus != before.corpus and config.corpus.path == before.corpus.path:
        raise UserError(
            f"Reading {config.corpus.path} in another way would lose the documents that an update added. "
            "Put them all in one corpus, and give that as well: --set corpus.path=..."
        )
    if config.corpus != before.corpus or (reread and is_present(Path(config.corpus.path))):
        documents = _documents(folder, config, before, progress, may_change=fork_from == "inducer")
    elif fork_from == "inducer" and folder.fact("update"):
        documents = in_canonical_order(folder.evidence.documents())
    else:
        documents = None
    return Inputs(config, prompts, terms, seed, documents)


def _documents(
    folder: RunFolder, config: Config, before: Config, progress: Progress, *, may_change: bool
) -> list[Document] | None:
    """`None` where the run's own copy stands. Labels and other columns can change; ids and texts cannot."""
    documents = read_documents(config, progress)
    if not may_change and fingerprint(documents) != folder.fact("corpus"):
        raise UserError(
            f"The corpus at {config.corpus.path} has changed since the run in {folder.path} began. Put it back, or "
            f"run on the new corpus, keeping the replies that still apply: "
            f"taxoloom resume {folder.path} --from inducer --out NEW_DIR"
        )
    if may_change or not folder.history.stages_begun():
        return documents
    # Mentions point at positions, and other columns decide the order of equal texts.
    by_id = {document.id: document for document in documents}
    return [by_id[kept.id] for kept in folder.evidence.documents()] if config.corpus != before.corpus else None


def _embedder(config: Config) -> object:
    """Limits and keys of a server can change; its model cannot."""
    return getattr(config.embeddings, "model", config.embeddings)
