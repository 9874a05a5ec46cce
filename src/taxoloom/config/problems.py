"""Validation errors in the user's terms. Values are never echoed, since one may be a pasted key."""

import difflib
import re
from collections.abc import Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from taxoloom.config.schema import Config, RoleName
from taxoloom.config.source import Place, Source

_SHOWN = 5
_UNION_BRANCH = re.compile(r"\[.*\]|^(bool|constrained-str|Server)$")


def describe(error: ValidationError, source: Source, overridden: Sequence[str]) -> str:
    problems: dict[Place, str] = {}
    # A misspelt key also makes the right one missing; the misspelling is the one to report.
    unknown = [details for details in error.errors() if _is_unknown_key(details)]
    for details in unknown or error.errors():
        place = tuple(str(part) for part in details["loc"] if not _UNION_BRANCH.search(str(part)))
        explanation = _explain(details, place)
        if not place:
            dotted, _, explanation = explanation.partition(": ")
            place = tuple(dotted.split("."))
        problems.setdefault(place, explanation)
    deepest = [place for place in problems if not any(o[: len(place)] == place != o for o in problems)]
    return "\n".join(
        f"{_where(place, source, overridden)}: {'.'.join(place)}: {problems[place]}." for place in deepest[:_SHOWN]
    )


def _is_unknown_key(details: ErrorDetails) -> bool:
    return details["type"] == "extra_forbidden" or details["loc"][-1:] == ("[key]",)


def _where(place: Place, source: Source, overridden: Sequence[str]) -> str:
    if any(all(a == b for a, b in zip(key.split("."), place, strict=False)) for key in overridden):
        return "--set"
    line = next((source.lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in source.lines), None)
    return f"{source.name}, line {line}" if line else source.name


def _explain(details: ErrorDetails, place: Place) -> str:
    keys = _keys_at(place)
    if place[-1:] in (("api_key",), ("api_key_env",)):
        return "keep the key in an environment variable, and give that variable's name as api_key_env"
    if _is_unknown_key(details):
        nearest = _in_sections(place) or difflib.get_close_matches(
            place[-1].casefold(), _keys_at(place[:-1]), n=1, cutoff=0
        )
        return f"unknown key; the nearest valid one is {nearest[0]}" if nearest else "unknown key"
    if details["type"] == "missing":
        return "this key is needed"
    if details["type"] == "model_type":
        return f"needs keys under it, out of: {', '.join(keys)}"
    return details["msg"].removeprefix("Value error, ").removeprefix("Input ")


def _in_sections(place: Place) -> list[str]:
    """Where a key that was put at the top level belongs."""
    return [
        f"{name}.{place[0]}"
        for name, field in Config.model_fields.items()
        if len(place) == 1 and place[0] in getattr(field.annotation, "model_fields", ())
    ]


def _keys_at(place: Place) -> list[str]:
    if place in (("agents",), ("prompts",)):
        return list(get_args(RoleName))
    section: type[BaseModel] = Config
    for part in place:
        if part in section.model_fields:
            section = section_in(section.model_fields[part].annotation) or section
    return list(section.model_fields)


def section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)
