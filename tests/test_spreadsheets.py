"""Someone who starts from a workbook, and wants one back."""

import csv
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest

import taxoloom
from taxoloom import UserError
from taxoloom.config.loading import load_config
from taxoloom.corpus.document import Document
from taxoloom.corpus.reading import read_corpus
from tests.finished import DATA, REVIEWS
from tests.simulated.trial import command
from tests.small_runs import annals, one_leaf
from tests.test_export import Hearing, records

TEXTS = list(REVIEWS.values())
HEADER = ["Date", "Ticket #", "Review Text", "Stars", "path"]
LABELS = ["top_level", "node", "confidence", "quote", "path (2)", "node_id", "reason"]


def save(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, numbers in sheets.items():
        sheet = book.create_sheet(title)
        for row in [[f"Reviews of {title}"], [], HEADER]:
            sheet.append(row)
        for n in numbers:
            sheet.append([date(2024, 1, 1 + n % 28), f"{n:03}", TEXTS[n], 1 + n % 5, "a/b"])
    book.save(path)
    return path


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home = tmp_path_factory.mktemp("q1")
    corpus = {"path": save(home / "q1.xlsx", Q1=range(60)), "text": "Review Text", "id": "Ticket #"}
    config = {"corpus": corpus, "extract": "none", "expander": False, "enricher": False}
    return taxoloom.run(config, home / "run").path


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_file_is_replaced_only_when_asked(run, tmp_path, capsys):
    new = save(tmp_path / "new.xlsx", Q2=range(60, 63))
    for words in (["export", run], ["counts", run, "--by", "Stars"], ["classify", run, new]):
        mine = save(tmp_path / "mine.xlsx", Notes=[1])
        before = mine.read_bytes()
        assert command(*words, "--out", mine) == 2
        assert "--force" in capsys.readouterr().err and mine.read_bytes() == before
        assert command(*words, "--out", mine, "--force") == 0
        assert "Notes" not in openpyxl.load_workbook(mine).sheetnames
        assert sorted(tmp_path.iterdir()) == [mine, new]
    assert taxoloom.export(run, out="same.xlsx") == taxoloom.export(run, out="same.xlsx")


def test_every_updates_corpus_is_kept_even_by_force(run, tmp_path):
    q2, q3 = save(tmp_path / "q2.xlsx", Q2=range(60, 63)), save(tmp_path / "q3.xlsx", Q3=range(63, 66), Q4=[70])
    latest = taxoloom.update(taxoloom.update(run, q2, "q2"), q3, "q3", sheet="Q3")
    assert taxoloom.frames(latest).assignments["doc_id"].to_list() == [f"{n:03}" for n in range(66)]
    for file in (run.with_name("q1.xlsx"), q2, q3):
        before = file.read_bytes()
        for words in (["export", latest.path], ["counts", latest.path, "--by", "Stars"], ["classify", latest.path, q3]):
            assert command(*words, "--out", file, "--force") == 2
        assert file.read_bytes() == before


def test_a_classified_sheet_has_its_own_columns_and_order(run, tmp_path):
    numbers = [100, 61, 90, 70]
    new = save(tmp_path / "new.xlsx", Old=[1, 2], New=numbers)
    labels = taxoloom.classify(run, new, sheet="new")
    assert list(dict.fromkeys(row["doc_id"] for row in labels)) == ["100", "061", "090", "070"]
    assert command("classify", run, new, "--sheet", "New", "--out", "out.xlsx") == 0
    rows = records(openpyxl.load_workbook("out.xlsx").active)
    assert list(rows[0]) == HEADER + LABELS
    assert list(rows[0].values())[:5] == [datetime(2024, 1, 17), "100", TEXTS[100], 1, "a/b"]
    expected = [(row["doc_id"], " > ".join(row["path"]), row["confidence"]) for row in labels]
    assert [(row["Ticket #"], row["path (2)"] or "", row["confidence"]) for row in rows] == expected
    with taxoloom.classify(run, new, "out.csv", sheet="New").path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["Ticket #"], row["path (2)"], float(row["confidence"])) for row in rows] == expected


def test_a_sheet_that_cannot_be_written_is_not_labelled_again(run, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch, pytest.raises(UserError, match="close it"):
        patch.setattr("taxoloom.api.classify_output.write_table", locked)
        taxoloom.classify(run, ["=1+1"], "out.xlsx")
    taxoloom.classify(run, ["=1+1"], "out.xlsx", progress=(hearing := Hearing()))
    assert hearing.messages == ["Going on after 1 documents."]
    cell = openpyxl.load_workbook("out.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_another_layout_is_read_as_it_is(run, tmp_path):
    (other := tmp_path / "other.csv").write_text("id,text\nx,It crashes\n")
    assert [(row["doc_id"], row["quote"]) for row in taxoloom.classify(run, other)] == [("x", "It crashes")]
    other.write_text("Review Text,n\nIt crashes,5\n")
    (row,) = taxoloom.classify(run, other, progress=(hearing := Hearing()))
    assert row["doc_id"] == "1" and "lacks the run's column of ids, 'Ticket #'" in hearing.messages[0]


def test_labelled_texts_are_no_taxonomy(run):
    files = [taxoloom.classify(run, TEXTS[:3], name).path for name in ("a.jsonl", "a.xlsx")]
    for file in (*files, run / "assignments.jsonl", taxoloom.export(run, "assignments", "a.csv")):
        with pytest.raises(UserError, match="holds labelled texts, and no taxonomy"):
            taxoloom.export(file, out="tree.xlsx")


def test_assignments_come_in_natural_order(tmp_path):
    ids = ["1", "2", "10", "100", "q2.xlsx:2", "q2.xlsx:10"]
    run = one_leaf(tmp_path / "run", [Document(id_, "x") for id_ in reversed(ids)])
    assert taxoloom.frames(run).assignments["doc_id"].to_list() == ids


def test_a_column_is_of_dates_only_if_nothing_would_change(tmp_path):
    cells = {"day": "2024-02-29", "old": "1850-01-01", "wrong": "2023-02-29", "time": "2024-02-29 10:00"}
    run = one_leaf(tmp_path / "run", [Document("1", "x", cells), Document("2", "y")])
    first, second = records(openpyxl.load_workbook(taxoloom.export(run, out="a.xlsx"))["Assignments"])
    assert ({name: first[name] for name in cells}, second["day"]) == (cells | {"day": datetime(2024, 2, 29)}, None)
    assert taxoloom.frames(run).assignments["day"].to_list() == [date(2024, 2, 29), None]
    assert taxoloom.frames(run, pandas=True).assignments["day"].dt.day[0] == 29


def test_init_keeps_the_sheet_and_offers_a_column_of_codes(tmp_path, capsys):
    save("a.xlsx", Q1=range(5), Q2=range(5, 12))
    assert command("init", "a.xlsx", "--sheet", "Q3") == 2
    assert "no visible sheet 'Q3'. Set `--sheet` to one of 'Q1', 'Q2'" in capsys.readouterr().err
    assert command("init", "a.xlsx", "--sheet", "Q2") == 0
    assert 'If "Ticket #" holds their ids' in capsys.readouterr().err
    config = tmp_path / "taxoloom.yaml"
    config.write_text(config.read_text(encoding="utf-8").replace("# id:", "id:"), encoding="utf-8")
    assert [document.id for document in read_corpus(load_config(config).corpus)] == [f"{n:03}" for n in range(5, 12)]


@pytest.mark.parametrize(
    ("given", "message"),
    [("It crashes", "one text goes in a list"), ("It crashes. " * 99, "in a list"), ("a.csv", "Check the name")],
    ids=["text", "long text", "file"],
)
def test_what_is_no_path_is_not_blamed_on_a_config(tmp_path, given, message):
    with pytest.raises(UserError, match=message):
        taxoloom.classify(annals(tmp_path / "run"), given)


def test_short_texts_are_not_taken_for_a_chronicle_in_silence():
    frame = pl.DataFrame({"body": TEXTS[:20], "stars": range(20)})
    for settings, notices in (({}, 1), ({"extract": "events"}, 0), ({"method": "taxoscale"}, 0)):
        taxoloom.estimate({"corpus": TEXTS[:20], **settings}, progress=(hearing := Hearing()))
        assert sum("set `extract: none`" in message for message in hearing.messages) == notices
    with pytest.raises(UserError, match=r"'data': data, 'text': 'body'}, 'extract': 'none'}"):
        taxoloom.init(frame)


def test_a_small_classical_corpus_is_warned_of_and_gets_domains_in_its_language():
    config = taxoloom.init(DATA / "chronicle", progress=(hearing := Hearing()))
    config.write_text(config.read_text(encoding="utf-8").replace("# domains:", "domains:"), encoding="utf-8")
    assert "伐" in load_config(config).domains[0].examples
    taxoloom.estimate(config, progress=hearing)
    taxoloom.estimate({"corpus": ["帝崩於長安。" * 20_000]}, progress=hearing)
    assert sum("noisy" in message for message in hearing.messages) == 2
    assert not any("extract" in message for message in hearing.messages)
