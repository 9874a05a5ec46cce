"""The file that `classify` writes: stops, changes, refusals, and asking a model."""

import json
import shutil
import subprocess
import sys

import pytest

import taxoloom
from taxoloom import RunPaused, UserError
from tests.simulated.small import small_corpus
from tests.simulated.trial import Trial, command

TEXTS = [text.replace("folk", "men") for text in small_corpus()]
# Stops dead in the third batch, as `kill -9` would, after half a line.
KILLED = """
import os, sys, taxoloom, taxoloom.api.classify as module
module._BATCH_DOCUMENTS, run, corpus, out = 10, *sys.argv[1:]
class Killer(taxoloom.Progress):
    done = 0
    def advance(self, items):
        self.done += items
        if self.done == 30:
            open(out + ".work/rows.partial", "ab", buffering=0).write(b'{"doc_id": "20", "no')
            os._exit(9)
taxoloom.classify(run, corpus, out, progress=Killer())
"""


class Watcher(taxoloom.Progress):
    def __init__(self, stop_at=None):
        self.done, self.stop_at = 0, stop_at

    def advance(self, items):
        self.done += items
        if self.done == self.stop_at:
            raise KeyboardInterrupt


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    with Trial(tmp_path_factory.mktemp("trial")) as trial:
        trial.run(cache=False)
        yield trial


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.setattr("taxoloom.api.classify._BATCH_DOCUMENTS", 10)
    return tmp_path / "rows.jsonl"


@pytest.fixture
def corpus(tmp_path):
    (file := tmp_path / "new.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    return file


def rows_of(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def stopped(run, texts, out):
    with pytest.raises(KeyboardInterrupt):
        taxoloom.classify(run, texts, out, progress=Watcher(stop_at=30))


def test_the_command_writes_only_its_file_and_calls_nobody(trial, corpus, out, capsys):
    calls = len(trial.log)
    assert command("classify", trial.out, corpus, "--out", out) == 0
    assert f"{len(TEXTS)} of {len(TEXTS)} documents got {len(rows_of(out))} labels" in capsys.readouterr().out
    assert rows_of(out) == taxoloom.classify(trial.out, corpus)
    assert sorted(out.parent.iterdir()) == [corpus, out]
    assert len(trial.log) == calls


def test_a_killed_command_goes_on_to_the_same_bytes(trial, corpus, out):
    assert subprocess.run([sys.executable, "-c", KILLED, trial.out, corpus, out], check=False).returncode == 9
    assert not out.exists()
    taxoloom.classify(trial.out, corpus, out, progress=(watcher := Watcher()))
    assert watcher.done == len(TEXTS) - 20
    assert out.read_bytes() == taxoloom.classify(trial.out, corpus, out.with_name("whole.jsonl")).path.read_bytes()


@pytest.mark.parametrize("changed", [["Other.", *TEXTS[1:]], TEXTS[:15], TEXTS[::-1]])
def test_a_changed_corpus_is_noticed_and_nothing_is_lost(trial, out, changed):
    stopped(trial.out, TEXTS, out)
    with pytest.raises(UserError, match="The corpus has changed"):
        taxoloom.classify(trial.out, changed, out)
    taxoloom.classify(trial.out, TEXTS, out, progress=(watcher := Watcher()))
    assert watcher.done == len(TEXTS) - 20


def test_a_changed_taxonomy_or_threshold_is_noticed(trial, out, tmp_path):
    run = shutil.copytree(trial.out, tmp_path / "run")
    stopped(run, TEXTS, out)
    with pytest.raises(UserError, match="or an option has changed"):
        taxoloom.classify(run, TEXTS, out, threshold=0.9)
    taxoloom.edit(run, [{"op": "rename", "node": "Siege", "name": "Leaguer"}])
    with pytest.raises(UserError, match="The taxonomy"):
        taxoloom.classify(run, TEXTS, out)


def test_no_other_file_is_overwritten(trial, corpus, out):
    taxoloom.classify(trial.out, TEXTS, out)
    assert taxoloom.classify(trial.out, TEXTS, out).documents == len(TEXTS)
    for file, texts in ((out, TEXTS[:-1]), (corpus, TEXTS), (trial.out / "assignments.jsonl", TEXTS)):
        before = file.read_bytes(), sorted(file.parent.iterdir())
        with pytest.raises(UserError, match=r"never overwritten|left as it is"):
            taxoloom.classify(trial.out, texts, file)
        assert (file.read_bytes(), sorted(file.parent.iterdir())) == before
    other = shutil.copytree(trial.out, out.with_name("next.jsonl.work"))
    with pytest.raises(UserError, match="never overwritten"):
        taxoloom.classify(trial.out, TEXTS, out.with_name("next.jsonl"))
    assert taxoloom.status(other).state == "done"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("RUN CORPUS --out rows.pdf", "ends in .xlsx, .csv or .jsonl"),
        ("RUN . --out rows.jsonl", "part of the corpus"),
        ("nowhere CORPUS --out rows.jsonl", "neither a run's folder nor a taxonomy file"),
        ("RUN CORPUS --out rows.jsonl --threshold 40", "between 0 and 1"),
        ("RUN CORPUS --out rows.jsonl --text body", "body"),
        ("RUN CORPUS --out rows.jsonl --set extract=none", "can only set"),
        ("RUN CORPUS --out rows.jsonl --examples CORPUS", "this run finds events"),
        ("TREE CORPUS --out rows.jsonl --examples CORPUS", "--labels"),
        ("TREE CORPUS --out rows.jsonl --ask", "needs a model"),
    ],
)
def test_bad_input_leaves_nothing_behind(trial, corpus, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(corpus.parent)
    known = {"RUN": trial.out, "CORPUS": corpus, "TREE": trial.out / "taxonomy.json"}
    assert command("classify", *(known.get(word, word) for word in arguments.split())) == 2
    assert message in capsys.readouterr().err
    assert list(corpus.parent.iterdir()) == [corpus]


def test_the_arbiter_settles_doubts_within_a_budget(trial, out):
    # At this threshold every event is a near miss.
    assert not any(row["node_id"] for row in taxoloom.classify(trial.out, TEXTS, threshold=1))
    spent, options = taxoloom.status(trial.out), {"threshold": 1, "ask": True}
    with pytest.raises(RunPaused, match="budget"):
        taxoloom.classify(trial.out, TEXTS, out, overrides={"budget.tokens": 10}, **options)
    done = taxoloom.classify(trial.out, TEXTS, out, **options)
    rows, calls = rows_of(out), len(trial.log)
    assert [(row["path"][-1], row["decided_by"]) for row in rows] == [
        (trial.world.leaves[raw], "arbiter") for text in TEXTS for _, _, raw in trial.world.events(text)
    ]
    assert len(taxoloom.trace(f"{out}.work", agent="arbiter")) >= len(TEXTS) / 10
    out.unlink()
    assert taxoloom.classify(trial.out, TEXTS, out, **options) == done
    assert (rows_of(out), len(trial.log), taxoloom.status(trial.out)) == (rows, calls, spent)


def test_only_doubts_are_asked_and_they_can_go_out_as_a_batch_file(trial, out):
    tree, texts = trial.out / "taxonomy.json", ["A siege", "The fire scorched our barns", "Pasta with basil and cheese"]
    asked = {"ask": True, "threshold": 0.5, "overrides": {"models.main": trial.model(batch="files")}}
    with pytest.raises(RunPaused, match="--answers FILE"):
        taxoloom.classify(tree, texts, out, **asked)
    (requests,) = out.parent.glob("*.work/batch/*")
    lines = requests.read_text(encoding="utf-8").splitlines()
    assert [text for text in texts if text in "".join(lines)] == texts[1:2]
    (answers := out.with_name("answers.jsonl")).write_text("\n".join(map(json.dumps, trial.answer_batch(lines))))
    taxoloom.classify(tree, texts, out, answers=answers, **asked)
    assert [(row["path"][-1:], row.get("decided_by")) for row in rows_of(out)] == [
        (["Siege"], None),
        (["Fire"], "arbiter"),
        ([], None),
    ]


def test_a_paused_question_has_a_status_and_can_be_given_up(trial, out, capsys):
    tree, texts, work = trial.out / "taxonomy.json", ["The fire scorched our barns"], out.with_suffix(".jsonl.work")
    with pytest.raises(RunPaused):
        taxoloom.classify(tree, texts, out, ask=True, threshold=0.5, overrides={"models.m": trial.model(batch="files")})
    assert [(stage.name, stage.state) for stage in taxoloom.status(work).stages] == [("classify", "paused")]
    assert command("status", work) == 0
    assert capsys.readouterr().out.endswith("To go on, repeat the classify command.\n")
    for _ in range(2):
        assert taxoloom.classify(tree, texts, out).documents == 1
    assert taxoloom.status(work).state == "done"


def test_text_goes_to_the_embedding_server_only_when_asked(tmp_path):
    with Trial(tmp_path) as trial:
        sentences = [f"The men {word} near town {n}." for word in ("besieged", "taxed", "flooded") for n in range(20)]
        trial.run(texts=sentences, extract="none", expander=False, enricher=False)
        for overrides in ({}, {"embeddings.model": "vectors"}):
            calls = len(trial.log)
            (row,) = taxoloom.classify(trial.out, ["The men taxed near town 77."], overrides=overrides)
            assert (row["path"][0], len(trial.log) > calls) == ("Government", bool(overrides))
