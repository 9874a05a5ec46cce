import json
import subprocess
import sys

import openpyxl
import pytest
from typer.testing import CliRunner

import taxoloom
from taxoloom.cli.app import app
from taxoloom.corpus.document import Document
from taxoloom.errors import UserError
from taxoloom.runs.evidence import Gap
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.groups import small_groupings
from tests.small_runs import annals, one_leaf


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return annals(tmp_path_factory.mktemp("counts") / "run")


def with_column(path, cells):
    return one_leaf(path, [Document(str(number), "x", {"c": cell}) for number, cell in enumerate(cells)])


def command(*arguments, columns=120):
    return CliRunner().invoke(app, ["counts", *map(str, arguments)], env={"COLUMNS": str(columns)})


def test_mentions_count_at_and_above_their_node(run):
    found = taxoloom.counts(run, "folder:1")
    assert {node.name: list(node.counts.values()) for node in found.nodes[1:]} == {
        **{"外交": [2, 3], "來貢": [2, 1], "進貢": [0, 2], "軍事": [3, 1], "圍城": [0, 1]}
    }
    assert [node.total for node in found.nodes] == [sum(node.counts.values()) for node in found.nodes]
    assert found.nodes[1].shares == {"han": 0.4, "viet": 0.75}
    assert (found.unplaced, found.share_placed) == ({"han": 0, "viet": 1}, {"han": 1, "viet": 0.8})


def test_a_document_that_got_no_type_is_not_placed(tmp_path):
    run = with_column(tmp_path / "run", ["a", "b", "b"])
    with RunFolder(run) as folder:
        (kind,) = folder.evidence.types().values()
        gap = Gap(2, 0, 1, "it says nothing that can be classified")
        folder.evidence.save_findings(folder.evidence.mentions()[:2], [kind._replace(mentions=2)], [gap])
    found = taxoloom.counts(run, "c")
    assert (found.unplaced, found.share_placed) == ({"a": 0, "b": 1}, {"a": 1, "b": 0.5})


def test_a_branchs_shares_are_of_that_branch(run):
    found = taxoloom.counts(run, "document", node="外交")
    assert [node.id for node in found.nodes] == ["ties", "in", "out"]
    assert found.nodes[2].shares == {"007": 0, "b": 0, "c": 2 / 3, "d": None}
    assert [node.id for node in taxoloom.counts(run, "folder", depth=1).nodes] == ["root", "ties", "war"]


def test_groups_come_in_a_natural_order(run, tmp_path):
    assert taxoloom.counts(run, " N").groups == ["-2", "9", "10", "(blank)"]
    found = taxoloom.counts(with_column(tmp_path / "run", ["v10", "", "V9", "(blank)", "v10 "]), "c")
    assert found.nodes[0].counts == {"(blank)": 1, "V9": 1, "v10": 2, "((blank))": 1}


def test_dates_count_by_year_and_only_unambiguous_ones_by_month(tmp_path):
    year_first = ["2024-03-05", "2024/3/5", "2024-03-05T10:00:00+1000", "20240305", "2024年3月5日", "2024-03"]
    others = ["03/05/2024", "5.3.2024", "5 March 2024", "Tue Mar 05 10:00:00 +1000 2024", "2024", "2024.0"]
    run = with_column(tmp_path / "run", [*year_first, *others, "0618-06-18", "n.d.", "3/5/24", "1709632800"])
    assert taxoloom.counts(run, "c:year").nodes[0].counts == {"0618": 1, "2024": 12, "(blank)": 3}
    assert taxoloom.counts(run, "c:month").nodes[0].counts == {"0618-06": 1, "2024-03": 6, "(blank)": 9}


@pytest.mark.parametrize(
    ("part", "groups"),
    [
        ("year", {"前1046年": "-1046", "公元前221年": "-221", "公元8年": "8", "221年": "221", "目前2024年": "2024"}),
        ("year", {"1046 BC": "-1046", "15 March 44 B.C.E.": "-44", "AD 44": "44", "1046": "1046"}),
        ("year", {"-1046-01-01": "-1046", "-0221-01-01": "-0221", "0221-01-01": "0221"}),
        ("month", {"-1046-05": "-1046-05", "0221-01-01 BC": "-0221-01", "-0221-03": "-0221-03", "0221-01": "0221-01"}),
    ],
)
def test_years_bc_are_apart_from_years_ad_and_in_time_order(tmp_path, part, groups):
    assert taxoloom.counts(with_column(tmp_path / "run", groups), f"c:{part}").groups == list(groups.values())


def test_a_page_gets_a_long_column_of_dates_by_year(tmp_path):
    dates = [f"{year}-01-{day:02}" for year in (2023, 2024) for day in range(1, 31)]
    with RunFolder(with_column(tmp_path / "run", dates)) as folder:
        assert small_groupings(folder) == [("c:year", ["2023", "2024"], [0] * 30 + [1] * 30)]


def test_a_page_gets_many_books_years_and_columns_but_no_column_that_names_each_document(tmp_path):
    def columns(n):
        many = {"folder": f"book{n}", "year": str(1900 + n), "reign": f"r{n // 2}", "user": f"user{n}"}
        return dict.fromkeys("abcdef", str(n % 2)) | many

    with RunFolder(one_leaf(tmp_path / "run", [Document(str(n), "x", columns(n)) for n in range(100)])) as folder:
        assert [found.name for found in small_groupings(folder)] == [*"abcdef", "folder", "reign", "year"]
        folder.set_facts(config={"extract": "events"})
        assert small_groupings(folder)[-1].name == "document"


@pytest.mark.parametrize(
    ("by", "options", "message"),
    [
        ("book", {}, "no column 'book'.*date, folder, n, document"),
        ("folder:year", {}, "no year in values such as 'han/shiji'"),
        ("date:week", {}, "no part 'week'"),
        ("n", {"node": "祭祀"}, "there is no node “祭祀”"),
        ("n", {"out": "a.pdf"}, ".csv or .xlsx"),
        ("n", {"depth": 0}, "at least 1"),
    ],
)
def test_a_bad_request_is_one_clear_error(run, by, options, message):
    with pytest.raises(UserError, match=message):
        taxoloom.counts(run, by, **options)


def test_too_many_groups_are_refused_and_many_are_not_all_shown(tmp_path):
    with pytest.raises(UserError, match="1,001 different values"):
        taxoloom.counts(with_column(tmp_path / "a", map(str, range(1001))), "c")
    result = command(with_column(tmp_path / "b", [*map(str, range(50)), "big\x1b[2J", "big\x1b[2J"]), "--by", "c")
    assert "largest 40 of 51" in result.stderr and "big\\u001b[2J" in result.stdout


def test_the_table_lines_up_and_fits_the_terminal(run):
    assert command(run, "--by", "folder:1", "--depth", 1, columns=44).stdout.splitlines()[2:] == [
        "                         (all)       han",
        "events in the annals  9 100.0%  5 100.0%",
        "  外交                5  55.6%  2  40.0%",
        "  軍事                4  44.4%  3  60.0%",
        "(not placed)          1         0",
        "(share placed)           90.0%    100.0%",
        "",
        "                          viet",
        "events in the annals  4 100.0%",
        "  外交                3  75.0%",
        "  軍事                1  25.0%",
        "(not placed)          1",
        "(share placed)           80.0%",
    ]


def test_json_and_files_hold_the_same_counts(run, tmp_path):
    found = json.loads(command(run, "--by", "date:year", "--json", "--out", tmp_path / "a.xlsx").stdout)
    assert found["nodes"][1]["counts"] == {"2023": 1, "2024": 4, "(blank)": 0}
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)
    assert rows[0] == ("name", "path", "id", "total", "2023", "2024", "(blank)", "2023 %", "2024 %", "(blank) %")
    assert rows[2] == ("外交", "外交", "ties", 5, 1, 4, 0, 50, 57.14, None)
    assert rows[-1][:6] == ("(not placed)", None, None, 1, 0, 1)
    command(run, "--by", "date:year", "--out", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text(encoding="utf-8-sig").splitlines()[2] == "外交,外交,ties,5,1,4,0,50.0,57.14,"


def test_counting_and_plain_exports_load_nothing_heavy(run, tmp_path):
    script = (
        "import sys, taxoloom, taxoloom.cli.app\n"
        "taxoloom.counts(sys.argv[1], 'folder', out='a.xlsx')\n"
        "for f in 'csv xlsx assignments markdown graphml json'.split(): taxoloom.export(sys.argv[1], f, f)\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script, run], cwd=tmp_path, capture_output=True, check=True).stdout
    assert not set(loaded.decode().split()) & {"numpy", "polars", "pandas", "rdflib", "openpyxl", "langgraph", "yaml"}
