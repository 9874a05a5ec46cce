"""Writes the pages that are made from the code: python -m docs.generate"""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from taxoloom.config.json_schema import schema_text
from taxoloom.config.problems import section_in
from taxoloom.config.schema import Config
from taxoloom.graphs.methods import method_graph
from taxoloom.graphs.update import update_graph

CONFIG_INTRODUCTION = """# Config reference

Made from the schema by `python -m docs.generate`. Only `corpus` is needed. Any key can be changed for one run with
`--set`, as in `--set enricher.topics=0`; a path given there is relative to the working folder. A config can be up to
1 MB. A run names the settings that it does not use, such as `language` with no model. Editors can use
[the JSON Schema](config.schema.json).
"""


def config_page() -> str:
    parts, waiting = [CONFIG_INTRODUCTION], [("", Config)]
    for place, section in waiting:
        parts += [f"## {f'`{place}`' if place else 'Top level'}\n", "| Key | Default | Meaning |", "|---|---|---|"]
        for name, field in section.model_fields.items():
            default = field.get_default()
            shown = "needed" if field.is_required() else ""
            if not field.is_required() and not isinstance(default, BaseModel) and default not in (None, [], {}):
                shown = f"`{json.dumps(to_jsonable_python(default)).strip(chr(34))}`"
            choices = [f"`{choice}`" for choice in _choices(field.annotation)]
            meaning = " ".join((field.description or "").split())
            meaning += f" Out of: {', '.join(choices)}." if len(choices) > 1 else ""
            parts.append(f"| `{name}` | {shown} | {meaning} |")
            if inner := section_in(field.annotation):
                suffix = {dict: ".NAME", list: "[]"}.get(get_origin(field.annotation), "")
                waiting.append((f"{place}.{name}{suffix}".lstrip("."), inner))
        parts.append("")
    return "\n".join(parts)


def graph_page() -> str:
    parts = ["# The graphs\n\nDrawn from the compiled graphs by `python -m docs.generate`. Dotted edges are choices.\n"]
    graphs = {method: method_graph(method) for method in ("chisagent", "taxoscale", "topicexpan")}
    for name, graph in (graphs | {"update": update_graph()}).items():
        drawing = graph.compile().get_graph(xray=True).draw_mermaid()
        parts.append(f"## `{name}`\n\n```mermaid\n{drawing.strip()}\n```\n")
    return "\n".join(parts)


def _choices(annotation) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


PAGES = {"config.md": config_page, "config.schema.json": schema_text, "graphs.md": graph_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page(), encoding="utf-8")
