"""The config's sections about the user's files."""

from collections.abc import Iterable, Mapping, Set
from typing import Any, Literal, Self

from pydantic import ModelWrapValidatorHandler, PrivateAttr, model_validator

from taxoloom.config.base import Section, Text

IN_MEMORY = "<data from Python>"
"""What a stored config has for the path of a list or a DataFrame."""


class HeldData(str):
    """Reads as `IN_MEMORY`, and carries a list or a DataFrame through the loading of a config, uncopied."""

    data: Any

    def __new__(cls, data: Any) -> Self:
        held = super().__new__(cls, IN_MEMORY)
        # An iterator could be read only once.
        held.data = data if hasattr(data, "__len__") else list(data)
        return held

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Corpus(Section):
    path: Text
    """A file, a folder or a glob."""
    text: Text | None = None
    """The column that holds the text. Found unasked if it is named `text`, or is the only one."""
    id: Text | Literal[False] | None = None
    """The column that holds each document's id. Found unasked if it is named `id`; `false` numbers the rows instead."""
    labels: Text | None = None
    """The column of known labels, read only if named: for scores, `topicexpan` and `classify --examples`."""
    sheet: Text | None = None
    """The one sheet of a workbook to read. Without it, every visible sheet that has the text column is read."""
    encoding: Text = "utf-8"
    """How the files are encoded, such as `gb18030`, `big5`, `utf-16` or `cp1252`."""

    _held: HeldData | None = PrivateAttr(None)
    _setting_prefix: str = PrivateAttr("corpus.")

    @model_validator(mode="wrap")
    @classmethod
    def _keeps_held_data(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        corpus = validate(given)
        if isinstance(given, dict) and isinstance(given["path"], HeldData):
            corpus._held = given["path"]
        return corpus

    @classmethod
    def from_options(cls, **options: object) -> Self:
        """A corpus that no config describes, so that its errors name a command's options."""
        corpus = cls.model_validate({name: value for name, value in options.items() if value is not None})
        corpus._setting_prefix = "--"
        return corpus

    @property
    def data(self) -> Any:
        """The list or DataFrame that was given in place of a path. It is never dumped."""
        return self._held.data if self._held else None

    def setting(self, name: str) -> str:
        """Where the user sets `text`, `id`, `sheet` or `encoding`."""
        return self._setting_prefix + name


class Ontology(Section):
    path: Text
    """A table of relations or event names."""
    column: Text | None = None
    """The column that holds the names. Not needed if there is only one."""
    encoding: Text = "utf-8"
    """How the file is encoded."""


def held(value: object) -> object:
    """A list or a DataFrame in a form that can stand for a path. Anything else is left as it is."""
    is_data = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | Set)
    return HeldData(value) if is_data else value


def with_data_held(settings: Mapping[str, object]) -> dict[str, Any]:
    """A config or its overrides from Python, where `corpus` or `corpus.data` may be a list or a DataFrame."""
    settings = dict(settings)
    if "corpus.data" in settings:
        settings["corpus.path"] = held(settings.pop("corpus.data"))
    if isinstance(corpus := settings.get("corpus"), Mapping):
        if "data" in corpus and "path" not in corpus:
            settings["corpus"] = {**{k: v for k, v in corpus.items() if k != "data"}, "path": held(corpus["data"])}
    elif "corpus" in settings:
        settings["corpus"] = held(corpus)
    return settings
