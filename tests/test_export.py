import csv
import json
import os
import subprocess
import sys
from urllib.parse import urlsplit

import networkx
import openpyxl
import polars as pl
import pytest
from openpyxl.utils.escape import unescape
from rdflib import RDF, SKOS, Graph

import taxoloom
from taxoloom.corpus.document import Document
from taxoloom.errors import UserError
from taxoloom.outputs import tables, workbook
from taxoloom.outputs.formats import FORMATS
from tests.small_runs import annals, one_leaf
from tests.test_export_as_seed import random_tree

# Each query finds a breach. The numbers are those of the SKOS Reference.
BREACHES = {
    "S9": "?a a skos:Concept, skos:ConceptScheme",
    "S13": "?a ?p ?label ; ?q ?label . VALUES (?p ?q) "
    "{(skos:prefLabel skos:altLabel) (skos:prefLabel skos:hiddenLabel) (skos:altLabel skos:hiddenLabel)}",
    "S14": "?a skos:prefLabel ?one, ?other FILTER(?one != ?other && lang(?one) = lang(?other))",
    "S27": "?a skos:related|^skos:related ?b . ?a skos:broader+ ?b",
    "S37": "?a a skos:Collection, ?class FILTER(?class IN (skos:Concept, skos:ConceptScheme))",
    "S46": "?a skos:exactMatch ?b ; skos:broadMatch|skos:relatedMatch ?b",
    "a scheme linked as a concept": "?a a skos:ConceptScheme ; skos:broader|skos:narrower|^skos:broader ?b",
    "cycle": "?a skos:broader ?b . ?b skos:broader* ?a",
    "one-way link": "?a skos:broader ?b FILTER NOT EXISTS {?b skos:narrower ?a}",
    "orphan": "?a a skos:Concept FILTER NOT EXISTS {?a skos:broader|skos:topConceptOf ?b}",
    "top with a parent": "?a skos:topConceptOf ?scheme ; skos:broader ?b",
    "shared notation": "?a skos:notation ?n . ?b skos:notation ?n FILTER(?a != ?b)",
}
FLAWED = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <urn:x:> .
:a a skos:Concept, skos:ConceptScheme, skos:Collection ; skos:prefLabel "a"@en, "b"@en ; skos:altLabel "a"@en ;
    skos:broader :b ; skos:related :b ; skos:exactMatch :b ; skos:broadMatch :b ; skos:topConceptOf :s ;
    skos:notation "1" .
:b skos:broader :a ; skos:notation "1" . :c a skos:Concept ."""


class Hearing(taxoloom.Progress):
    def __init__(self):
        self.messages = []

    def tell(self, message):
        self.messages.append(message)


@pytest.fixture
def run(tmp_path):
    return annals(tmp_path / "run")


def records(sheet):
    header, *rows = sheet.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def breaches(graph):
    return [name for name, query in BREACHES.items() if graph.query(f"ASK {{{query}}}", initNs={"skos": SKOS})]


def tags(path):
    return {str(label): label.language for label in Graph().parse(path).objects(None, SKOS.prefLabel)}


def test_the_workbook_has_the_tree_and_every_assignment(run, tmp_path):
    book = openpyxl.load_workbook(taxoloom.export(run, out=tmp_path / "a.xlsx"))
    assert book.sheetnames == ["Taxonomy", "Assignments"]
    nodes, rows = map(records, book)
    assert [(node["name"], node["count"]) for node in nodes[1:]] == [
        *[("外交", 5), ("來貢", 3), ("進貢", 2), ("軍事", 4), ("圍城", 1)]
    ]
    assert [cell.alignment.indent for cell in book["Taxonomy"]["A"][1:]] == [0, 1, 2, 2, 1, 2]
    assert rows[1] == {
        **{"doc_id": "007", "top_level": "外交", "node": "來貢", "quote": "來貢", "passage": "秋，來貢。"},
        **{"path": "外交 > 來貢", "node_id": "in", "type": "來貢", "start": 14, "end": 16, "reason": None},
        **{"folder": "han/shiji", "date": "2023-12-31", "n": 10},
    }
    assert [(row["node"], row["passage"], row["reason"]) for row in rows[8:]] == [
        *[("圍城", "圍之。", None), (None, "雨。", "fits no domain"), (None, "無事。", "no event was found in it")]
    ]
    sheet = book["Assignments"]
    assert (sheet.auto_filter.ref, int(sheet.column_dimensions["E"].width)) == ("A1:N12", 3 + 2 * len("將軍戰於河上。"))


def test_formulas_and_control_characters_stay_text(tmp_path):
    texts = [
        "=1+1",
        "+1",
        "-2+3",
        "@SUM(A1)",
        " =1",
        "\t=1",
        "'=1",
        "a\x07\x1b\r\nb\uffff <&> _x0041_",
        "<r>'tis 軍事</r>",
    ]
    documents = [Document(f"={n}", text, {"=note": text, "path": "007"}) for n, text in enumerate(texts)]
    run = one_leaf(tmp_path / "run", documents, name="=A1")
    book = openpyxl.load_workbook(taxoloom.export(run, out=tmp_path / "a.xlsx"))
    rows = records(book["Assignments"])
    assert [unescape(row["passage"]) for row in rows] == [unescape(row["=note"]) for row in rows] == texts
    assert (rows[0]["node"], rows[0]["path"], rows[0]["path (2)"]) == ("=A1", "=A1", "007")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}

    out = taxoloom.export(run, "assignments", tmp_path / "a.csv")
    assert out.read_bytes().startswith(b"\xef\xbb\xbfdoc_id,")
    with out.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["'=note"] for row in rows] == [f"'{text}" for text in texts[:7]] + texts[7:]
    assert "\n'=A1,9," in taxoloom.export(run, out=tmp_path / "b.csv").read_text(encoding="utf-8-sig")


def test_nothing_is_silently_cut_at_excels_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_ROWS", 4)
    texts = ["a" * 32_767, "𠮷" * 20_000, *"bcdef"]
    run, hearing = one_leaf(tmp_path / "run", [Document(str(n), text) for n, text in enumerate(texts)]), Hearing()
    book = openpyxl.load_workbook(taxoloom.export(run, out=tmp_path / "a.xlsx", progress=hearing))
    assert book.sheetnames == ["Taxonomy", "Assignments", "Assignments 2", "Assignments 3"]
    passages = [row["passage"] for sheet in book.worksheets[1:] for row in records(sheet)]
    assert passages == [texts[0], "𠮷" * 16_333 + "… [3,667 more characters do not fit in a cell]", *"bcdef"]
    assert "'Assignments 3'" in hearing.messages[1] and "(1 in all)" in hearing.messages[2]
    assert taxoloom.frames(run).assignments["passage"].to_list() == texts


def test_skos_meets_the_integrity_conditions_whatever_the_ids(tmp_path):
    assert breaches(Graph().parse(data=FLAWED)) == list(BREACHES)
    ids = [
        "a b",
        "a%20b",
        "軍事",
        "..",
        '<"#x#>',
        "https://example.org/t/a%20b",
        "https://example.org/own#c",
        "urn:a b",
    ]
    tree = {"name": "T", "id": "root", "children": [random_tree(0), *({"name": id_, "id": id_} for id_ in ids)]}
    (source := tmp_path / "a.json").write_text(json.dumps(tree))
    graph = Graph().parse(taxoloom.export(source, out=tmp_path / "a.ttl", base="https://example.org/t"))
    assert breaches(graph) == []
    iris = {
        str(graph.value(concept, SKOS.notation)): str(concept) for concept in graph.subjects(RDF.type, SKOS.Concept)
    }
    assert (iris["a b"], iris[ids[6]]) == ("https://example.org/t/a%20b", ids[6])
    assert len(iris) == len(list(taxoloom.show(taxoloom.export(source, out=tmp_path / "b.json")).walk())) - 1
    assert all(
        urlsplit(iri).scheme and not set(iri) & set(' <>"{}|\\^`') and iri.count("#") < 2 for iri in iris.values()
    )


def test_default_iris_are_a_runs_own_and_outlast_edits_updates_and_forks(tmp_path):
    def made(name, texts, **settings):
        return taxoloom.run({"corpus": texts, "extract": "none", "enricher": False, **settings}, tmp_path / name).path

    def scheme(run):
        graph = Graph().parse(taxoloom.export(run, out=tmp_path / "a.ttl", force=True))
        return graph.value(None, RDF.type, SKOS.ConceptScheme)

    bills = ["My bill is too high.", "I was charged twice.", "The refund never came."]
    sieges = ["The town was besieged.", "The walls were stormed.", "The garrison gave in."]
    own = scheme(run := made("bills", bills))
    assert own == scheme(made("again", bills))
    assert own not in (scheme(made("sieges", sieges)), scheme(made("moods", bills, subject="moods")))
    taxoloom.edit(run, [{"op": "rename", "node": "root", "name": "Complaints"}])
    updated = taxoloom.update(run, sieges, tmp_path / "updated", id_prefix="new").path
    forked = taxoloom.resume(updated, from_stage="inducer", out=tmp_path / "forked").path
    assert own == scheme(run) == scheme(updated) == scheme(forked)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_json_ld_says_what_turtle_says(run, tmp_path):
    turtle, json_ld = (Graph().parse(taxoloom.export(run, out=tmp_path / name)) for name in ("a.ttl", "a.jsonld"))
    assert set(turtle) == set(json_ld) and len(turtle) == 40


def test_each_label_is_tagged_with_its_own_language_or_with_none(run, tmp_path):
    out = tmp_path / "a.ttl"
    found = tags(taxoloom.export(run, out=out))
    assert (found["軍事"], found["外交"], found["events in the annals"]) == ("zh-Hant", "zh-Hant", "en")
    assert set(tags(taxoloom.export(run, out=out, language="lzh", force=True)).values()) == {"lzh"}
    for names, tag in [("军事 进贡", "zh-Hans"), ("Obst Getreide", None), ("軍事 みつぎ", None)]:
        (tmp_path / "a.txt").write_text("\n".join(names.split()), encoding="utf-8")
        assert tags(taxoloom.export(tmp_path / "a.txt", out=out, force=True))[names.split()[0]] == tag
    for text, name, tag in [("The app is slow.", "speed", "en"), ("Der Akku ist nicht gut.", "Akku", None)]:
        assert (
            tags(taxoloom.export(one_leaf(tmp_path / name, [Document("1", text)], name), out=out, force=True))[name]
            == tag
        )


def test_graphml_is_the_tree(run, tmp_path):
    graph = networkx.read_graphml(taxoloom.export(run, out=tmp_path / "a.graphml"))
    assert set(graph.edges) == {("root", "war"), ("war", "siege"), ("root", "ties"), ("ties", "in"), ("ties", "out")}
    assert graph.nodes["war"] == {"label": "軍事", "definition": "用兵之事", "origin": "corpus", "count": 4, "depth": 1}
    (source := tmp_path / "a.json").write_text(json.dumps(random_tree(0)))
    assert networkx.is_arborescence(networkx.read_graphml(taxoloom.export(source, out=tmp_path / "b.graphml")))


def test_a_runs_own_taxonomy_file_keeps_its_counts(run, tmp_path):
    file = taxoloom.export(run, out=tmp_path / "a.json")
    assert file.read_text(encoding="utf-8") == taxoloom.show(run).to_json()
    from_file, from_run = (taxoloom.export(each, "md", tmp_path / f"{each.stem}.md") for each in (file, run))
    assert from_file.read_bytes() == from_run.read_bytes()


def test_another_process_writes_the_same_bytes(run, tmp_path):
    script = "import sys, taxoloom\nfor f in sys.argv[2:]: taxoloom.export(sys.argv[1], f, f)"
    environment = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"}
    subprocess.run([sys.executable, "-c", script, run, *FORMATS], cwd=tmp_path, env=environment, check=True)
    for name in FORMATS:
        assert (
            taxoloom.export(run, name, tmp_path / "again", force=True).read_bytes() == (tmp_path / name).read_bytes()
        ), name


def test_a_runs_files_and_inputs_are_never_overwritten(tmp_path):
    (tmp_path / "texts").mkdir()
    kept = [tmp_path / "texts" / "a.csv", tmp_path / "seed.md"]
    for path in kept:
        path.write_text("A\nB\n")
    run = annals(tmp_path / "run", seed=str(kept[1]))
    before = (run / "run.db").read_bytes()
    for out in (
        run / "run.db",
        run / "taxonomy.json",
        run / "batch" / "a.jsonl",
        run / ".." / "run" / "Report.html",
        *kept,
    ):
        with pytest.raises(UserError, match="never overwritten"):
            taxoloom.export(run, "csv", out, force=True)
    with pytest.raises(UserError, match="never overwritten"):
        taxoloom.export(kept[1], out=kept[1], force=True)
    assert [path.read_text() for path in kept] == ["A\nB\n"] * 2 and (run / "run.db").read_bytes() == before
    assert taxoloom.export(run, out=run / "tree.csv").is_file()


@pytest.mark.parametrize("format", ["xlsx", "assignments"])
def test_an_interrupted_export_leaves_the_old_file(run, tmp_path, monkeypatch, format):
    def interrupted(*_):
        raise KeyboardInterrupt

    out = taxoloom.export(run, format, tmp_path / "out" / "a")
    before = out.read_bytes()
    monkeypatch.setattr(tables, "passage", interrupted)
    with pytest.raises(KeyboardInterrupt):
        taxoloom.export(run, format, out)
    assert list(out.parent.iterdir()) == [out] and out.read_bytes() == before


def test_an_unfinished_run_gives_its_tree_only(tmp_path):
    run, hearing = annals(tmp_path / "run", state="paused"), Hearing()
    book = openpyxl.load_workbook(taxoloom.export(run, out=tmp_path / "a.xlsx", progress=hearing))
    assert book.sheetnames == ["Taxonomy"] and "not done" in hearing.messages[0]
    with pytest.raises(UserError, match="not done"):
        taxoloom.export(run, "assignments", tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("format", "out", "options", "message"),
    [
        ("pdf", "a.csv", {}, "no format 'pdf'.*xlsx, csv"),
        (None, "a.pdf", {}, "gives no format"),
        ("csv", "run", {}, "not a file"),
        ("csv", "run/run.lock/a.csv", {}, "Cannot write"),
        ("skos", "a.ttl", {"base": "my topics"}, "start of an IRI"),
        ("skos", "a.ttl", {"language": "Classical Chinese"}, "language tag"),
        ("csv", "a.csv", {"language": "en"}, "for skos and jsonld"),
    ],
)
def test_a_bad_request_is_one_clear_error(run, tmp_path, format, out, options, message):
    with pytest.raises(UserError, match=message):
        taxoloom.export(run, format, tmp_path / out, **options)
    assert list(tmp_path.iterdir()) == [run]


def test_frames_join_and_keep_their_types(run):
    nodes, rows = taxoloom.frames(run)
    placed = rows.join(nodes, left_on="node_id", right_on="id").filter(pl.col("n") > 0)
    assert dict(placed.group_by("name").len().rows()) == {"軍事": 3, "來貢": 2}
    assert (rows["doc_id"][0], rows["n"].dtype, rows["n"].null_count()) == ("007", pl.Int64, 1)
    frame = taxoloom.frames(run, pandas=True).assignments
    assert frame.groupby("top_level")["n"].sum().to_dict() == {"外交": 13, "軍事": 26}


def test_a_column_is_of_numbers_only_if_nothing_would_change(tmp_path):
    cells = {"price": ("4", "4.5"), "version": ("1.10", "1.2"), "zip": ("01234", "5"), "card": ("1" * 16, "2")}
    documents = [Document(str(n), "x", {name: pair[n] for name, pair in cells.items()}) for n in (0, 1)]
    rows = taxoloom.frames(one_leaf(tmp_path / "run", documents)).assignments
    assert {name: tuple(rows[name]) for name in cells} == cells | {"price": (4.0, 4.5)}
