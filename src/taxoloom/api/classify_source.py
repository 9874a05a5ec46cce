"""What `classify` learns from: a finished run or a taxonomy file, and labelled examples."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from taxoloom.agents.context import Run
from taxoloom.agents.intake.seeder import plant
from taxoloom.api.inputs import read_prompt
from taxoloom.config.inputs import Corpus
from taxoloom.config.loading import Overrides, load_config
from taxoloom.config.models import Server
from taxoloom.config.schema import Config
from taxoloom.corpus.document import Document, in_canonical_order
from taxoloom.corpus.language import detect_language
from taxoloom.corpus.reading import read_corpus
from taxoloom.corpus.seeds import read_seed
from taxoloom.errors import UserError
from taxoloom.outputs.destination import inputs_of
from taxoloom.runs.evidence import Assignment
from taxoloom.runs.folder import RunFolder, copy_database, holds_run, replacing
from taxoloom.runs.progress import Progress
from taxoloom.taxonomy.editor import Editor
from taxoloom.taxonomy.labels import LabelMatcher
from taxoloom.taxonomy.nested import Node
from taxoloom.taxonomy.tree import Taxonomy
from taxoloom.vectors.local import MULTILINGUAL

_SETTINGS = ("models", "agents", "budget", "cache", "prompts", "max_failed_share", "embeddings", "subject")


@dataclass
class Source:
    config: Config
    tree: Taxonomy | Node
    prompts: dict[str, str] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    vectors_file: Path | None = None
    examples: list[Document] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    """The user's files that all this came from."""

    def fingerprint(self) -> str:
        """Of all that shapes a label, but for the choice of chat model."""
        digest = hashlib.sha256(self.tree.model_dump_json().encode())
        embedder = getattr(self.config.embeddings, "model", self.config.embeddings)
        examples = [(example.text, example.labels) for example in self.examples]
        for part in (self.config.extract, embedder, *self.texts, *self.assignments, *examples):
            digest.update(ascii(part).encode())
        return digest.hexdigest()

    def load_into(self, run: Run, sample: list[str]) -> list[Assignment]:
        """Gives an empty run this tree and these texts, and returns all that is known of them.

        Where there are no texts, a sample of those to be labelled chooses the embedder.
        """
        run.folder.set_facts(prompts=self.prompts)
        if isinstance(self.tree, Taxonomy):
            run.editor = Editor(self.tree)
        else:
            run.editor = Editor(Taxonomy.named(self.tree.name))
            run.folder.set_facts(seed=self.tree.model_dump())
            plant(run)
        if len(run.tree.nodes) < 2:
            raise UserError("The taxonomy has no node below its root, so there is nothing to classify with.")
        run.texts = [*self.texts, *(example.text for example in self.examples)] or sample
        names = [concept.name for concept in run.tree.nodes.values()]
        if not self.texts and run.language == "english" and detect_language(names) != "english":
            run.config = run.config.model_copy(update={"embeddings": run.config.embeddings or MULTILINGUAL})
        if run.language == "classical_chinese" and not run.config.embeddings:
            # These vectors are learned from the texts at hand, so none from before can be mixed with them.
            run.folder.vectors_file.unlink(missing_ok=True)
        elif self.vectors_file and not run.folder.vectors_file.exists():
            with replacing(run.folder.vectors_file) as partial:
                copy_database(self.vectors_file, partial)
        return self.assignments + self._taught(run.tree)

    def _taught(self, tree: Taxonomy) -> list[Assignment]:
        matcher, taught = LabelMatcher(tree), []
        for position, example in enumerate(self.examples, start=len(self.texts)):
            for label in example.labels:
                if not (node := matcher.node(label)):
                    raise UserError(
                        f"The example {example.id} has the label {' > '.join(label)!r}, which names no node of the "
                        "taxonomy, or several. Give a node's name, its path or its id."
                    )
                taught.append(Assignment(position, 0, len(example.text), node, None, None))
            if not example.labels:
                taught.append(Assignment(position, 0, len(example.text), None, None, "it has no label"))
        return taught


def read_source(path: Path, examples: Corpus | None, overrides: Overrides, progress: Progress) -> Source:
    allowed = _SETTINGS if holds_run(path) else (*_SETTINGS, "extract")
    if unknown := [key for key in overrides if key.partition(".")[0] not in allowed]:
        raise UserError(f"--set {unknown[0]}: classify can only set {', '.join(allowed)}.")
    source = _read_run(path, overrides, progress) if holds_run(path) else _read_file(path, overrides)
    if any(key.startswith("prompts") for key in overrides) and "arbiter" in source.config.prompts:
        source.prompts["arbiter"] = read_prompt(Path(source.config.prompts["arbiter"]))
    if examples:
        if source.config.extract == "events":
            raise UserError(f"Examples teach whole texts, and this run finds events. Name {path / 'taxonomy.json'}.")
        source.inputs.append(Path(examples.path))
        source.examples = in_canonical_order(read_corpus(examples, progress.tell))
        if not any(example.labels for example in source.examples):
            raise UserError(f"No example has a label in the column {examples.labels!r}.")
    return source


def _read_file(path: Path, overrides: Overrides) -> Source:
    if not path.exists() or (path.is_dir() and not (path / "taxonomy.json").exists()):
        raise UserError(f"{path} is neither a run's folder nor a taxonomy file.")
    tree = read_seed(path)
    config = load_config({"corpus": ".", "extract": "none", "subject": tree.name[:1000] or None}, overrides)
    if config.extract == "events":
        raise UserError("Events are learned from a run's mentions, which a taxonomy file lacks. Name the run's folder.")
    return Source(config, tree, inputs=[path])


def _read_run(path: Path, overrides: Overrides, progress: Progress) -> Source:
    with RunFolder(path) as folder:
        if folder.fact("state") != "done" or not (tree := folder.history.latest_tree()):
            raise UserError(f"{path} holds no finished run. See: taxoloom status {path}")
        config = load_config(folder.fact("given"), overrides)
        texts, assignments = folder.evidence.texts(), list(folder.evidence.assignments(tree))
        source = Source(config.model_copy(update={"cluster": None}), tree, folder.fact("prompts"), texts, assignments)
        source.inputs = inputs_of(folder)
    if config.extract != "events":
        # The run may be someone else's, so no text goes to its servers unasked.
        if isinstance(config.embeddings, Server) and not any(key.startswith("embeddings") for key in overrides):
            progress.tell(f"Embedding locally. For the run's server: --set embeddings.model={config.embeddings.model}")
            source.config = source.config.model_copy(update={"embeddings": None})
        elif folder.vectors_file.exists():
            source.vectors_file = folder.vectors_file
    return source
