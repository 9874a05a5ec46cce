"""Whole runs of TopicExpan, on made-up requests whose topics are known."""

import json
import shutil
from collections import Counter
from itertools import product

import pytest

import taxoloom
from taxoloom.errors import UserError
from taxoloom.runs.progress import Progress
from tests.finished import check_run, walk
from tests.simulated.answers import ANSWERERS
from tests.simulated.trial import Trial

TOPICS = {
    ("Food", "Pizza"): ["pizza with cheese", "pepperoni pizza"],
    ("Food", "Soup"): ["soup with onions", "tomato soup"],
    ("Food", "Salad"): ["salad with olives", "chicken salad"],
    ("Food", "pasta"): ["pasta with garlic", "baked pasta"],
    ("Music", "Guitar"): ["guitar with strings", "electric guitar"],
    ("Music", "Piano"): ["piano with pedals", "grand piano"],
    ("Music", "Drums"): ["drums with cymbals", "snare drums"],
    ("Music", "violin"): ["violin with a bow", "concert violin"],
}
HIDDEN = {("Food", "pasta"), ("Music", "violin")}
SEED = {"Food": ["Pizza", "Soup", "Salad"], "Music": ["Guitar", "Piano", "Drums"]}
FRAMES = ["I like the {}", "my {} is here", "we had some {}", "that {} again", "is it a {}", "no {} for me", "our {}"]
QUICK = {"steps": 12, "batch_size": 32, "min_documents": 4}


def rows_of(topics=TOPICS, frames=FRAMES, label=lambda topic, _: "" if topic in HIDDEN else " > ".join(topic)):
    return [
        {"id": f"{topic[1]} {number}", "text": frame.format(thing), "known": label(topic, number), "tags": thing}
        for topic, things in topics.items()
        for number, (frame, thing) in enumerate(product(frames, things))
    ]


def config_for(folder, rows, tree=SEED, labels="known", **settings):
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "seed.json").write_text(json.dumps(tree))
    corpus = {"path": str(folder / "rows.jsonl"), "labels": labels}
    return {"corpus": corpus, "seed": str(folder / "seed.json"), "method": "topicexpan", "topicexpan": QUICK} | settings


def finished(folder, rows, name="run", **settings):
    return checked(taxoloom.run(config_for(folder, rows, **settings), folder / name).path, rows)


def checked(path, rows):
    """The new topics by parent, and the leaf of each document."""
    root, placed = check_run(path, {row["id"]: row["text"] for row in rows}, whole_documents=True)
    names = {node["id"]: node["name"] for node, _ in walk(root)}
    new = [(node["name"], child) for node, _ in walk(root) for child in node["children"] if child["origin"] != "seed"]
    return sorted(new, key=lambda pair: pair[0]), {row["doc_id"]: names.get(row["node_id"]) for row in placed}


def assert_found(new, leaves):
    assert [parent for parent, _ in new] == ["Food", "Music"]
    for (_, topic), word in zip(new, ("pasta", "violin"), strict=True):
        assert word in topic["name"]
        assert Counter(id_.split()[0] for id_, leaf in leaves.items() if leaf == topic["name"]) == {word: 14}


def answer_with(monkeypatch, **answers):
    for task, answer in answers.items():
        monkeypatch.setitem(
            ANSWERERS, task, lambda _, asked, f=answer: [{"id": i["id"], **f(i)} for i in asked["items"]]
        )


def noted(path, agent):
    return json.loads(taxoloom.trace(path, agent=agent)[-1].reply)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    return taxoloom.run(config_for(folder, rows_of()), folder / "run").path


def test_hidden_leaves_come_back_under_their_parents_with_terms_from_the_corpus(plain):
    new, leaves = checked(plain, rows := rows_of())
    assert_found(new, leaves)
    assert all(leaves[row["id"]] == row["known"].split(" > ")[1] for row in rows if row["known"])
    for _, topic in new:
        assert topic["terms"][0] == topic["name"]
        assert all(any(term in row["text"] for row in rows) for term in topic["terms"])
    assert noted(plain, "trainer")["steps"] == 12
    assert [file.name[:6] for file in plain.glob("topicexpan/*.safetensors")] == ["model-"]


def test_a_run_stopped_in_training_goes_on_from_its_save_to_the_same_bytes(plain, tmp_path, monkeypatch):
    class Watcher(Progress):
        def __init__(self, stop):
            self.stop, self.advances = stop, None

        def expect(self, items):
            self.advances = [] if items == QUICK["steps"] else self.advances

        def advance(self, items):
            if self.advances is not None:
                self.advances.append(items)
                if sum(self.advances) == self.stop:
                    raise KeyboardInterrupt

    monkeypatch.setattr("taxoloom.vectors.topicexpan.training._SAVE_EVERY", 7)
    with pytest.raises(KeyboardInterrupt):
        taxoloom.run(config_for(tmp_path, rows_of()[::-1]), tmp_path / "run", progress=Watcher(stop=9))
    taxoloom.resume(tmp_path / "run", progress=(second := Watcher(stop=None)))
    assert second.advances[:6] == [7, 1, 1, 1, 1, 1]
    (weights,) = plain.glob("topicexpan/model-*")
    for name in ("taxonomy.json", "assignments.jsonl", weights.relative_to(plain)):
        assert (tmp_path / "run" / name).read_bytes() == (plain / name).read_bytes()


def test_unlabelled_documents_of_known_leaves_join_them_and_make_no_topic(tmp_path):
    rows = rows_of(
        label=lambda topic, number: topic[1] if topic not in HIDDEN and number in (0, 3, 4, 7, 8, 11) else ""
    )
    new, leaves = finished(tmp_path, rows)
    assert_found(new, leaves)
    assert set(noted(tmp_path / "run", "discoverer")["repeats"]) == {*SEED["Food"], *SEED["Music"]}
    assert sum(leaf == id_.split()[0] for id_, leaf in leaves.items()) >= 80


def test_what_is_like_nothing_in_the_seed_goes_to_the_top_level(tmp_path):
    new, _ = finished(tmp_path, rows_of() + rows_of({("", "tax"): ["income tax", "tax return"]}, label=lambda *_: ""))
    assert [(parent, topic["count"]) for parent, topic in new] == [("Food", 14), ("Music", 14), ("Taxonomy", 14)]


def test_a_parents_label_keeps_a_document_under_that_parent(tmp_path):
    new, _ = finished(tmp_path, rows_of(label=lambda topic, _: "Music" if topic in HIDDEN else topic[1]))
    assert {parent for parent, _ in new} == {"Music"} and sum(topic["count"] for _, topic in new) == 28
    assert any("pasta" in topic["name"] for _, topic in new)


def test_leaves_without_documents_take_the_clusters_that_bear_their_names(tmp_path):
    new, leaves = finished(tmp_path, rows_of(label=lambda topic, _: topic[0]))
    assert {id_.split()[0] for id_, leaf in leaves.items() if leaf in {topic["name"] for _, topic in new}} == {
        "pasta",
        "violin",
    }
    assert leaves["Soup 0"] == "Soup" and leaves["Piano 0"] == "Piano"


def test_with_no_labels_the_seeds_names_assign_the_documents(tmp_path):
    assert_found(*finished(tmp_path, rows_of(), labels=None))


def test_an_earlier_runs_assignments_stand_for_labels(plain, tmp_path):
    rows = rows_of({**TOPICS, ("Food", "stew"): ["stew with beans", "beef stew"]})
    new, leaves = finished(tmp_path, rows, labels=None, seed=shutil.copytree(plain, tmp_path / "earlier"))
    assert [(parent, "stew" in topic["name"], topic["count"]) for parent, topic in new] == [("Food", True, 14)]
    assert "pasta" in leaves["pasta 0"] and noted(tmp_path / "run", "assigner")["without_label"] == 14


def test_phrases_from_a_column_and_the_papers_clustering(tmp_path):
    rows = [{**row, "tags": [row["tags"], "never said"]} for row in rows_of()]
    new, leaves = finished(tmp_path, rows, topicexpan={**QUICK, "phrases": "Tags", "clusters": 1})
    assert_found(new, leaves)
    assert set(new[0][1]["terms"][1:]) <= set(TOPICS["Food", "pasta"])


def test_chinese(tmp_path):
    topics = {
        ("食物", "面条"): ["牛肉面条", "鸡蛋面条"],
        ("食物", "米饭"): ["白米饭", "炒米饭"],
        ("食物", "饺子"): ["猪肉饺子", "白菜饺子"],
        ("乐器", "钢琴"): ["三角钢琴", "电子钢琴"],
        ("乐器", "吉他"): ["木吉他", "古典吉他"],
    }
    frames = ["我喜欢{}", "这是我的{}", "他也有{}", "{}在这里", "你的{}呢", "又是{}"]
    rows = rows_of(topics, frames, lambda topic, _: "食物" if topic[1] == "饺子" else topic[1])
    new, _ = finished(tmp_path, rows, tree={"食物": ["面条", "米饭"], "乐器": ["钢琴", "吉他"]})
    assert {parent for parent, _ in new} == {"食物"} and any("饺子" in topic["name"] for _, topic in new)


def test_a_model_defines_the_topics_and_the_judger_drops_a_repeat(tmp_path, monkeypatch):
    def name(item):
        assert item["samples"]
        return {"name": "Noodles" if "pasta" in item["terms"][0] else "Guitars", "definition": "By the model."}

    def keep(item):
        names = [item[side]["name"] for side in "ab"]
        return {"keep": "ab"[names.index("Guitar")] if set(names) == {"Guitar", "Guitars"} else "both"}

    answer_with(monkeypatch, cluster_namer=name, judger=keep)
    with Trial(tmp_path) as server:
        settings = {"models": {"main": server.model()}, "duplicate_similarity": 0.3}
        expected = taxoloom.estimate(config_for(tmp_path, rows_of(), **settings))
        new, leaves = finished(tmp_path, rows_of(), **settings)
    assert [(parent, topic["name"], topic["definition"]) for parent, topic in new] == [
        ("Food", "Noodles", "By the model.")
    ]
    assert leaves["violin 0"] == "Guitar"
    assert {line.agent: line.calls for line in expected.lines} == {"cluster_namer": 1, "judger": 1}


def test_a_corpus_that_the_leaves_cover_trains_nothing(tmp_path):
    new, leaves = finished(tmp_path, [row for row in rows_of() if row["known"]])
    assert not new and leaves["Soup 3"] == "Soup" and not list(tmp_path.glob("run/topicexpan/model-*"))


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (rows_of()[:20], {}, "Too few documents to train on: going by the column 'known', 20 of 20"),
        (rows_of(label=lambda topic, _: topic[1]), {}, "The label 'pasta', of the document 'pasta .*not in the seed"),
        (rows_of(), {"phrases": "tag"}, "names the column 'tag', which no document has.*'tags'"),
        ([{**row, "tags": "absent"} for row in rows_of()], {"phrases": "tags"}, "0 have both a label and a phrase"),
        (rows_of(), {"device": "cuda:99"}, "torch cannot use cuda:99"),
    ],
)
def test_bad_input_says_what_is_wrong(tmp_path, rows, settings, message):
    with pytest.raises(UserError, match=message):
        finished(tmp_path, rows, topicexpan=settings)
