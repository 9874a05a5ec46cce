"""Seeds as nested JSON or YAML."""

import json
from pathlib import Path
from typing import TypeAlias

import yaml

from taxoloom.corpus import seed_entries
from taxoloom.corpus.seed_entries import DEFINITION_KEYS, ID_KEYS, NAME_KEYS, Entry, cycle, too_deep, too_many
from taxoloom.errors import UserError
from taxoloom.taxonomy.names import name_key

_CHILDREN_KEYS = ("children", "subcategories", "subtopics", "narrower", "categories", "nodes", "items")
_VALUES_IN_A_NODE = 16
"""At most: itself, its fields and its list of children."""


class Pairs(list[tuple[str, "Value"]]):
    """A mapping that keeps repeated keys."""


Value: TypeAlias = "str | list[Value] | Pairs | None"


def parse_json(text: str, path: Path) -> Value:
    try:
        value: Value = json.loads(text, object_pairs_hook=Pairs, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise UserError(f"{path}, line {error.lineno} is not valid JSON ({error.msg}). Mend it.") from None
    return value


def parse_yaml(text: str, path: Path) -> Value:
    """Names stay as they are written: `No` is no boolean, and `1.10` no number."""
    made: dict[yaml.Node, Value] = {}

    def value_of(node: yaml.Node) -> Value:
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else str(node.value)
        if node not in made and isinstance(node, yaml.MappingNode):
            made[node] = pairs = Pairs()
            pairs += [(_text(value_of(key)), value_of(value)) for key, value in node.value]
        elif node not in made:
            made[node] = values = list[Value]()
            values += map(value_of, node.value)
        return made[node]

    try:
        _check_size(text, path)
        return [value_of(document) for document in yaml.compose_all(text, yaml.CSafeLoader)]
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{path}{line}: this is not valid YAML: {error.problem}.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}.") from None


def _check_size(text: str, path: Path) -> None:
    """Before anything is built. The quick parser would overflow its stack on deep nesting."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, yaml.CSafeLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > _VALUES_IN_A_NODE * seed_entries.MAX_DEPTH:
            raise too_deep(path)
        if count > _VALUES_IN_A_NODE * seed_entries.MAX_NODES:
            raise too_many(path)


def nested_entries(top: Value, path: Path) -> list[Entry]:
    count = 0
    open_values: dict[int, int] = {}

    def entries(value: Value, above: tuple[str, ...]) -> list[Entry]:
        nonlocal count
        # Aliases can multiply a small file.
        if (count := count + 1) > _VALUES_IN_A_NODE * seed_entries.MAX_NODES:
            raise too_many(path)
        if not isinstance(value, list):
            return [node(_text(value), Pairs(), above)] if _text(value).strip() else []
        # A YAML alias can lead back to a value that is still being read.
        if (start := open_values.get(id(value))) is not None:
            raise cycle([*above[start:], *above[start : start + 1]], path)
        open_values[id(value)] = len(above)
        count += len(value)
        if not isinstance(value, Pairs):
            found = [entry for element in value for entry in entries(element, above)]
        elif _is_node(value):
            found = [node("", value, above)]
        else:
            found = [keyed(key, below, above) for key, below in value]
        del open_values[id(value)]
        return found

    def keyed(key: str, value: Value, above: tuple[str, ...]) -> Entry:
        if isinstance(value, Pairs) and _is_node(value):
            return node(key, value, above)
        return node(key, Pairs([("children" if isinstance(value, list) else "definition", value)]), above)

    def node(key: str, fields: Pairs, above: tuple[str, ...]) -> Entry:
        if len(above) > seed_entries.MAX_DEPTH:
            raise too_deep(path)
        name = _field(fields, NAME_KEYS)
        entry = Entry(name or key, _field(fields, DEFINITION_KEYS), _field(fields, ID_KEYS) or (name and key))
        below = [value for field, value in fields if name_key(field) in _CHILDREN_KEYS and isinstance(value, list)]
        if not below and (stray := next((field for field, value in fields if _holds_nodes(value)), None)):
            raise UserError(f"In the seed {path}, {entry.name!r} has nodes under {stray!r}. Call that key `children`.")
        entry.children = [child for value in below for child in entries(value, (*above, entry.name))]
        return entry

    return entries(top, ())


def _is_node(mapping: Pairs) -> bool:
    """Whether its keys are fields. Otherwise they are names, and a category may well be called "Children"."""
    keys = [key for key, _ in mapping]
    if "children" in keys or any(key in NAME_KEYS + DEFINITION_KEYS and not isinstance(v, list) for key, v in mapping):
        return True
    if len(keys) == 1 and keys[0] in _CHILDREN_KEYS:
        return True
    return bool(_field(mapping, ("name",))) and (
        len(keys) == 1 or any(name_key(key) in ("children", *DEFINITION_KEYS, *ID_KEYS) for key in keys)
    )


def _field(fields: Pairs, keys: tuple[str, ...]) -> str:
    texts = {name_key(key): _text(value) for key, value in fields}
    return next((texts[key] for key in keys if texts.get(key)), "")


def _holds_nodes(value: Value) -> bool:
    return isinstance(value, list) and any(isinstance(each, Pairs) and _field(each, NAME_KEYS) for each in value)


def _text(value: Value) -> str:
    return value if isinstance(value, str) else ""
