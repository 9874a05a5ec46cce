"""The config's JSON Schema, for editors. It takes the short forms that the loader takes."""

import json
from collections.abc import Iterator
from typing import Any, get_args

from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import core_schema

from taxoloom.config.schema import Config, RoleName

Schema = dict[str, Any]

_TEXT, _SWITCH, _EMPTY = {"type": "string", "minLength": 1}, {"type": "boolean"}, {"type": "null"}


class _ForEditors(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def str_schema(self, schema: core_schema.StringSchema) -> Schema:
        # YAML reads the name 2024 as a number, which the config takes as text.
        return {**super().str_schema(schema), "type": ["string", "number"]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Schema:
        # An editor fills in a default when it completes a key, which helps only with single values.
        described = super().default_schema(schema)
        if not isinstance(described.get("default"), str | int | float):
            described.pop("default", None)
        return described


def config_schema() -> Schema:
    """Rules that span several keys, such as which methods need a seed, are left to the loader."""
    schema = Config.model_json_schema(schema_generator=_ForEditors)
    top, sections = schema["properties"], schema["$defs"]
    for by_role in (top["agents"], top["prompts"]):
        # Named one by one, the roles are offered as completions.
        by_role["properties"] = dict.fromkeys(get_args(RoleName), by_role["additionalProperties"])
        by_role["additionalProperties"] = False
        del by_role["propertyNames"]
    for place, short_forms in _short_forms(top, sections):
        _also(place, short_forms)
    for name, place in top.items():
        if name not in schema["required"]:
            _also(place, [_EMPTY])
    return {"$schema": _ForEditors.schema_dialect, **schema, "title": "Taxoloom config"}


def schema_text() -> str:
    return json.dumps(config_schema(), ensure_ascii=False, indent=1) + "\n"


def _short_forms(top: Schema, sections: Schema) -> Iterator[tuple[Schema, list[Schema]]]:
    ontologies = sections["Enricher"]["properties"]["ontologies"]
    filter_, sides = sections["Filter"]["properties"], sections["Sides"]["properties"]
    for place in (
        top["corpus"],
        top["domains"]["items"],
        top["agents"]["properties"]["extractor"],
        ontologies["items"],
    ):
        yield place, [_TEXT]
    for stage in ("filter", "expander", "enricher"):
        yield top[stage], [_SWITCH]
    yield ontologies, [ontologies["items"]]
    for texts in (sides["keep"], sides["drop"], filter_["context"]):
        yield texts, [_TEXT, _EMPTY]
    for side in (filter_["rules"], filter_["examples"]):
        yield side, sides["keep"]["anyOf"]


def _also(place: Schema, forms: list[Schema]) -> None:
    """Lets a place take further forms. Its description stays on top, where an editor looks for it."""
    long_form = {key: place.pop(key) for key in list(place) if key not in ("description", "default")}
    before = long_form.get("anyOf", [long_form])
    place["anyOf"] = [*before, *(form for form in forms if form not in before)]
