import json
import random
import socket

import pytest

from taxoloom.corpus import seed_entries
from taxoloom.corpus.seeds import read_seed
from taxoloom.errors import UserError
from taxoloom.taxonomy.nested import Node

FOOD = {"Fruit": {"Apple": {}, "Other": {}}, "Vegetable": {"Leek": {}, "Other": {}}}
SKOS = "http://www.w3.org/2004/02/skos/core#"
TURTLE = f"""@prefix skos: <{SKOS}> . @prefix : <http://example.org/> .
:scheme a skos:ConceptScheme ; skos:prefLabel "Food"@en .
:fruit a skos:Concept ; skos:prefLabel "Obst"@de, "Fruit"@en ; skos:definition "It is sweet."@en ;
    skos:narrower :apple .
:vegetable a skos:Concept ; skos:prefLabel "Vegetable"@en .
:apple a skos:Concept ; skos:prefLabel "Apple"@en ; skos:notation "A1" .
:leek a skos:Concept ; skos:prefLabel "Leek"@en ; skos:broader :vegetable, <http://example.org/undescribed> .
:other a skos:Concept ; skos:prefLabel "Other"@en ; skos:broader :fruit, :vegetable .
"""
FORMS = {
    "nodes.json": json.dumps(
        [
            {"name": "Fruit", "definition": "It is sweet.", "children": [{"name": "Apple"}, "Other"]},
            {"name": "Vegetable", "definition": None, "children": [{"name": "Leek", "children": None}, "Other"]},
        ]
    ),
    "capitals.json": """{"categories": [
        {"Name": "Fruit", "Description": "It is sweet.", "Children": ["Apple", "Other"]},
        {"Name": "Vegetable", "Children": ["Leek", "Other"]}]}""",
    "mappings.yaml": "Fruit: {definition: It is sweet., children: [Apple, Other]}\nVegetable:\n  Leek:\n  Other:\n",
    "repeated.yml": "Fruit: It is sweet.\nVegetable: [Leek, Other]\nfruit: [Apple]\nFruit: [Other, apple]\n",
    "indented.txt": "\ufeffFruit: It is sweet.\r\n\tApple\r\n\tOther\r\n\r\nVegetable\r\n  Leek\r\n  Other\r\n",
    "bullets.md": "- **Fruit** — It is sweet.\n  - Apple\n  - Other\n- Vegetable\n  * [Leek](leek.md)\n  * Other\n",
    "headings.md": "## Fruit\n\nIt is sweet.\n\n### Apple\n### Other\n\n---\n<!-- a remark -->\n"
    "## Vegetable\n- Leek\n- Other",
    "underlined.md": "Fruit\n-----\nIt is\nsweet.\n\n- Apple\n- Other\n\nVegetable\n---\n1. Leek\n2. Other\n",
    "numbers.txt": "1. Fruit - It is sweet.\n1.1 Apple\n1.2 Other\n2. Vegetable\na) Leek\nb) Other\n",
    "bare numbers.txt": "1 Fruit - It is sweet.\n1.1 Apple\n1.2 Other\n2 Vegetable\n2.1 Leek\n2.2 Other\n",
    "heads.txt": "Fruit: It is sweet.\n- Apple\n- Other\nVegetable:\n- Leek\n- Other\n",
    "paths.txt": "Fruit > Apple\nVegetable > Leek\nFruit: It is sweet.\nFruit > Other\nVegetable > Other\n",
    "levels.csv": "Level 2,Level 1,Definition,Owner\n,Fruit,It is sweet.,Ann\nApple,Fruit,,\nOther,Fruit,,\n"
    "Leek,Vegetable,,\nOther,Vegetable,,\n",
    "merged.tsv": "group\tkind\tdescription\tcount\nFruit\t\tIt is sweet.\t3\n\tApple\t\t2\n\tOther\t\t1\n"
    "Vegetable\tLeek\t\t1\n\tOther\t\t1\n",
    "names.csv": "parent;child;definition\n;Fruit;It is sweet.\nFruit;Apple;\nfruit;Other;\n"
    "Vegetable;Leek;\nVegetable;Other;\n",
    "ids.csv": "type_id,type_desc,type_parent_id,type_level,definition\n01,Fruit,0,0,It is sweet.\n02,Vegetable,0,0,\n"
    "0101,Apple,01,1,\n0201,Leek,02,1,\n09,Other,01,1,\n09,Other,02,1,\n",
    "frame.csv": "```csv\n,id,name,parent,definition\n0,1,Fruit,,It is sweet.\n1,2,Vegetable,,\n2,3,Apple,1.0,\n"
    "3,4,Other,1.0,\n4,5,Leek,2.0,\n5,6,Other,2.0,\n```\n",
    "rows.json": json.dumps(
        [{"id": 1, "name": "Fruit", "parentId": None, "definition": "It is sweet."}, {"id": 2, "name": "Vegetable"}]
        + [
            {"id": 3 + n, "name": name, "parentId": 1 + n // 2}
            for n, name in enumerate(["Apple", "Other", "Leek", "Other"])
        ]
    ),
    "concepts.ttl": TURTLE,
}


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_seed(tmp_path / name)

    return read


def shape(node):
    assert len({child.name for child in node.children}) == len(node.children)
    return {child.name: shape(child) for child in node.children}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_tree(read, name):
    seed = read(name, FORMS[name])
    assert shape(seed) == FOOD
    assert seed.name == ("Food" if name.endswith(".ttl") else "")
    assert {node.name: node.definition for node in seed.walk() if node.definition} == {"Fruit": "It is sweet."}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("name", "syntax"), [("a.rdf", "xml"), ("a.jsonld", "json-ld"), ("a.json", "json-ld")])
def test_skos_reads_alike_in_every_syntax(read, name, syntax):
    from rdflib import Graph

    seed = read(name, Graph().parse(data=TURTLE).serialize(format=syntax))
    assert seed == read("a.ttl", TURTLE)
    ids = [node.id.removeprefix("http://example.org/") for node in seed.walk()]
    assert ids == ["", "fruit", "A1", "other", "vegetable", "leek", "other~2"]


def test_the_largest_sheet_of_a_workbook_is_read(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Tree")
    for row in [("一級分類", "二級分類"), ("軍事", "攻伐"), (None, "防守"), ("政治", "任免")]:
        sheet.append(row)
    book.save(tmp_path / "seed.xlsx")
    assert shape(read_seed(tmp_path / "seed.xlsx")) == {"軍事": {"攻伐": {}, "防守": {}}, "政治": {"任免": {}}}


def test_a_finished_run_keeps_its_ids_and_order_but_not_its_counts(tmp_path):
    with pytest.raises(UserError, match="no finished run"):
        read_seed(tmp_path)
    children = [Node(id="n9", name="Zinc", count=4, members=["zinc"], origin="corpus"), Node(id="n2", name="Iron")]
    (tmp_path / "taxonomy.json").write_text(Node(id="root", name="Metals", children=children).to_json())
    expected = Node(id="root", name="Metals", children=[Node(id="n9", name="Zinc"), Node(id="n2", name="Iron")])
    assert read_seed(tmp_path) == expected


def test_names_stay_as_written(read):
    seed = read("a.yaml", "Answers:\n  No: [1.10, 007, 2024-01-01]\n  Children: [Name, Title]\n  Title: Of a book")
    assert seed.name == "Answers"
    below = {"No": {"1.10": {}, "007": {}, "2024-01-01": {}}, "Children": {"Name": {}, "Title": {}}, "Title": {}}
    assert shape(seed) == below
    assert shape(read("a.txt", "3 strikes\nC#\n2.5 GHz band\n")) == {"3 strikes": {}, "C#": {}, "2.5 GHz band": {}}
    assert shape(read("a.md", "# Code\n## C#\n## Go ##\n")) == {"C#": {}, "Go": {}}


def test_a_node_with_several_parents_is_repeated_with_all_below_it(read):
    seed = read("a.csv", "id,name,parent\na,A,\nb,B,\nc,C,a\nc,C,b\nd,D,c\nc~2,E,b\n")
    assert shape(seed) == {"A": {"C": {"D": {}}}, "B": {"C": {"D": {}}, "E": {}}}
    assert [node.id for node in seed.walk()] == ["", "a", "c", "d", "b", "c~3", "d~2", "c~2"]


@pytest.mark.parametrize(
    "table",
    [
        FORMS["levels.csv"] + "APPLE,fruit,Round.,\nApple,Fruit,Red.,\n",
        FORMS["ids.csv"] + "0102,apple,01,1,Round.\n010201,Cox,0102,2,\n",
        FORMS["names.csv"] + "VEGETABLE;Kale;\nOther;Nuts;\n",
        "id,top,sub\n7,A,x\n3,A,x\n5,A,y\n1,B,\n",
    ],
)
def test_the_order_of_rows_changes_nothing(read, table):
    header, *rows = table.splitlines()
    for seed in range(8):
        random.Random(seed).shuffle(rows)
        assert read("b.csv", "\n".join([header, *rows])) == read("a.csv", table)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "name,parent\nTop,\nA,C\nB,A\nC,B\nD,C\n", "cycle: A > B > C > A"),
        ("a.csv", "id,name,parent_id\n1,A,1\n2,B,1\n", "cycle: A > A"),
        ("a.ttl", TURTLE + ":fruit skos:broader :apple .", "cycle: Apple > Fruit > Apple"),
        ("a.yaml", "Top: &top\n  A:\n    B: *top\n", "cycle: A > B > A"),
        ("a.csv", "id,name,parent_id\n1,A,\n2,B,7\n", "line 3 has the parent '7'"),
        ("a.csv", "id,name,parent_id\n1,A,\n1,B,\n", "line 3 repeats the id '1'"),
        ("a.csv", "id,name,parent\n1,A,\n2,A,\n3,B,A\n", "line 4 .* several have that name"),
        ("a.csv", "name,parent\nA,\n,A\n", "line 3 has nothing under 'name'"),
        ("a.csv", "top,sub\n,Apple\nFruit,Pear\n", "line 2 has nothing under 'top'"),
        ("a.csv", "Fruit,Apple\nFruit,Pear\n", "no header"),
        ("a.csv", "id,parent,definition\n1,,Sweet.\n2,1,Round.\n", "no column of names"),
        ("a.csv", "x,y\n1,2\n3,4\n", "no column of names"),
        ("a.json", '{"name": "A", "children": [{"name": " "}]}', "no name, under A"),
        ("a.json", '{"name": "A", "kids": [{"name": "B"}]}', "nodes under 'kids'"),
        ("a.json", '{"name": "A",\n "children": [}', "line 2 is not valid JSON"),
        ("a.json", '{"name": "A"}', "holds only 'A'"),
        ("a.yaml", "A:\n  - b\n c: [", "line 3"),
        ("a.txt", " \n", "holds no category"),
        ("a.txt", "Café\nThé".encode("cp1252"), "not UTF-8"),
        ("a.csv", "name\nA\nB".encode("utf-16-le"), "not UTF-8"),
        ("a.ttl", "this is no Turtle", "not valid RDF"),
        ("a.ttl", "<a> <b> <c> .", "no skos:Concept"),
        ("a.ttl", TURTLE + ":bare a skos:Concept .", "bare' has no skos:prefLabel"),
        ("a.pdf", "A", "no known format"),
        ("a.txt", "A\n" + "b" * 301, "300 characters"),
        ("a.txt", "\n".join(" " * n + "a" for n in range(22)), "20 levels"),
        ("a.json", "[" * 100_000, "20 levels"),
        ("a.csv", "name,parent\n" + "".join(f"n{n + 1},n{n}\n" for n in range(3000)), "20 levels"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_seed_is_one_clear_error(read, name, content, message):
    with pytest.raises(UserError, match=message):
        read(name, content)


def test_a_row_of_totals_is_no_node(read):
    assert shape(read("a.csv", "name,parent,count\nA,,3\nB,A,1\nTotal,,4\n")) == {"B": {}}
    assert shape(read("a.csv", "id,name,parent\n1,A,\n2,Total,1\n")) == {"Total": {}}
    assert shape(read("a.csv", "name\nPartial\nTotal\n")) == {"Partial": {}, "Total": {}}


def test_a_seed_far_past_a_limit_is_refused_before_it_is_parsed(read, monkeypatch):
    monkeypatch.setattr(seed_entries, "MAX_NODES", 10)
    monkeypatch.setattr(seed_entries, "MAX_LINES", 40)
    # Each is broken at its end, which must never be reached.
    for name, content, message in [
        ("a.ttl", "<a> a skos:Concept .\n" * 11 + "<", "10 nodes"),
        ("a.yaml", "- a\n" * 200 + "b: [", "10 nodes"),
        ("a.yaml", "- " * 100_000, "20 levels|10 nodes"),
        ("a.md", "- a\n" * 41 + "b" * 301, "40 lines"),
        ("a.csv", "name,parent\n" + "a,\n" * 41 + ",a\n", "40 lines"),
    ]:
        with pytest.raises(UserError, match=message):
            read(name, content)


def test_repeats_count_towards_the_limit_on_nodes(read, monkeypatch):
    monkeypatch.setattr(seed_entries, "MAX_NODES", 500)
    links = "".join(f"{child}{n + 1},{parent}{n}\n" for n in range(18) for child in "ab" for parent in "ab")
    aliases = "l0: &l0 [x, y]\n" + "".join(f"l{n + 1}: &l{n + 1} {{a: *l{n}, b: *l{n}}}\n" for n in range(18))
    lists = "- &l0 []\n" + "".join(f"- &l{n + 1} [*l{n}, *l{n}]\n" for n in range(60))
    for name, content in [("a.csv", f"name,parent\n{links}"), ("a.yaml", aliases), ("a.yaml", lists)]:
        with pytest.raises(UserError, match="limit of 500 nodes"):
            read(name, content)


def test_nothing_that_a_seed_points_to_is_fetched(read, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/context"
        for context in (url, [{}, url], {"@import": url}, {"a": {"@id": "http://example.org/a", "@context": url}}):
            with pytest.raises(UserError, match="fetches nothing"):
                read("a.jsonld", json.dumps({"@context": context, "a": {"@id": "b"}}))
        seed = read(
            "a.rdf",
            f"""<!DOCTYPE r:RDF SYSTEM "{url}" [<!ENTITY file SYSTEM "{secret.as_uri()}"><!ENTITY web SYSTEM "{url}">]>
            <r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="{SKOS}">
            <Concept r:about="a"><prefLabel>A&file;</prefLabel></Concept>
            <Concept r:about="b"><prefLabel>B&web;</prefLabel></Concept></r:RDF>""",
        )
        assert [(node.id, node.name) for node in seed.children] == [("a", "A"), ("b", "B")]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
