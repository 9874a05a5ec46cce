"""TopicExpan keeps each document where its label says, and notices when the labels change."""

import json

import pytest

import taxoloom
from taxoloom.errors import UserError
from tests.simulated.trial import Trial
from tests.test_topicexpan import HIDDEN, SEED, TOPICS, answer_with, config_for, finished, rows_of

LABELLED = [row for row in rows_of() if row["known"]]


def tops_of(run, rows, label):
    top = {node.id: branch.name for branch in taxoloom.show(run).children for node in branch.walk()}
    placed = map(json.loads, (run / "assignments.jsonl").read_text(encoding="utf-8").splitlines())
    wanted = {row["id"] for row in rows if row["known"] == label}
    return {top.get(row["node_id"]) for row in placed if row["doc_id"] in wanted}


def test_equal_texts_keep_their_own_labels(tmp_path):
    same = [{"id": label, "text": "it arrived broken", "known": label} for label in ("Pizza", "Piano", "Soup")]
    _, leaves = finished(tmp_path, LABELLED + same)
    assert [leaves[row["id"]] for row in same] == ["Pizza", "Piano", "Soup"]


def test_too_few_labels_leave_no_folder_in_the_way(tmp_path):
    with pytest.raises(UserError, match="Label more of them"):
        taxoloom.run(config_for(tmp_path, LABELLED[:20]), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_other_labels_need_a_fork_from_the_start(tmp_path):
    finished(tmp_path, [{**row, "better": "Piano"} for row in LABELLED])
    with pytest.raises(UserError, match=r"corpus\.labels shapes .* --from inducer"):
        taxoloom.resume(
            tmp_path / "run", from_stage="finisher", out=tmp_path / "fork", overrides={"corpus.labels": "better"}
        )


def test_a_small_leaf_takes_no_document_labelled_with_another_parent(tmp_path):
    def label(topic, number):
        if topic in HIDDEN:
            return ""
        return topic[1] if number in (0, 3, 4, 7) else "Music" if topic[1] == "Pizza" else ""

    finished(tmp_path, rows := rows_of(label=label))
    assert tops_of(tmp_path / "run", rows, "Music") == {"Music"}


def test_the_judger_takes_no_document_out_of_its_labelled_parent(tmp_path, monkeypatch):
    answer_with(
        monkeypatch,
        cluster_namer=lambda item: {"name": "Pizza" if "pasta" in item["terms"][0] else "Violins", "definition": "x"},
        judger=lambda item: {"keep": "a" if item["a"]["name"] == item["b"]["name"] else "both"},
    )
    rows = rows_of(label=lambda topic, _: "Music" if topic in HIDDEN else topic[1])
    with Trial(tmp_path) as server:
        finished(tmp_path, rows, models={"main": server.model()})
        with pytest.raises(UserError, match="duplicate_similarity shapes the inducer"):
            taxoloom.resume(
                tmp_path / "run", from_stage="expander", out=tmp_path / "fork", overrides={"duplicate_similarity": 0.3}
            )
    assert tops_of(tmp_path / "run", rows, "Music") == {"Music"}


def test_an_other_leaf_does_not_swallow_a_topic_with_its_parents_word(tmp_path):
    dogs = rows_of({("Food", "dog"): ["dry dog food", "canned dog food"]}, label=lambda *_: "Food")
    _, leaves = finished(tmp_path, rows_of() + dogs, tree={**SEED, "Food": [*SEED["Food"], "Food (other)"]})
    assert all("dog" in leaves[row["id"]] for row in dogs)


def test_the_seeds_single_top_node_is_a_label(tmp_path):
    food = {topic: things for topic, things in TOPICS.items() if topic[0] == "Food"}
    rows = rows_of(food, label=lambda topic, _: "Food" if topic in HIDDEN else " > ".join(topic))
    new, leaves = finished(tmp_path, rows, tree={"Food": SEED["Food"]})
    assert leaves["Soup 0"] == "Soup" and leaves["pasta 0"] in {topic["name"] for _, topic in new}
