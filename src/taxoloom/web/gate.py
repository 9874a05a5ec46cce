"""What a config may do when it comes from a request, or from a run folder of unknown origin.

Numbers, switches and choices from a list can name no file and no server. Any other setting must be listed here as
words or as a path, or else have the value that the operator gave it. So a new setting is refused until it is listed.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel

from taxoloom.config.loading import load_config
from taxoloom.config.models import Server
from taxoloom.config.schema import Config
from taxoloom.corpus.files import list_files
from taxoloom.errors import UserError
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.stored_config import stored_config
from taxoloom.web.workspace import Workspace

OPERATORS_SETTINGS = ("embeddings", "cluster", "cache")
"""With `models`, what the operator's file sets. These apply to each new run."""

_WORDS = {
    *("subject", "language", "agents"),
    *("domains.name", "domains.description", "domains.examples"),
    *("corpus.text", "corpus.id", "corpus.labels", "corpus.encoding", "corpus.sheet"),
    *("filter.rules.keep", "filter.rules.drop", "filter.examples.keep", "filter.examples.drop", "filter.context"),
    *("enricher.ontologies.column", "enricher.ontologies.encoding", "topicexpan.phrases", "topicexpan.device"),
}
_PATHS = {"corpus.path", "seed", "prompts", "enricher.ontologies.path"}
# These change neither where a request goes nor which key goes with it.
_TUNING = {
    *("price", "concurrency", "requests_per_minute", "tokens_per_minute", "timeout", "retries"),
    *("context", "max_output_tokens", "temperature", "json_mode", "batch"),
}

Raw = dict[str, Any]


@dataclass(frozen=True)
class Gate:
    workspace: Workspace
    offer: Config
    """The operator's file. Its corpus means nothing."""

    def new(self, given: Mapping[str, object]) -> Raw:
        """The config of a new run, with absolute paths and the operator's servers."""
        defaults = self.offer.model_dump(mode="json", include=set(OPERATORS_SETTINGS), exclude_unset=True)
        config = load_config(defaults | self._with_models(given), base=self.workspace.root)
        self._check(config, files_of=set(Config.model_fields))
        return config.model_dump(mode="json", exclude_unset=True)

    def changed(self, run: Path, overrides: Mapping[str, object]) -> Raw:
        """The overrides with which to resume or fork a run, with `reread=False`.

        The run has its own copy of each file, so only the files of the sections that change are opened.
        """
        with RunFolder(run) as folder:
            before, given = _config_of(folder), folder.fact("given")
        config = load_config(given, self._with_models(overrides), base=self.workspace.root) if overrides else before
        opened = {name for name, value in config if value != getattr(before, name)}
        # TopicExpan reads the assignments of a seed that is a run when it needs them, and keeps no copy.
        self._check(config, files_of=opened | ({"seed"} if config.method == "topicexpan" else set()))
        if not overrides:
            return {}
        # Every key is overridden, so that the run gets just what was checked.
        return dict.fromkeys(given) | config.model_dump(mode="json", exclude_unset=True)

    def stored(self, run: Path) -> None:
        """Before a run's own config embeds text, for work that drops its chat models and its cluster."""
        with RunFolder(run) as folder:
            # A run has its config twice, as written and with its defaults. A made-up folder's two can differ.
            configs = _config_of(folder), load_config(folder.fact("given"))
        for config in configs:
            self._check(config.model_copy(update={"models": {}, "cluster": None}))

    def corpus(self, given: str) -> Path:
        """A file, folder or glob that reaches nothing outside."""
        path = self.workspace.inside(given)
        listing = list_files(path)
        for reached in {*listing.files, *(file.parent for file in listing.skipped)}:
            self.workspace.inside(reached)
        return path

    def _with_models(self, given: Mapping[str, object]) -> Raw:
        """A list of names stands for those of the operator's models."""
        names = given.get("models")
        if not isinstance(names, list | str):
            return dict(given)
        models = {}
        for name in map(str, [names] if isinstance(names, str) else names):
            if name not in self.offer.models:
                raise UserError(f"models: this server has no model {name!r}. {self._on_offer()}")
            models[name] = self.offer.models[name].model_dump(mode="json", exclude_unset=True)
        return {**given, "models": models}

    def _check(self, config: Config, files_of: set[str] | None = None) -> None:
        offered = set(_open_settings(self.offer))
        for place, value in _open_settings(config):
            if place in _PATHS:
                if place.partition(".")[0] in (files_of or ()):
                    self._check_path(place, value)
            elif place == "models" and (place, value) not in offered:
                raise UserError(f"models: a run here can use only the operator's models, by name. {self._on_offer()}")
            elif place not in _WORDS and (place, value) not in offered:
                raise UserError(
                    f"{place}: only the server's operator can set this, in the file given to --models. "
                    "Leave it out; to drop it from a run that has it, override it with null."
                )

    def _check_path(self, place: str, value: str) -> None:
        if place == "corpus.path":
            self.corpus(value)
            return
        path = self.workspace.inside(value)
        if not Path(value).is_absolute():
            raise UserError(f"{place}: a run's stored paths are absolute, and this one is not. Override it.")
        # A seed can be a run's folder.
        for file in path.iterdir() if os.path.isdir(path) else ():  # noqa: PTH112
            self.workspace.inside(file)

    def _on_offer(self) -> str:
        if not self.offer.models:
            return "It was started without --models, so its runs are local."
        return f"It offers: {', '.join(self.offer.models)}."


def _config_of(folder: RunFolder) -> Config:
    if isinstance(folder.fact("given"), dict):
        return stored_config(folder)
    raise UserError(f"{folder.path} has no config that this version of Taxoloom can run.")


def _open_settings(section: BaseModel, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each free text and each server that differs from the default, after its place."""
    for name, field in type(section).model_fields.items():
        if (setting := getattr(section, name)) == field.default:
            continue
        for value in _leaves(setting):
            if isinstance(value, Server):
                yield prefix + name, value.model_dump_json(exclude=_TUNING)
            elif isinstance(value, BaseModel):
                yield from _open_settings(value, f"{prefix}{name}.")
            elif not isinstance(value, int | float | None) and not _is_choice(value, field.annotation):
                yield prefix + name, str(value)


def _leaves(setting: object) -> Iterator[object]:
    if isinstance(setting, dict | list):
        for part in setting.values() if isinstance(setting, dict) else setting:
            yield from _leaves(part)
    else:
        yield setting


def _is_choice(value: object, annotation: object) -> bool:
    """Whether a `Literal` lists it. A mapping's keys do not count, or a prompt's path could pass as a role."""
    arguments = get_args(annotation)[-1:] if getattr(annotation, "__origin__", None) is dict else get_args(annotation)
    return any(value == argument or _is_choice(value, argument) for argument in arguments)
