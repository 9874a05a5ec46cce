"""The three files of a finished run. `taxonomy.json` comes last, so its presence means that all are there."""

import json

from taxoloom.llm.requests import one_line
from taxoloom.outputs.report import write_report
from taxoloom.runs.folder import RunFolder, replacing
from taxoloom.runs.tree import current_tree


def write_outputs(folder: RunFolder) -> None:
    _write_assignments(folder)
    write_report(folder)
    with replacing(folder.taxonomy_file) as partial:
        partial.write_bytes(current_tree(folder).to_json().encode())


def _write_assignments(folder: RunFolder) -> None:
    tree, documents = folder.history.latest_tree(), folder.evidence.documents()
    assert tree
    _, labels = folder.evidence.type_facts()
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with (
        replacing(folder.assignments_file) as partial,
        partial.open("w", encoding="utf-8", newline="\n") as file,
    ):
        for position, start, end, node, key, reason in folder.evidence.assignments(tree):
            document = documents[position]
            row = {
                "doc_id": document.id,
                "node_id": node,
                "quote": document.text[start:end],
                "start": start,
                "end": end,
            }
            row |= {"type": labels[key]} if key else {}
            row |= {"reason": reason} if reason else {}
            file.write(one_line(encode(row)) + "\n")
