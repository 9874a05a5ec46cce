import json
from collections import Counter

import openpyxl
import pytest
from typer.testing import CliRunner

import taxoloom
from taxoloom.cli.app import app
from taxoloom.evaluation.sheet import QUESTIONS
from tests.simulated import SimulatedServer, small_config, small_world
from tests.simulated.comparing import answer_files

GOOD = {"War": {"Attack": {"Siege": {}, "Raid": {}}, "Defence": {}}, "Nature": {"Flood": {}, "Fire": {}}}
# Siege > Attack is upside down, and Trial is narrower than Nature but no kind of it.
POOR = {"War": {"Siege": {"Attack": {}}, "Defence": {}}, "Nature": {"Flood": {}, "Trial": {}}}
HUMAN = {"War": {"Blockade": {}, "Raid": {}}, "Government": {}}


@pytest.fixture
def server():
    with SimulatedServer(small_world(synonyms={"Blockade": "Siege"})) as server:
        yield server


def write_tree(path, nested):
    def node(name, below):
        children = [node(*child) for child in below.items()]
        return {"name": name, "count": sum(child["count"] for child in children) or 1, "children": children}

    path.write_text(json.dumps(node("root", nested)), encoding="utf-8")
    return path


@pytest.fixture
def trees(tmp_path):
    return [write_tree(tmp_path / "good.json", GOOD), write_tree(tmp_path / "poor.json", POOR)]


def judging(server, tmp_path, **model):
    config = {"models": {"judge": server.model("judge", **model)}, "embeddings": server.model("vectors")}
    return {"judge": config, "out": tmp_path / "judging", "reference": write_tree(tmp_path / "human.json", HUMAN)}


def test_a_json_reference_can_have_any_form_of_a_seed(server, tmp_path, trees):
    (tmp_path / "plain.json").write_text(json.dumps(GOOD), encoding="utf-8")
    config = {"embeddings": server.model("vectors")}
    good, _ = taxoloom.evaluate(trees, reference=tmp_path / "plain.json", judge=config, out=tmp_path / "out").trees
    assert (good.scores["node_recall"], good.scores["novelty"]) == (1, 0)


def test_judged_metrics_by_hand(server, tmp_path, trees):
    evaluation = taxoloom.evaluate(trees, **judging(server, tmp_path))
    good, poor = evaluation.trees
    keys = ("path_granularity", "path", "level", "judged_recall", "weighted_novelty")
    # All but War, Siege and Raid are novel: counts 2 + 1 + 2 + 1 + 1 of 12.
    assert [good.scores[key] for key in keys] == pytest.approx([1, 1, 1, 3 / 4, 7 / 12])
    # Of three families only the root's is level; the other two score 1 of 4.
    assert [poor.scores[key] for key in keys] == pytest.approx([4 / 5, 3 / 5, 1.5 / 3, 2 / 4, 6 / 9])
    assert [poor.domains[name]["path"] for name in ("War", "Nature")] == pytest.approx([2 / 3, 1 / 2])
    assert poor.findings["not_narrower"] == ["War > Siege > Attack"]
    assert "War > Blockade = War > Attack > Siege" in good.findings["counterparts"]
    assert poor.findings["without_counterpart"] == ["War > Raid", "Government"]
    assert evaluation.rests_on["path"] == "judge judge"
    assert evaluation.rests_on["novelty"].startswith("embedder vectors (on a server)")


def test_a_question_is_asked_once_across_trees_and_evaluations(server, tmp_path, trees):
    settings = {**judging(server, tmp_path), "ask": ["path"], "overrides": {"cache": False}}
    taxoloom.evaluate(trees[0], **settings)
    evaluation = taxoloom.evaluate(trees, **settings)
    asked = Counter((item["parent"], item["child"]) for chat in server.chats() for item in chat.items)
    assert (len(asked), asked.total()) == (9, 9)
    assert evaluation.trees[0].not_measured["level"] == "--ask level"
    assert taxoloom.status(settings["out"]).tokens == server.tokens


def test_all_requests_go_out_in_one_round_of_batch_files(server, tmp_path, trees):
    (tmp_path / "heldout.txt").write_text("They besieged it, they burned it, and they taxed it.", encoding="utf-8")
    settings = {**judging(server, tmp_path, batch="files"), "heldout": tmp_path / "heldout.txt", "threshold": 0.7}
    for _ in range(2):
        with pytest.raises(taxoloom.RunPaused, match=r"6 requests wait.*repeat this command with --answers"):
            taxoloom.evaluate(trees, **settings)
    answers = answer_files(server, settings["out"], tmp_path / "answers.jsonl")
    evaluation = taxoloom.evaluate(trees, answers=answers, **settings)
    assert evaluation.heldout == "3 event types, extracted by judge"
    assert [tree.scores["coverage_rate"] for tree in evaluation.trees] == pytest.approx([2 / 3, 1 / 3])
    assert evaluation.trees[1].scores["path"] == 3 / 5
    assert not list(settings["out"].rglob("requests-*"))


def test_a_budget_pauses_the_judge(server, tmp_path, trees):
    settings = judging(server, tmp_path)
    with pytest.raises(taxoloom.RunPaused, match="budget") as paused:
        taxoloom.evaluate(trees, overrides={"budget.tokens": 100}, **settings)
    assert paused.value.__notes__ == ["The work so far is saved. To go on, repeat this call."]
    assert not server.chats()
    assert taxoloom.evaluate(trees, **settings).trees[0].scores["path"] == 1


def test_a_small_judge_reads_the_whole_tree_in_pages(server, tmp_path):
    wide = write_tree(tmp_path / "wide.json", {f"Filler {n}": {} for n in range(300)} | {"Government": {}})
    evaluation = taxoloom.evaluate(wide, ask=["counterpart"], **judging(server, tmp_path, context=4096))
    assert len(server.chats()) > 1
    assert len({line for chat in server.chats() for line in chat.asked["nodes"].values()}) == 301
    assert evaluation.trees[0].findings["counterparts"] == ["Government = Government"]


def test_an_unanswered_question_is_left_out_and_said(server, tmp_path, trees):
    server.answerers["path_judge"] = lambda world, asked: [
        {"id": item["id"], "narrower": True, "kind_of": True} for item in asked["items"] if item["child"] != "Fire"
    ]
    evaluation = taxoloom.evaluate(trees[0], ask=["path"], **judging(server, tmp_path))
    assert evaluation.trees[0].scores["path"] == 1
    assert evaluation.notes == ["Questions left out, since the judge gave no usable answer: 1."]


def test_a_run_is_scored_against_its_labels_and_left_as_it_was(server, tmp_path):
    config = small_config(server, tmp_path, method="prompt_corpus_domains")
    labels = {
        "They besieged it.": "War > Siege",
        "They blockaded it.": "War > Siege",
        "They raided it.": "War > Siege",
        "It burned.": "Nature > Fire",
        "Nothing happened.": "Nature > Fire",
        "It flooded.": "",
    }
    rows = (json.dumps({"body": text, "kind": label}) + "\n" for text, label in labels.items())
    (tmp_path / "corpus.jsonl").write_text("".join(rows), encoding="utf-8")
    config["corpus"] = {"path": config["corpus"], "text": "body", "labels": "kind"}
    result = taxoloom.run(config, tmp_path / "run")
    run = result.path
    (tmp_path / "heldout.csv").write_text("n,body\n1,They besieged the town.\n", encoding="utf-8")
    before, requests = {file: file.read_bytes() for file in run.iterdir()}, len(server.log)
    evaluation = taxoloom.evaluate(run, heldout=tmp_path / "heldout.csv")
    assert taxoloom.evaluate(result, heldout=["They besieged the town."]) == evaluation
    (tree,) = evaluation.trees
    assert (tree.scores["leaf_accuracy"], tree.scores["unplaced_share"]) == (3 / 5, 1 / 6)
    assert [tree.domains[name]["leaf_accuracy"] for name in ("War", "Government", "Nature")] == [2 / 3, None, 1]
    assert (evaluation.heldout, evaluation.judge) == ("1 event types, extracted locally", None)
    assert tree.scores["path_granularity"] is None
    assert len(server.log) == requests, "the servers in a run's config are not called"
    for settings in ({"out": run}, {"report": run / "report.html"}):
        with pytest.raises(taxoloom.UserError, match="would change"):
            taxoloom.evaluate(run, **settings)
    with pytest.raises(taxoloom.UserError, match="holds a run"):
        taxoloom.evaluate(run / "taxonomy.json", out=run)
    assert {file: file.read_bytes() for file in run.iterdir()} == before


def test_the_command_prints_a_table_or_json_and_writes_a_report(tmp_path, trees):
    hostile = write_tree(tmp_path / "odd.json", {"<script>alert(1)</script>": {"\x1b[2Jclear": {}, "Fire": {}}})
    words = ["evaluate", str(trees[0]), str(hostile), "--reference", str(trees[0]), "--threshold", "0.95"]
    table = CliRunner().invoke(app, [*words, "--report", str(tmp_path / "scores.html")]).stdout
    assert next(line for line in table.splitlines() if "Node Recall" in line).split()[-2:] == ["100.0%", "12.5%"]
    assert "Threshold: 0.95, as given" in table
    assert "Not measured: Path Granularity" in table
    page = (tmp_path / "scores.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert 'width="12.5%"' in page
    result = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)
    assert result["trees"][0]["domains"]["War"]["node_recall"] == 5 / 8


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"threshold": 60}, "between 0 and 1"),
        ({"ask": ["paths"]}, "takes path, level"),
        ({"ask": ["path"]}, "A judge is a model"),
        ({"judge": {"subject": "war"}}, "A judge is a model"),
        ({"judge": {"models": {"m": {"model": "m", "batch": "files"}}}}, "--out DIR"),
        ({"reference": "absent.json"}, "no run or taxonomy file"),
        ({"report": "scores.txt"}, "ends in .html"),
        ({"sheet": "absent/sheet.xlsx"}, "no folder"),
    ],
)
def test_bad_input_gets_one_clear_error(trees, settings, message):
    with pytest.raises(taxoloom.UserError, match=message):
        taxoloom.evaluate(trees, **settings)


def cells_of(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


def fill(sheet, target, score_of):
    book = openpyxl.load_workbook(sheet)
    for item, question, category, context, score, _ in book.worksheets[0].iter_rows(min_row=2):
        score.value = score_of(question.value, category.value, context.value, item.value)
    book.save(target)
    return target


def test_the_sheet_is_seeded_blind_and_holds_only_text(tmp_path, trees):
    trees.append(write_tree(tmp_path / "odd.json", {"=1+1": {f"Kind {n}": {} for n in range(70)}}))
    for name, given, seed in (("a", trees, 0), ("b", trees[::-1], 0), ("c", trees, 1)):
        taxoloom.evaluate(given, sheet=tmp_path / f"{name}.xlsx", seed=seed)
    a, b, c = (cells_of(tmp_path / f"{name}.xlsx") for name in "abc")
    assert a == b
    assert {row[0] for row in a["Ratings"]} != {row[0] for row in c["Ratings"]}
    assert sum(row[1] == QUESTIONS["node_clarity"] for row in a["Ratings"]) == 8 + 7 + 50
    assert ".json" not in repr(a)
    cells = [cell for sheet in openpyxl.load_workbook(tmp_path / "a.xlsx") for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}
    with pytest.raises(taxoloom.UserError, match="never overwritten"):
        taxoloom.evaluate(trees, sheet=tmp_path / "a.xlsx")


def test_scores_and_agreement_from_filled_sheets(tmp_path, trees):
    taxoloom.evaluate(trees, sheet=(sheet := tmp_path / "sheet.xlsx"))

    def rater(raid, trial, whole):
        given = {("relation_accuracy", "Raid"): raid, ("relation_accuracy", "Trial"): trial}
        given |= {("completeness", f"Taxonomy {n}"): whole for n in (1, 2)}
        scores = {(QUESTIONS[key], name): score for (key, name), score in given.items()}
        return lambda question, category, *_: scores.get((question, category))

    files = [fill(sheet, tmp_path / "1.xlsx", rater(3, 1, 4)), fill(sheet, tmp_path / "2.xlsx", rater(4, 1, None))]
    evaluation = taxoloom.evaluate(trees, ratings=files, report=tmp_path / "rated.html")
    assert [tree.scores["relation_accuracy"] for tree in evaluation.trees] == [3.5 / 5, 1 / 5]
    assert [tree.scores["completeness"] for tree in evaluation.trees] == [4, 4]
    assert evaluation.trees[1].domains["War"]["relation_accuracy"] is None
    assert evaluation.agreement.alpha["all"] == pytest.approx(8 / 9)
    for given, file, message in (
        (trees[:1], files[0], "none of these trees"),
        (trees, sheet, "holds no scores"),
        (trees, fill(sheet, tmp_path / "3.xlsx", lambda *_: 7), "row 2: '7' is not a score"),
    ):
        with pytest.raises(taxoloom.UserError, match=message):
            taxoloom.evaluate(given, ratings=file)
