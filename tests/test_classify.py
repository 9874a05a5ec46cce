"""What `classify` says of new texts. All texts and labels here are model-written."""

from collections import Counter

import numpy as np
import pytest

import taxoloom
from taxoloom import UserError
from taxoloom.agents.classify.labels import Label, settled
from taxoloom.api.classify import open_classifier
from taxoloom.corpus.document import Document
from taxoloom.taxonomy.editor import Editor
from taxoloom.taxonomy.labels import LabelMatcher
from taxoloom.taxonomy.tree import ROOT, Taxonomy
from taxoloom.vectors.calibration import best_split, capped_sample
from taxoloom.vectors.class_model import NO_CLASS, ClassModel
from taxoloom.vectors.embedder import unit
from taxoloom.vectors.trigger_model import Marked, TriggerModel
from tests.finished import REVIEWS, run_on
from tests.simulated import World
from tests.simulated.trial import Trial

OUTLINE = "- Billing\n  - Refunds\n  - Double charges\n- Crashes\n- Login problems\n"
LOCAL = {"expander": False, "enricher": False}


def classified(source, texts, **options):
    """Each text's rows, checked against the text."""
    rows = taxoloom.classify(source, [{"id": n, "text": text} for n, text in enumerate(texts)], **options)
    by_text = [[row for row in rows if row["doc_id"] == str(n)] for n in range(len(texts))]
    for text, found in zip(texts, by_text, strict=True):
        assert found
        for row in found:
            assert text[row["start"] : row["end"]] == row["quote"]
            assert bool(row["node_id"]) == bool(row["path"]) == bool(row["evidence"]) != ("reason" in row)
            assert 0 <= row["confidence"] <= 1
    return by_text


def leaves(rows):
    return [row["path"][-1] for row in rows if row["node_id"]]


@pytest.fixture(scope="module")
def reviews(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviews")
    _, rows = run_on(folder, REVIEWS, extract="none", **LOCAL)

    def node_of(word):
        return Counter(row["node_id"] for row in rows if word in row["quote"].lower()).most_common(1)[0][0]

    return folder / "run", node_of


@pytest.fixture
def outline(tmp_path):
    (file := tmp_path / "tree.md").write_text(OUTLINE, encoding="utf-8")
    return file


def test_documents_get_one_label_several_or_none(reviews):
    run, node_of = reviews
    before = {file.name: file.read_bytes() for file in run.iterdir()}
    texts = ["The app crashes on launch", "It crashes on startup. They refused my refund!", "Lima is in Peru", " "]
    one, two, none, blank = classified(run, texts)
    assert [row["node_id"] for row in one] == [node_of("crash")]
    assert one[0]["evidence"] in REVIEWS.values()
    assert {row["node_id"] for row in two} == {node_of("crash"), node_of("refund")}
    assert [row["reason"] for row in none + blank] == ["no node fits it well enough", "it has no text"]
    assert classified(run, texts[2:3], threshold=0)[0][0]["node_id"]
    assert {file.name: file.read_bytes() for file in run.iterdir()} == before


def test_an_open_classifier_answers_again_and_again(reviews):
    run, node_of = reviews
    with open_classifier(run) as classifier:
        for word, text in (("crash", "It crashes all day"), ("refund", "Where is my refund?")):
            assert [row["node_id"] for row in classifier.rows([Document("a", text)])] == [node_of(word)]


def test_a_taxonomy_file_labels_by_its_names(outline):
    crash = "The program crashed again and froze, and I lost my work. " * 17
    texts = ["I was charged twice", "Bake the bread for an hour", f"{crash}\n\nSo please refund my money to my card."]
    charged, bread, long = classified(outline, texts)
    assert [row["path"] for row in charged] == [["Billing", "Double charges"]]
    assert leaves(bread) == []
    assert leaves(long) == ["Crashes", "Refunds"]
    assert long[0]["quote"] == crash.strip()


def test_examples_teach_what_names_do_not_say(tmp_path):
    (tree := tmp_path / "teams.md").write_text("- Team A\n- Team B\n- Team C\n", encoding="utf-8")
    teams = {"refund": "Team A", "crash": "team_b", "driver": "Team C", "song": ""}
    examples = [
        {"text": text, "team": team}
        for text in REVIEWS.values()
        for word, team in teams.items()
        if word in text.lower()
    ]
    texts = ["I want a refund for this order", "It crashes constantly", "My driver was rude", "The songs keep skipping"]
    found = classified(tree, texts, examples=examples, labels="team")
    assert list(map(leaves, found)) == [["Team A"], ["Team B"], ["Team C"], []]
    with pytest.raises(UserError, match="'Team D', which names no node"):
        classified(tree, texts, examples=[{"text": "Hello", "labels": "Team D"}])


@pytest.mark.parametrize("column", ["text", "body"])
def test_examples_need_not_have_the_text_column_of_the_corpus(outline, tmp_path, column):
    examples, corpus = tmp_path / "examples.csv", tmp_path / "tickets.csv"
    examples.write_text(f"{column},team\nI want my money,Refunds\nIt freezes,Crashes\n", encoding="utf-8")
    corpus.write_text("id,body\n1,I want my money\n", encoding="utf-8")
    assert leaves(taxoloom.classify(outline, corpus, text="body", examples=examples, labels="team")) == ["Refunds"]


def test_spans_are_labelled_one_by_one(tmp_path):
    run_on(tmp_path, dict(list(REVIEWS.items())[:200]), extract="spans", **LOCAL)
    (rows,) = classified(tmp_path / "run", ["The app crashes at launch, but my refund was denied too."])
    assert [row["quote"] for row in rows] == ["The app crashes at launch,", "but my refund was denied too."]
    assert rows[0]["node_id"] != rows[1]["node_id"]


def test_events_follow_the_run_and_its_edits(tmp_path):
    with Trial(tmp_path) as trial:
        trial.run()
    texts = [
        "Then Osric besieged the town, and Hild was crowned.",
        "A quiet year.",
        "They saw a comet and are raiding.",
    ]
    first, quiet, comet = classified(trial.out, texts)
    assert [(row["quote"], row["path"]) for row in first] == [
        ("besieged", ["War", "Attack", "Siege"]),
        ("crowned", ["Government", "Office", "Succession"]),
    ]
    assert "besieged" in first[0]["evidence"]
    assert (leaves(quiet), leaves(comet)) == ([], ["Raid"])
    changes = [{"op": "merge", "node": "Siege", "into": "Assault"}, {"op": "add", "parent": "Nature", "name": "Comet"}]
    taxoloom.edit(trial.out, changes)
    assert list(map(leaves, classified(trial.out, texts))) == [["Assault", "Succession"], [], ["Comet", "Raid"]]


def test_a_removed_nodes_name_is_not_taken_for_a_models_failure():
    removed, failed = "a person removed “failed payments”", "the extractor could not read this passage: refused"
    candidates = [Label(0, 1, "n1"), Label(1, 2, None, reason=removed), Label(2, 3, None, reason=failed)]
    assert settled("abc", candidates) == [candidates[0], candidates[2]]


def test_chinese_in_either_script(tmp_path):
    world = World({"軍事": {"處決": ["斬"], "投降": ["歸降"]}, "個人": {"死亡": ["卒"], "生育": ["生"]}})
    texts = [
        f"{month}月，{name}{word}。" for month in "二三四" for name in ("王遂", "將軍乃") for word in world.triggers
    ]
    with Trial(tmp_path, world) as trial:
        trial.run(texts=texts, enricher=False)
    for rows in classified(trial.out, ["五月，𠀋王歸降。遂斬之。", "五月，𠀋王归降。遂斩之。"]):
        assert [(row["start"], row["end"], row["path"][-1]) for row in rows] == [(5, 7, "投降"), (9, 10, "處決")]


def test_a_run_without_events_places_nothing(tmp_path):
    texts = [f"A quiet year, number {n}." for n in range(5)]
    with Trial(tmp_path) as trial:
        trial.run(texts=texts)
    assert list(map(leaves, classified(trial.out, ["Osric besieged the town."]))) == [[]]


def test_neighbours_decide_whether_a_word_is_a_trigger_and_of_what():
    names = "甲乙丙丁戊己庚辛"
    texts = [text for name in names for text in (f"{name}拜将军。", f"{name}拜于庙。", f"{name}字拜石。")]
    marked = [Marked(n, 1, 2, n % 3) for n in range(len(texts)) if n % 3 < 2]
    model = TriggerModel(texts, marked, "classical_chinese")
    office, rite, name = model.guess(["壬拜将军。", "壬拜于庙。", "壬字拜石。"], model.threshold)
    assert [(guess.start, guess.end, marked[guess.chances[0][1]].label) for guess in office + rite] == [
        (1, 2, 0),
        (1, 2, 1),
    ]
    assert name == []


def test_the_threshold_comes_from_the_examples():
    random = np.random.default_rng(0)
    centres = unit(random.normal(size=(24, 64)))

    def near(classes, spread):
        return unit(centres[classes] + spread * random.normal(size=(len(classes), 64)))

    known, strange = np.arange(400) % 20, 20 + np.arange(200) % 4
    for spread in (0.05, 0.15):
        model = ClassModel(near(known, spread), known, np.ones(400))
        ranking = model.rank(near(known, spread))
        assert np.mean((ranking.classes[:, 0] == known) & (ranking.confidence >= model.threshold)) > 0.95
        assert np.mean(model.rank(near(strange, spread)).confidence < model.threshold) > 0.8
    # What the run left unplaced is refused, even where it lies beside a class.
    centres[20] = unit(centres[0] + 0.4 * centres[20])
    beside = np.full(100, 20)
    labels = np.concatenate([known, np.full(100, NO_CLASS)])
    model = ClassModel(near(np.concatenate([known, beside]), 0.05), labels, np.ones(500))
    assert np.mean(model.rank(near(beside, 0.05)).confidence < model.threshold) > 0.9


def test_samples_and_splits():
    groups = np.repeat([0, 1, 2], [2, 100, 40])
    rows, weights = capped_sample(groups, 42)
    assert np.bincount(groups[rows]).tolist() == [2, 20, 20]
    assert np.bincount(groups[rows], weights).tolist() == [2, 100, 40]
    assert len(capped_sample(groups, 1000)[0]) == 142
    scores, wanted = np.array([0.9, 0.1, 0.7, 0.5, 0.3]), np.array([True, False, True, False, True])
    assert best_split(scores, wanted, np.ones(5)) == pytest.approx(0.2)
    assert best_split(scores, wanted, np.array([1, 1, 1, 9, 1])) == pytest.approx(0.6)


def test_labels_name_nodes_by_path_ending_or_id():
    editor = Editor(Taxonomy.named("Apps"))
    cars, data = (editor.add(ROOT, name, "", "user", None) for name in ("Cars", "Data"))
    road, _, leak = (
        editor.add(*place, "", "user", None) for place in ((cars, "Safety"), (data, "Safety"), (data, "Data leak"))
    )
    labels = [["cars", "safety"], ["Apps", "Cars"], ["data_leak"], [leak], ["Safety"], ["Cars", "Data leak"], []]
    assert list(map(LabelMatcher(editor.tree).node, labels)) == [road, cars, leak, leak, None, None, None]


def test_a_tree_without_nodes_is_refused(tmp_path):
    with Trial(tmp_path) as trial:
        trial.run(texts=["A quiet year."], domains=[])
    with pytest.raises(UserError, match="no node below its root"):
        classified(trial.out, ["Hello"])
