"""From a YAML file and `--set` overrides to a checked config with absolute paths."""

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from taxoloom.config.inputs import IN_MEMORY, HeldData, held, with_data_held
from taxoloom.config.problems import describe
from taxoloom.config.schema import Config
from taxoloom.config.source import Source, check_size, read_source
from taxoloom.errors import UserError

Raw = dict[str, Any]
Overrides = Mapping[str, object]
ConfigOrCorpus = str | Path | Mapping[str, object] | Iterable[object]

_SWITCHES = ("filter", "expander", "enricher")


def load_config(config: ConfigOrCorpus, overrides: Overrides | None = None, *, base: Path | None = None) -> Config:
    """Paths in a file are relative to it; those in a mapping or an override, to `base` or the working folder."""
    base = base or Path.cwd()
    if isinstance(corpus := held(config), HeldData):
        config = {"corpus": corpus}
    if isinstance(config, Mapping):
        source, folder = Source("the config", copy.deepcopy(with_data_held(config)), {}), base
    elif isinstance(config, str | os.PathLike):
        source, folder = read_source(Path(config).expanduser()), Path(config).expanduser().resolve().parent
    else:
        raise UserError(f"A config is the path of a YAML file, or a dict. This is a {type(config).__name__}.")
    raw = source.data
    _spell_out(raw)
    _anchor_paths(raw, folder)
    for key, value in with_data_held(overrides or {}).items():
        _override(raw, key, copy.deepcopy(value))
        _spell_out(raw)
    _anchor_paths(raw, base)
    try:
        return Config.model_validate(raw)
    except ValidationError as error:
        raise UserError(describe(error, source, list(overrides or {}))) from None


def parse_overrides(settings: Sequence[str]) -> dict[str, object]:
    """`key=value` words, each value read as YAML."""
    overrides: dict[str, object] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals or not key.strip():
            raise UserError("--set takes key=value, as in --set budget.tokens=2000000.")
        try:
            check_size(value, "--set")
            parsed = yaml.safe_load(value)
        except (yaml.YAMLError, ValueError):
            parsed = value
        # "subject=war: its causes" is a text, though YAML would make it a mapping.
        is_text = isinstance(parsed, dict | str) and not value.lstrip().startswith(("{", '"', "'"))
        overrides[key.strip()] = value if is_text else parsed
    return overrides


def _override(raw: Raw, key: str, value: object) -> None:
    *parents, last = key.split(".")
    section: Any = raw
    try:
        for part in parents:
            section = section[int(part)] if isinstance(section, list) else _subsection(section, part)
        if isinstance(section, list) and len(section) == 1 and not last.isdigit():
            section = section[0]
        if isinstance(section, list):
            section[int(last)] = value
        elif key == "corpus" and isinstance(value, str | Path) and isinstance(raw.get(key), dict):
            section[last]["path"] = value
        elif key in _SWITCHES and isinstance(value, bool):
            _subsection(section, last)["enabled"] = value
        else:
            section[last] = value
    except (ValueError, IndexError, TypeError, AttributeError):
        raise UserError(f"--set {key}: the config has no such place.") from None


def _subsection(section: Raw, name: str) -> Any:
    if section.get(name) is None:
        section[name] = {}
    return section[name]


def _spell_out(raw: Raw) -> None:
    """Replace each short form by its long one, and drop keys that were left empty."""
    for key in [key for key, value in raw.items() if value is None and key in Config.model_fields]:
        del raw[key]
    if isinstance(raw.get("corpus"), str | Path):
        raw["corpus"] = {"path": raw["corpus"]}
    for stage in _SWITCHES:
        if isinstance(raw.get(stage), bool):
            raw[stage] = {"enabled": raw[stage]}
    if isinstance(raw.get("domains"), list):
        raw["domains"] = [{"name": item} if isinstance(item, str) else item for item in raw["domains"]]
    if isinstance(raw.get("agents"), dict):
        raw["agents"] = {role: [n] if isinstance(n, str) else n for role, n in raw["agents"].items()}
    if isinstance(enricher := raw.get("enricher"), dict) and (files := enricher.get("ontologies")):
        files = files if isinstance(files, list) else [files]
        enricher["ontologies"] = [{"path": file} if isinstance(file, str | Path) else file for file in files]


def _anchor_paths(raw: Raw, folder: Path) -> None:
    for section, key in _path_places(raw):
        if isinstance(path := section.get(key), str | Path) and str(path).strip() and path != IN_MEMORY:
            section[key] = _anchored(path, folder)
    if isinstance(name := raw.get("embeddings"), str | Path) and os.path.isdir(_anchored(name, folder)):  # noqa: PTH112
        raw["embeddings"] = _anchored(name, folder)


def _anchored(path: str | Path, folder: Path) -> str:
    if "\0" in str(path):
        raise UserError("A path in the config holds a NUL character. Take it out.")
    # Path.expanduser raises on a name such as ~draft.csv.
    return str(folder / os.path.expanduser(path))  # noqa: PTH111


def _path_places(raw: Raw) -> Iterator[tuple[Raw, str]]:
    yield raw, "cache"
    yield raw, "seed"
    if isinstance(raw.get("corpus"), dict):
        yield raw["corpus"], "path"
    if isinstance(raw.get("prompts"), dict):
        yield from ((raw["prompts"], role) for role in raw["prompts"])
    if isinstance(raw.get("enricher"), dict):
        yield from ((file, "path") for file in raw["enricher"].get("ontologies") or [] if isinstance(file, dict))
