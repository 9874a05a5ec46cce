"""Reading, changing and checking a run that a person edits."""

import json
from collections import Counter

import taxoloom
from taxoloom.api.edit import outline

FILES = ("taxonomy.json", "assignments.jsonl", "report.html")


def files(run):
    return [(run / name).read_bytes() for name in FILES]


def rows(run):
    return [json.loads(line) for line in (run / "assignments.jsonl").read_bytes().splitlines()]


def nodes(run):
    return {node.name: node for node in taxoloom.show(run / "taxonomy.json").walk()}


def children(run, name):
    return {child.name: child.count for child in nodes(run)[name].children}


def leaves(run):
    return [node for node in taxoloom.show(run).walk() if not node.children]


def rewrite(run, *pairs):
    """Changes the outline as in an editor; a pair's first part is found in one line, which its second rewrites."""
    file, _ = outline(run)
    lines = file.read_text(encoding="utf-8-sig").splitlines()
    for found, change in pairs:
        (at,) = [n for n, line in enumerate(lines) if line.strip().startswith(found)]
        lines[at] = change(lines[at])
    file.write_text("\n".join(lines), encoding="utf-8")
    return file


def check(run, before, whole_documents):
    by_id = {node.id: node for node in taxoloom.show(run / "taxonomy.json").walk()}
    after = rows(run)
    assert [(row["doc_id"], row["start"]) for row in after] == [(row["doc_id"], row["start"]) for row in before]
    direct = Counter(row["node_id"] for row in after)
    assert all(row["node_id"] in by_id or row["reason"] for row in after) and not direct["root"]
    for node in by_id.values():
        assert node.count == direct[node.id] + sum(child.count for child in node.children)
        assert not (whole_documents and node.children and direct[node.id])
