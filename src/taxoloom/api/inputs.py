"""The user's files that a config names. A run keeps its own copy of them, so that its folder can travel."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from string import Template

from pydantic import ValidationError

from taxoloom.agents.topicexpan.inputs import check_inputs, earlier_assignments
from taxoloom.config.inputs import Corpus, held
from taxoloom.config.schema import Config
from taxoloom.config.unused import unused_settings
from taxoloom.corpus.document import Document, fingerprint, in_canonical_order
from taxoloom.corpus.files import PROSE_FORMATS, TABLE_FORMATS, format_of, is_present
from taxoloom.corpus.ontologies import read_terms
from taxoloom.corpus.reading import read_corpus
from taxoloom.corpus.seeds import read_seed
from taxoloom.corpus.survey import THIN_CORPUS, fitting_extract, is_thin
from taxoloom.errors import UserError
from taxoloom.llm.requests import Json
from taxoloom.prompts import PLACEHOLDERS
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.history import STAGES
from taxoloom.runs.progress import Progress
from taxoloom.taxonomy.nested import Node
from taxoloom.textfiles import open_utf8

_LONGEST_PROMPT = 50_000
_LONGEST_SHOWN = 200


@dataclass(frozen=True)
class Inputs:
    config: Config
    prompts: dict[str, str]
    terms: list[str]
    seed: Json | None
    documents: list[Document] | None
    """`None` where the run's own copy stands."""

    def check(self, progress: Progress) -> None:
        """Refuses files that do not fit each other, and tells of settings that will not be used or do not fit."""
        if self.config.method == "topicexpan" and self.documents is not None:
            check_inputs(self.config, Node.model_validate(self.seed), self.documents)
        for sentence in unused_settings(self.config):
            progress.tell(sentence)
        if not (texts := [document.text for document in self.documents or ()]):
            return
        if not (self.config.models or self.config.embeddings) and is_thin(texts):
            progress.tell(THIN_CORPUS)
        is_by_default = self.config.extract == "events" and "extract" not in self.config.model_fields_set
        if is_by_default and fitting_extract(texts) == "none":
            progress.tell(
                "`extract` is not set, so events are extracted, as from a chronicle. These texts are short: "
                "to organise each one whole, set `extract: none`."
            )

    def save(self, folder: RunFolder) -> None:
        if self.documents is not None:
            folder.evidence.save_documents(self.documents)
            corpus = fingerprint(self.documents)
            folder.set_facts(corpus=corpus, lineage=folder.fact("lineage") or self._lineage(corpus))
        folder.set_facts(
            config=self.config.model_dump(mode="json"),
            # Later overrides apply to what the user wrote, as they would in a new run.
            given=self.config.model_dump(mode="json", exclude_unset=True),
            stages=[stage for stage in STAGES if self.config.runs_stage(stage)],
            prompts=self.prompts,
            terms=self.terms,
            seed=self.seed,
        )

    def _lineage(self, corpus: str) -> str:
        """Names a run with its forks and updates. It takes in no path or address, so it is the same anywhere."""
        asked = self.config.model_dump(mode="json", include={"subject", "method", "extract", "domains"})
        models = sorted(model.model for model in self.config.models.values())
        return hashlib.sha256(json.dumps([corpus, asked, models, self.seed], sort_keys=True).encode()).hexdigest()


def read_inputs(config: Config, progress: Progress) -> Inputs:
    prompts: dict[str, str] = {role: read_prompt(Path(path)) for role, path in config.prompts.items()}
    return Inputs(config, prompts, read_ontologies(config), read_given_seed(config), read_documents(config, progress))


def corpus_from(
    value: object,
    *,
    text: str | None = None,
    id: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Corpus:
    """A corpus given beside a command: a path, a list of strings or dicts, or a pandas or Polars DataFrame."""
    if isinstance(value, Path) or (isinstance(value, str) and value.strip()):
        value = str(_found(value))
    try:
        return Corpus.from_options(
            path=held(value), text=text, id=False if id == "false" else id, sheet=sheet, encoding=encoding
        )
    except ValidationError as error:
        if (name := error.errors()[0]["loc"][0]) != "path":
            raise UserError(f"--{name} takes a name. Give one, or leave it out.") from None
        raise UserError("The corpus must be a path, a list of strings or dicts, or a DataFrame.") from None


def _found(given: str | Path) -> Path:
    # Path.expanduser raises on a name such as ~draft.csv.
    path = Path(os.path.expanduser(given)).absolute()  # noqa: PTH111
    if is_present(path):
        return path
    problem = f"There is no file or folder at {str(given)[:_LONGEST_SHOWN]!r}."
    if isinstance(given, str) and format_of(path) not in PROSE_FORMATS + TABLE_FORMATS:
        raise UserError(f'{problem} From Python, one text goes in a list: ["The text."].')
    raise UserError(f"{problem} Check the name, and the folder that you are in.")


def read_documents(config: Config, progress: Progress) -> list[Document]:
    return in_canonical_order(read_corpus(config.corpus, progress.tell))


def read_given_seed(config: Config) -> Json | None:
    if not config.seed:
        return None
    seed = read_seed(Path(config.seed)).model_dump()
    return seed | {"assignments": earlier_assignments(Path(config.seed))} if config.method == "topicexpan" else seed


def read_ontologies(config: Config) -> list[str]:
    files = config.enricher.ontologies if config.enricher.enabled else []
    return sorted({term for file in files for term in read_terms(file)})


def read_prompt(path: Path) -> str:
    with open_utf8(path, "prompt") as file:
        text = file.read(_LONGEST_PROMPT + 1)
    if not text.strip() or len(text) > _LONGEST_PROMPT:
        raise UserError(f"The prompt {path} must have between 1 and {_LONGEST_PROMPT:,} characters.")
    if unknown := [name for name in Template(text).get_identifiers() if name not in PLACEHOLDERS]:
        known = ", ".join(f"${name}" for name in PLACEHOLDERS)
        raise UserError(f"The prompt {path} names ${unknown[0]}. It can name {known}; write $$ for a dollar sign.")
    return text
