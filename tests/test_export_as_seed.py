"""Whatever can also be a seed comes back unchanged."""

import json
import random

import pytest
from markdown_it import MarkdownIt

import taxoloom
from taxoloom.corpus.seeds import read_seed
from taxoloom.taxonomy.names import name_key
from tests.small_runs import annals

SUFFIXES = [".csv", ".xlsx", ".ttl", ".jsonld", ".md", ".json"]
PIECES = [
    *"=+-@'\"\\,;|\t\n*_`#[]()<>&~$!:.%/?{}＝：–—•│、 ",
    *["007", "1.0", "1", "1.", "1.1 ", "a) ", "=1+1", "'=A1", "''", "-1", "0", "none", "root", "NaN", "TRUE", "1e5"],
    *[" > ", ": ", " - ", " — ", "**", "```", "---", "<!--", "-->", "<!-- id: x -->", "[a](b)", "&amp;", " (12)"],
    *["name", "parent", "sep=;", "_x000D_", "_x005F_", "\r\n", "\x07", "\uffff", "..", "%20", "~2", "n1", "n2"],
    *["軍事", "𠮷", "é", "e\u0301", "Apple", "pear", "two words.", "https://example.org/a", "urn:a:b", "skos:x"],
]


def random_tree(seed):
    draw = random.Random(seed)

    def text():
        while not name_key(made := "".join(draw.choices(PIECES, k=draw.choice([1, 1, 2, 3, 6])))):
            pass
        return made

    nodes = []
    for _ in range(draw.choice([2, 3, 8, 40])):
        node = {"name": text(), "id": text(), "definition": draw.choice(["", text()]), "children": []}
        if nodes:
            draw.choice(nodes[-6:])["children"].append(node)
        nodes.append(node)
    return nodes[0]


def outline(root):
    return [(node.id, node.name, node.definition, len(node.children)) for node in root.walk()]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_random_trees_come_back_unchanged(tmp_path, suffix, seeds=(*range(30), 306)):
    source = tmp_path / "source.json"
    for seed in seeds:
        source.write_text(json.dumps(random_tree(seed)))
        back = read_seed(taxoloom.export(source, out=tmp_path / f"out{suffix}", force=True))
        assert outline(back) == outline(read_seed(source)), seed


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_run_comes_back_in_its_own_order(tmp_path, suffix):
    run = annals(tmp_path / "run")
    back = read_seed(taxoloom.export(run, out=tmp_path / f"out{suffix}", force=True))
    assert [node.id for node in back.walk()] == ["root", "ties", "in", "out", "war", "siege"]
    assert outline(back) == outline(taxoloom.show(run))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_awkward_names_are_kept_letter_for_letter(tmp_path, suffix):
    names = ["=1+1", "+1", "-1", "@a", "'a", "'=a", "007", 'a,b;"c"', "a > b: c", "**a** [b](c)", "1. a", "甲：乙"]
    children = [{"id": name, "name": name, "definition": name} for name in names] + [{"name": "two\nlines"}]
    (source := tmp_path / "source.json").write_text(json.dumps({"name": "# a: b", "children": children}))
    back = read_seed(taxoloom.export(source, out=tmp_path / f"out{suffix}", force=True))
    expected = [("root", "# a: b", "", 13), *((name, name, name, 0) for name in names), ("n1", "two lines", "", 0)]
    assert outline(back) == expected


def test_a_markdown_viewer_shows_the_names_as_they_are(tmp_path):
    source = tmp_path / "source.json"
    for seed in range(40):
        source.write_text(json.dumps(random_tree(seed)))
        out = taxoloom.export(source, out=tmp_path / "out.md", force=True)
        root, text = read_seed(source), out.read_text(encoding="utf-8")
        blocks = [
            token
            for token in MarkdownIt("commonmark", {"maxNesting": 100}).enable("strikethrough").parse(text)
            if token.type == "inline"
        ]
        shown = ["".join(part.content for part in block.children if part.type == "text") for block in blocks]
        below = [node.name + (node.definition and f": {node.definition}") for node in list(root.walk())[1:]]
        assert [line.strip() for line in shown] == [root.name, *filter(None, [root.definition]), *below], seed


def test_an_export_can_be_edited_by_hand(tmp_path):
    run = annals(tmp_path / "run")
    text = taxoloom.export(run, out=tmp_path / "a.md").read_text(encoding="utf-8")
    (tmp_path / "a.md").write_text(text.replace("**圍城** (1)", "攻城: new") + "  - 守城\n", encoding="utf-8")
    with taxoloom.export(run, out=tmp_path / "a.csv").open("a", encoding="utf-8") as file:
        file.write("守城,,,,,war\r\n")
    assert outline(read_seed(tmp_path / "a.md"))[-2:] == [("siege", "攻城", "new", 0), ("", "守城", "", 0)]
    assert outline(read_seed(tmp_path / "a.csv"))[-2:] == [("siege", "圍城", "", 0), ("", "守城", "", 0)]


def test_a_file_without_ids_or_a_root_gets_them(tmp_path):
    (source := tmp_path / "food.txt").write_text("Fruit\n  Apple\nGrain\n")
    back = read_seed(taxoloom.export(source, out=tmp_path / "out.csv"))
    assert outline(back) == [
        ("root", "food", "", 2),
        ("n1", "Fruit", "", 1),
        ("n2", "Apple", "", 0),
        ("n3", "Grain", "", 0),
    ]
