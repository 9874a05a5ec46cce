"""New documents arrive. The texts about plants are model-written."""

import json
import shutil
from itertools import product

import pytest

import taxoloom
from taxoloom import RunPaused, UserError
from taxoloom.agents.update.findings import NO_FIT
from taxoloom.corpus.additions import new_documents
from taxoloom.corpus.document import Document
from taxoloom.runs.folder import RunFolder
from tests.finished import DATA, REVIEWS, check_run, walk
from tests.simulated import comparing, outline  # noqa: F401 (registers the baselines' answers)
from tests.simulated.trial import Trial, command

OLD = dict(list(REVIEWS.items())[:220])
USUAL = dict(list(REVIEWS.items())[220:260])
PLANTS = {
    f"p{number}": text.format(plant)
    for number, (plant, text) in enumerate(
        product(
            ("fern", "orchid", "cactus", "basil"),
            (
                "The leaves of my {} turn yellow.",
                "How often should I water a {} plant?",
                "My {} needs new potting soil.",
            ),
        )
    )
}
STRAGGLER = {"s1": "The Treaty of Utrecht was signed by several European monarchs in 1713."}


def records(texts):
    return [{"id": id_, "text": text} for id_, text in texts.items()]


def results(run):
    return [(run / name).read_bytes() for name in ("taxonomy.json", "assignments.jsonl")]


def holds(old, new):
    """Checks that every old node and row is as it was, and gives the new nodes and rows."""

    def read(run):
        root = json.loads((run / "taxonomy.json").read_bytes())
        nodes = {
            c["id"]: (c["name"], c["definition"], c["pinned"], n["id"]) for n, _ in walk(root) for c in n["children"]
        }
        return nodes, (run / "assignments.jsonl").read_bytes().splitlines()

    (old_nodes, old_rows), (nodes, rows) = read(old), read(new)
    assert old_nodes.items() <= nodes.items()
    assert set(old_rows) <= set(rows)
    return {id_: nodes[id_][0] for id_ in nodes if id_ not in old_nodes}, [
        json.loads(row) for row in rows if row not in old_rows
    ]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    config = {"corpus": records(OLD), "extract": "none", "enricher": False}
    return taxoloom.run(config, tmp_path_factory.mktemp("update") / "source").path


@pytest.fixture(scope="module")
def updated(source):
    before = results(source), taxoloom.status(source)
    path = taxoloom.update(source, records(OLD | USUAL | PLANTS | STRAGGLER), source.with_name("updated")).path
    assert (results(source), taxoloom.status(source)) == before
    return path


def test_old_ids_and_assignments_hold_and_a_new_theme_gets_a_node(source, updated):
    root, _ = check_run(updated, OLD | USUAL | PLANTS | STRAGGLER, whole_documents=True)
    added, rows = holds(source, updated)
    home = {row["doc_id"]: row["node_id"] for row in rows}
    assert len(rows) == len(USUAL | PLANTS | STRAGGLER)
    assert {home[id_] for id_ in PLANTS} == set(added) and len(added) == 1
    assert sum(home[id_] not in (None, *added) for id_ in USUAL) >= 0.75 * len(USUAL)
    assert [row["reason"] for row in rows if row["doc_id"] == "s1"] == [NO_FIT]
    (node,) = (node for node, _ in walk(root) if node["id"] in added)
    assert any(text in node["definition"] for text in PLANTS.values())
    (entry,) = taxoloom.trace(updated, node=node["id"])
    assert (entry.stage, entry.agent) == ("update", "positioner")
    assert [(stage.name, stage.state) for stage in taxoloom.status(updated).stages][-1] == ("update", "done")
    found = taxoloom.diff(source, updated)
    assert [each.after.id for each in found.added] == list(added)
    assert (found.mentions.shared, found.mentions.moved, found.mentions.only_after) == (len(OLD), 0, len(rows))


def test_stragglers_found_a_theme_once_there_are_enough(source, tmp_path):
    first, second = (dict(list(PLANTS.items())[start : start + 8 : 2]) for start in (0, 1))
    once = taxoloom.update(source, records(first), tmp_path / "once").path
    assert {row["reason"] for row in holds(source, once)[1]} == {NO_FIT}
    twice = taxoloom.update(once, records(second), tmp_path / "twice").path
    check_run(twice, OLD | first | second, whole_documents=True)
    added, rows = holds(source, twice)
    assert len(added) == 1 and [row["node_id"] for row in rows] == [*added] * 8


def test_a_persons_edits_hold_and_an_empty_leaf_takes_its_theme(source, tmp_path):
    shutil.copytree(source, edited := tmp_path / "edited")
    leaves = sorted((n for n in taxoloom.show(edited).walk() if not n.children), key=lambda n: -n.count)
    changes = [{"op": "add", "parent": "root", "name": "Care of house plants"}, {"op": "split", "node": leaves[0].id}]
    taxoloom.edit(edited, [*changes, {"op": "rename", "node": leaves[1].id, "name": "Mine"}])
    again = {f"again {id_}": text for id_, text in OLD.items()}
    grown = taxoloom.update(edited, records(again | PLANTS), tmp_path / "grown")
    _, rows = check_run(grown.path, OLD | again | PLANTS, whole_documents=True)
    home = {row["doc_id"]: row["node_id"] for row in rows}
    assert not holds(edited, grown.path)[0]
    assert all(home[id_] == home[f"again {id_}"] for id_ in OLD)
    assert [n.count for n in grown.taxonomy.walk() if n.name == "Care of house plants"] == [len(PLANTS)]
    with pytest.raises(UserError):
        taxoloom.edit(grown.path, undo=1)
    before = results(grown.path)
    taxoloom.edit(grown.path, [{"op": "remove", "node": "Mine"}])
    taxoloom.edit(grown.path, undo=1)
    assert results(grown.path) == before


class Stop(taxoloom.Progress):
    """When a step is recorded, but not yet checkpointed."""

    def ended(self, step):
        if step.agent not in self.seen:
            self.seen.add(step.agent)
            raise KeyboardInterrupt

    def __init__(self):
        self.seen = set()


def test_an_update_adds_nothing_beside_an_approved_top_level(tmp_path):
    config = {"corpus": records(OLD), "extract": "none", "enricher": False, "review": ["domains"]}
    with pytest.raises(RunPaused):
        taxoloom.run(config, tmp_path / "run")
    approved = {top.id for top in taxoloom.resume(tmp_path / "run").taxonomy.children}
    updated = taxoloom.update(tmp_path / "run", records(PLANTS), tmp_path / "new")
    assert {top.id for top in updated.taxonomy.children} == approved


def test_an_update_that_is_stopped_at_every_step_ends_the_same(source, updated, tmp_path):
    stop, out = Stop(), tmp_path / "stopped"
    with pytest.raises(KeyboardInterrupt):
        taxoloom.update(source, records(STRAGGLER | PLANTS | USUAL), out, progress=stop)
    with pytest.raises(UserError, match="Only a finished run"):
        taxoloom.update(out, ["more"], tmp_path / "further")
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            taxoloom.resume(out, progress=stop)
    assert results(taxoloom.resume(out).path) == results(updated)


def test_a_fork_builds_afresh_on_all_documents(updated, tmp_path):
    with pytest.raises(UserError, match="--from inducer"):
        taxoloom.resume(updated, from_stage="finisher", out=tmp_path / "no")
    fork = taxoloom.resume(updated, from_stage="inducer", out=tmp_path / "fork").path
    _, rows = check_run(fork, OLD | USUAL | PLANTS | STRAGGLER, whole_documents=True)
    assert all(row["node_id"] for row in rows)
    assert "update" not in {step.stage for step in taxoloom.status(fork).checkpoints}


def test_a_fork_that_would_lose_the_added_documents_is_refused(updated, tmp_path):
    with pytest.raises(UserError, match="documents that an update added"):
        taxoloom.resume(updated, from_stage="inducer", out=tmp_path / "fork", overrides={"corpus.text": "text"})


def test_bad_input_makes_no_folder(source, tmp_path, capsys):
    (file := tmp_path / "new.csv").write_text("id,text\nr001,Another text\n")
    out = tmp_path / "out"
    assert command("update", source, file, "--out", out) == 2
    assert "other texts under the ids of 1 of these documents: r001" in capsys.readouterr().err
    with pytest.raises(UserError, match="nothing to add"):
        taxoloom.update(source, records(OLD), out)
    with pytest.raises(UserError, match="extract shapes the inducer"):
        taxoloom.update(source, ["more"], out, overrides={"extract": "events"})
    assert not out.exists()
    assert command("update", source, file, "--out", out, "--id-prefix", "june/") == 0
    assert [row["doc_id"] for row in holds(source, out)[1]] == ["june/r001"]


@pytest.mark.parametrize(
    ("given", "new"),
    [
        ("a b c d e", {"5": "e"}),
        ("e a b c d a", {"more.csv:1": "e", "more.csv:6": "a"}),
        ("a x y", {"more.csv:1": "a", "more.csv:2": "x", "more.csv:3": "y"}),
        ("c d", {}),
    ],
)
def test_numbered_rows_are_old_only_if_the_file_repeats_the_run(given, new):
    def numbered(texts):
        return [Document(str(number), text, id_from="row") for number, text in enumerate(texts.split(), start=1)]

    found = new_documents(numbered("a b c d"), numbered(given), "more.csv", "", print)
    assert {document.id: document.text for document in found} == new


def test_a_file_name_that_is_used_again_gives_other_ids():
    old = [Document("1", "a"), Document("more.csv:1", "b")]
    (found,) = new_documents(old, [Document("1", "c", id_from="row")], "more.csv", "", print)
    assert found.id == "more.csv (2):1"


def test_spans_and_the_filter_apply_to_the_new_documents(tmp_path):
    old = dict(list(OLD.items())[:80])
    config = {"corpus": records(old), "method": "taxoscale", "extract": "spans", "subject": "problems with phone apps"}
    source = taxoloom.run({**config, "filter": {"examples": {"drop": ["treaties of kings"]}}}, tmp_path / "old").path
    new = USUAL | STRAGGLER | {"blank": " "}
    updated = taxoloom.update(source, records(new), tmp_path / "new").path
    check_run(updated, old | new, whole_documents=True)
    _, rows = holds(source, updated)
    assert any(row["node_id"] and row["quote"] != new[row["doc_id"]] for row in rows)
    assert "subject" in next(row["reason"] for row in rows if row["doc_id"] == "s1")
    off_subject = taxoloom.update(source, records(STRAGGLER), tmp_path / "none").path
    assert [row["node_id"] for row in holds(source, off_subject)[1]] == [None]


def test_classical_chinese_is_learned_again_from_the_grown_corpus(tmp_path):
    texts = {file.name: file.read_text(encoding="utf-8")[:400] for file in sorted((DATA / "chronicle").iterdir())[:2]}
    (corpus := tmp_path / "chapters").mkdir()
    (corpus / "01.txt").write_text(texts["01.txt"], encoding="utf-8")
    source = taxoloom.run({"corpus": corpus, "enricher": False}, tmp_path / "old").path
    (corpus / "02.txt").write_text(texts["02.txt"], encoding="utf-8")
    updated = taxoloom.update(source, corpus, tmp_path / "new").path
    check_run(updated, texts)
    _, rows = holds(source, updated)
    homes = {row["type"]: row["node_id"] for row in check_run(source, {"01.txt": texts["01.txt"]})[1]}
    assert {row["doc_id"] for row in rows} == {"02.txt"}
    assert {homes[row["type"]] == row["node_id"] for row in rows if row["type"] in homes} == {True}
    assert any(row["node_id"] for row in rows if row["type"] not in homes)
    assert results(taxoloom.resume(updated).path) == results(updated)


def sentences(*words):
    return [f"In the year {1000 + n} the folk of Berta {word} near Colham." for n, word in enumerate(words)]


UNSEEN = ("taxed", "levied", "pillaged", "burned", "scorched")
ARRIVALS = sentences("taxed", "levied", "taxed", "pillaged", "burned", "besieged")


def with_models(trial, **settings):
    """A run whose corpus lacks two leaves, and one type of a third."""
    texts = sentences(*[word for word in trial.world.triggers if word not in UNSEEN] * 2)
    trial.run(texts=texts, expander=False, cache=False, **settings)
    return trial.out, {f"d{number:04}": text for number, text in enumerate(texts)}


@pytest.mark.parametrize(
    "settings", [{}, {"extract": "none"}, {"method": "chain_of_layer"}], ids=["events", "documents", "baseline"]
)
def test_a_model_reads_only_the_new_documents(tmp_path, settings):
    with Trial(tmp_path) as trial:
        source, texts = with_models(trial, **settings)
        taxoloom.edit(source, [{"op": "rename", "node": "Raid", "name": "Looting"}])
        asked = len(trial.log)
        result = taxoloom.update(source, ARRIVALS, tmp_path / "new")
    read = [item["text"] for each in trial.log[asked:] for item in each.items if "text" in item]
    assert sorted(read) == ARRIVALS
    assert result.usage.tokens == sum(each.input_tokens + each.output_tokens for each in trial.log[asked:])
    check_run(result.path, texts | {str(n): text for n, text in enumerate(ARRIVALS, start=1)})
    added, rows = holds(source, result.path)
    names = {node.id: node.name for node in result.taxonomy.walk()}
    assert list(added.values()) == ["Taxation"]
    parents = {child.name: node.name for node in result.taxonomy.walk() for child in node.children}
    assert parents["Taxation"] == parents["Coinage"]
    assert [names.get(row["node_id"]) for row in rows] == [*["Taxation"] * 3, "Looting", None, "Siege"]
    assert rows[4]["reason"] == NO_FIT


def test_classify_learns_every_type_of_an_updated_run_that_is_too_large_to_learn_whole(tmp_path, monkeypatch):
    with Trial(tmp_path) as trial:
        source, old = with_models(trial)
        run = taxoloom.update(source, ARRIVALS, tmp_path / "new").path
    monkeypatch.setattr("taxoloom.agents.classify.events._MOST_CHARACTERS", sum(map(len, old.values())) * 0.6)
    rows = taxoloom.classify(run, sentences("taxed", "levied", "pillaged", "besieged"))
    assert [row["path"][-1:] for row in rows] == [["Taxation"], ["Taxation"], ["Raid"], ["Siege"]]


def test_new_events_that_are_worded_as_a_nodes_name_support_it(tmp_path):
    with Trial(tmp_path) as trial:
        source, _ = with_models(trial)
        taxoloom.edit(source, [{"op": "add", "parent": "Attack", "name": "Besieged near Colham"}])
        result = taxoloom.update(source, sentences("dined", "besieged", "blockaded")[1:], tmp_path / "new")
    names = {node.id: node.name for node in result.taxonomy.walk()}
    assert [names[row["node_id"]] for row in holds(source, result.path)[1]] == ["Besieged near Colham", "Siege"]


def test_a_budget_and_batch_files_pause_an_update_and_change_nothing(tmp_path):
    with Trial(tmp_path) as trial:
        source, _ = with_models(trial)
        plain = taxoloom.update(source, ARRIVALS, tmp_path / "plain").path
        with pytest.raises(RunPaused, match="budget"):
            taxoloom.update(source, ARRIVALS, out := tmp_path / "paused", overrides={"budget.tokens": 300})
        assert taxoloom.status(out).stages[-1].state == "paused"
        with pytest.raises(RunPaused, match="--answers"):
            taxoloom.resume(out, overrides={"budget.tokens": 100_000, "models.main.batch": "files"})
        while lines := [line for file in out.glob("batch/*") for line in file.read_text("utf-8").splitlines()]:
            answers = "".join(json.dumps(row) + "\n" for row in trial.answer_batch(lines))
            (file := tmp_path / "answers.jsonl").write_text(answers)
            assert command("resume", out, "--answers", file) in (0, 3)
        assert results(out) == results(plain)
        further = taxoloom.update(
            plain, sentences("scorched", "scorched", "burned", "burned")[1:], tmp_path / "further"
        )
    assert outline(further.path)["Nature"]["Fire"] == ["burned", "scorched"]
    assert [node.count for node in further.taxonomy.walk() if node.name == "Fire"] == [4]


def test_new_documents_keep_their_labels_out_of_the_metadata(tmp_path):
    def rows(texts, **columns):
        return [row | columns for row in records(texts)]

    corpus = {"data": rows(dict(list(OLD.items())[:30]), kind="app"), "labels": "kind"}
    run = taxoloom.run({"corpus": corpus, "extract": "none", "expander": False, "enricher": False}, tmp_path / "a")
    run = taxoloom.update(run, rows(STRAGGLER, kind="history"), tmp_path / "b")
    with RunFolder(taxoloom.update(run, rows({"u": "It has no label."}), tmp_path / "c").path) as folder:
        found = [(document.labels, document.metadata) for document in folder.evidence.documents()[-2:]]
    assert found == [([["history"]], {}), ([], {})]


def test_files_keep_their_book_and_are_not_counted_twice(tmp_path):
    texts = iter(OLD.values())

    def book(name, chapters):
        (tmp_path / name).mkdir(parents=True)
        for number in range(chapters):
            (tmp_path / name / f"{number}.txt").write_text(next(texts), encoding="utf-8")
        return tmp_path / name

    first, _ = book("books/a", 15), book("books/b", 15)
    config = {"corpus": first.parent, "extract": "none", "expander": False, "enricher": False}
    run = taxoloom.run(config, tmp_path / "run")
    for old in (first, shutil.copytree(first, tmp_path / "copy")):
        with pytest.raises(UserError, match="nothing to add"):
            taxoloom.update(run, old, tmp_path / "again")
    run = taxoloom.update(run, book("books/later/c", 1), tmp_path / "inside")
    run = taxoloom.update(run, book("new/d", 1), tmp_path / "outside")
    rows = taxoloom.frames(run).assignments.select("doc_id", "folder").rows()
    assert rows[30:] == [("d/0.txt", "d"), ("later/c/0.txt", "later/c")]
