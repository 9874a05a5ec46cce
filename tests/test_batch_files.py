"""Requests that go out as files, and answers that come back as files."""

import json
import random

import pytest

import taxoloom
from taxoloom import RunPaused, UserError
from tests.simulated import outline, small_corpus
from tests.simulated.trial import Trial, command, undisturbed

FILES = {"batch": "files"}


def start(trial, model=FILES, **settings):
    with pytest.raises(RunPaused, match="resume with --answers FILE"):
        trial.run(model=model, **settings)


def waiting(trial):
    return [line for file in sorted(trial.out.glob("batch/*")) for line in file.read_text("utf-8").splitlines()]


def answered(trial, reshape=list):
    rows = reshape(trial.answer_batch(waiting(trial)))
    (file := trial.folder / "answers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def finish(trial, reshape=list):
    """The number of files that it took."""
    for rounds in range(1, 200):
        if (status := command("resume", trial.out, "--answers", answered(trial, reshape))) == 0:
            return rounds
        assert status == 3 and waiting(trial)
    raise AssertionError("the run does not end")


def test_each_file_holds_all_that_is_ready_and_answers_come_in_any_order(tmp_path):
    tasks = []

    def backwards(rows):
        tasks.append([each.task for each in trial.log[-len(rows) :]])
        return rows[::-1]

    with Trial(tmp_path) as trial:
        start(trial)
        assert not trial.chats() and not trial.chats("probe")
        assert finish(trial, backwards) <= 15
    assert ["generator"] * 3 in tasks, "the three domains go out together"
    assert not any(each.headers for each in trial.chats())
    assert trial.results() == undisturbed()
    assert not waiting(trial)
    assert taxoloom.status(trial.out).tokens == trial.tokens


def test_partial_repeated_and_foreign_answers_pay_for_nothing_twice(tmp_path, capsys):
    with Trial(tmp_path) as trial:
        start(trial, {**FILES, "context": 2048})
        asked = waiting(trial)
        file = answered(trial, lambda rows: [rows[0], rows[0], {**rows[1], "custom_id": "other"}, rows[1]])
        file.write_text(file.read_text()[:-50])
        assert command("resume", trial.out, "--answers", file) == 3
        assert "1 taken, 2 not awaited" in " ".join(capsys.readouterr().err.split())
        assert waiting(trial) == asked[1:]
        finish(trial)
    assert trial.results() == undisturbed()


def test_errors_and_bad_replies_in_answers_change_nothing(tmp_path):
    chance = random.Random(0)
    expired = {"response": None, "error": {"code": "batch_expired", "message": "The window ended."}}
    with Trial(tmp_path, share=0.3) as trial:
        start(trial, {**FILES, "context": 2048})
        finish(trial, lambda rows: [row | expired if chance.random() < 0.1 else row for row in rows])
    assert len({each.fault for each in trial.chats()}) > 4
    assert trial.results() == undisturbed()


@pytest.mark.parametrize("error_of", [lambda body: body, lambda body: body["error"]["message"]], ids=["nested", "text"])
def test_vllm_s_form_is_read_and_a_refused_item_is_split_off(tmp_path, error_of):
    def as_vllm(rows):
        for row in rows:
            if row["response"]["status_code"] != 200:
                row["error"], row["response"]["body"] = error_of(row["response"]["body"]), None
        return rows

    with Trial(tmp_path, moderated="beheaded") as trial:
        start(trial, texts=[*small_corpus(), "The earl was beheaded."])
        finish(trial, as_vllm)
    (lost,) = [row for row in trial.rows() if not row["node_id"]]
    assert "the server refused it (HTTP 400)" in lost["reason"]
    assert outline(trial.out) == trial.world.tree


def test_a_refused_parameter_is_dropped_from_the_next_file(tmp_path):
    with Trial(tmp_path, refused_parameters=("temperature", "max_tokens")) as trial:
        start(trial)
        finish(trial)
    assert [each.status for each in trial.chats("extractor")] == [400] * 4 + [200] * 2
    assert {each.status for each in trial.chats() if each.task != "extractor"} == {200}
    assert trial.results() == undisturbed()


def test_answers_that_need_the_user_say_why(tmp_path, capsys):
    with Trial(tmp_path) as trial:
        start(trial)
        missing = {"response": {"status_code": 404, "body": None}, "error": "The model does not exist."}
        assert command("resume", trial.out, "--answers", answered(trial, lambda rows: [r | missing for r in rows])) == 3
    assert "does not serve simulated" in " ".join(capsys.readouterr().err.split())


def test_a_wrong_file_is_refused_whole(tmp_path):
    with Trial(tmp_path) as trial:
        start(trial)
        asked = waiting(trial)
        file = answered(trial, lambda rows: [*rows, json.loads(asked[0])])
        with pytest.raises(UserError, match="line 3: this is not a batch answer"):
            trial.resume(answers=file)
        with pytest.raises(RunPaused):
            trial.resume()
    assert waiting(trial) == asked


def test_a_budget_holds_for_requests_that_are_still_out(tmp_path):
    with Trial(tmp_path, share=0.3, kinds=("blank",)) as trial:
        start(trial, {**FILES, "context": 2048}, budget={"tokens": 16_000})
        while waiting(trial) and "--answers" in taxoloom.status(trial.out).waiting_for:
            assert command("resume", trial.out, "--answers", answered(trial)) == 3
        status = taxoloom.status(trial.out)
        assert "budget" in status.waiting_for and status.held_tokens == 0 and not waiting(trial)
        assert 10_000 < trial.tokens <= 16_000
        assert command("resume", trial.out, "--set", "budget.tokens=100000") == 3
        finish(trial)
    assert trial.results() == undisturbed()


def test_a_run_can_turn_to_direct_requests_and_keep_its_answers(tmp_path):
    with Trial(tmp_path) as trial:
        start(trial)
        trial.resume({"models.main.batch": False}, answers=answered(trial))
    assert [entry.source for entry in taxoloom.trace(trial.out, agent="extractor")] == ["batch"] * 2
    assert len(trial.chats("extractor")) == 2
    assert trial.results() == undisturbed()


def test_one_role_can_go_by_files_with_a_file_for_each_model(tmp_path):
    with Trial(tmp_path) as trial:
        models = {"main": trial.model(), "a": trial.model("a", **FILES), "../b": trial.model("b", **FILES)}
        start(trial, models=models, agents={"extractor": ["a", "../b"]})
        assert sorted(file.name for file in trial.out.glob("batch/*")) == [
            "requests-1-a.jsonl",
            "requests-2-___b.jsonl",
        ]
        assert finish(trial) == 1
    assert trial.results() == undisturbed()
