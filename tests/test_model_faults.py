"""Servers and models that misbehave."""

import json
from collections import Counter

import pytest

import taxoloom
from taxoloom import RunError
from tests.simulated import ANSWERERS, PASSING, outline, small_corpus
from tests.simulated.faults import error
from tests.simulated.trial import Trial, undisturbed, wide_world

MANY = [f"{text} Day {day}." for day in range(12) for text in small_corpus()]


@pytest.mark.parametrize("kind", PASSING)
def test_each_passing_fault_in_every_role_changes_nothing(tmp_path, kind):
    hit = set()

    def once_per_role(exchange):
        if exchange.task not in hit and (kind != "timeout" or exchange.task == "merger"):
            hit.add(exchange.task)
            return kind
        return None

    with Trial(tmp_path, script=once_per_role) as trial:
        trial.run(model={"timeout": 0.5} if kind == "timeout" else {})
    assert any(each.fault == kind for each in trial.chats("merger"))
    assert trial.results() == undisturbed()


@pytest.mark.parametrize("kind", ["fenced", "prefixed", "thinking", "repeated_id", "invented_id"])
def test_a_readable_reply_is_not_asked_for_again(tmp_path, kind):
    with Trial(tmp_path, share=1, kinds=(kind,)) as trial:
        assert trial.run().usage.failed_calls == 0
    assert {entry.outcome for entry in taxoloom.trace(trial.out)} == {"ok"}
    assert trial.results() == undisturbed()


def test_a_fifth_of_calls_hit_by_mixed_faults_gives_the_same_bytes(tmp_path):
    with Trial(tmp_path, wide_world(378)) as trial:
        model = {"context": 2048, "timeout": 0.5}
        trial.run("clean", model=model, cache=False)
        clean = trial.results()
        trial.faults.share = 0.2
        trial.run(model=model, embeddings=trial.model("vectors", timeout=1))
    assert len({each.fault for each in trial.chats()}) > 10
    assert trial.results() == clean
    assert outline(trial.out) == trial.world.tree


def test_only_the_items_left_out_are_asked_for_again(tmp_path):
    def careless(world, asked):
        answers = ANSWERERS["classifier"](world, asked)
        return [*answers[3:], {"id": 500, "domain": "War"}] if len(answers) > 20 else answers

    with Trial(tmp_path) as trial:
        trial.answerers["classifier"] = careless
        trial.run(enricher=False)
    first, second = trial.chats("classifier")
    assert second.items == first.items[:3]
    assert all(row["node_id"] for row in trial.rows())


def test_blank_and_surplus_names_shift_nothing(tmp_path):
    def careless(world, asked):
        first, *rest = groups = ANSWERERS["generator"](world, asked)
        surplus = [{"name": "Extra", "members": []}, {"name": "More", "members": [900]}]
        return [*surplus, {**first, "name": " "}, *rest] if rest else groups

    with Trial(tmp_path) as trial:
        trial.answerers["generator"] = careless
        trial.run()
    assert trial.results() == undisturbed()
    assert any("groups_so_far" in each.asked for each in trial.chats("generator"))


def test_what_a_cut_off_reply_finished_is_kept(tmp_path):
    with Trial(tmp_path) as trial:
        trial.faults.script = lambda each: len(trial.chats()) == 1 and "cut_off"
        trial.run()
    asked = Counter(item["text"] for each in trial.chats("extractor") for item in each.items)
    assert 0 < list(asked.values()).count(2) < len(trial.chats()[0].items) / 2
    assert trial.results() == undisturbed()


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (None, "the server refused it (HTTP 400)"),
        ("refusal", "the model refused"),
        ("server_error", "HTTP 500"),
        ("blank", "the reply was blank"),
    ],
)
def test_a_failing_batch_is_split_down_to_the_one_bad_item(tmp_path, fault, reason):
    with Trial(tmp_path, moderated=None if fault else "beheaded") as trial:
        trial.faults.script = lambda each: "beheaded" in str(each.items) and fault
        trial.run(texts=[*small_corpus(), "The earl was beheaded, and his men fled."], model={"retries": 1})
    (lost,) = [row for row in trial.rows() if not row["node_id"]]
    assert "beheaded" in lost["quote"] and reason in lost["reason"]
    assert outline(trial.out) == trial.world.tree
    assert len(trial.chats("extractor")) < 25


def test_a_providers_error_body_is_traced_and_stays_out_of_the_files_that_are_passed_around(tmp_path):
    body = {"error": {"message": "Flagged by moderation for org-ACCOUNT42", "code": "content_filter"}}
    with Trial(tmp_path) as trial:
        trial.faults.script = lambda each: "beheaded" in str(each.items) and (400, body)
        trial.run(texts=[*small_corpus(), "The earl was beheaded, and his men fled."], cache=False)
    assert any("org-ACCOUNT42" in entry.problem for entry in taxoloom.trace(trial.out))
    table = taxoloom.export(trial.out, "assignments", tmp_path / "a.csv")
    for file in (trial.out / "report.html", trial.out / "assignments.jsonl", table):
        text = file.read_text(encoding="utf-8")
        assert "HTTP 400" in text and "org-ACCOUNT42" not in text


@pytest.mark.parametrize("truncates", [False, True])
def test_a_context_smaller_than_the_config_says_loses_nothing(tmp_path, truncates):
    with Trial(tmp_path, context=2048, truncates=truncates) as trial:
        trial.run(texts=MANY, model={"context": 32_000, "max_output_tokens": 8000 if truncates else 1000})
    assert "overflow" in {entry.outcome for entry in taxoloom.trace(trial.out, failed=True)}
    assert outline(trial.out) == trial.world.tree
    assert sum(bool(row["node_id"]) for row in trial.rows()) == sum(len(trial.world.events(text)) for text in MANY)


def test_when_every_merge_reply_is_invalid_the_run_stops_there(tmp_path):
    with Trial(tmp_path, script=lambda each: each.task == "merger" and "blank") as trial:
        with pytest.raises(RunError, match=r"The merger \(models.main\) stopped the inducer"):
            trial.run()
        assert taxoloom.status(trial.out).state == "failed"
        assert not (trial.out / "taxonomy.json").exists()
        trial.faults.script = None
        trial.resume()
    assert {each.attempt for each in trial.chats() if each.task != "merger"} == {1}
    assert trial.results() == undisturbed()


def test_an_odd_reply_to_the_last_call_repeats_no_finished_one(tmp_path):
    with Trial(tmp_path, script=lambda each: each.task == "verifier" and (200, "[]")) as trial:
        with pytest.raises(RunError, match="verifier"):
            trial.run(cache=False, model={"retries": 0})
        trial.faults.script, before = None, len(trial.log)
        trial.resume()
    assert [each.task for each in trial.log[before:]] == ["verifier"]
    assert trial.results() == undisturbed()


@pytest.mark.parametrize(
    "fault",
    [lambda text: "Let me think. " * 5000, "refusal", (400, error("Invalid schema."))],
    ids=["babbling to the token limit", "refusing", "a bad request"],
)
def test_a_model_that_never_answers_is_not_paid_for_long(tmp_path, fault):
    stops = pytest.raises(RunError, match="none of its first 24 replies was usable")
    with Trial(tmp_path, script=lambda each: each.task == "extractor" and fault) as trial, stops:
        trial.run(texts=MANY, model={"concurrency": 2})
    assert len(trial.chats()) <= 26


def test_a_server_that_dies_stops_the_run_before_each_request_has_tried_it(tmp_path):
    with Trial(tmp_path) as trial:
        trial.faults.script = lambda _: len(trial.chats()) > 1 and "server_error"
        with pytest.raises(RunError, match=r"HTTP 500.*Check that it is running"):
            trial.run(texts=MANY, model={"context": 2048, "concurrency": 2, "retries": 2})
        tried = {each.digest for each in trial.chats()}
        trial.faults.script = None
        trial.resume()
    assert len(tried) < 10 < 40 < len(trial.chats("extractor"))
    assert all(row["node_id"] for row in trial.rows())


def test_a_failure_to_save_stops_the_spending(tmp_path):
    class FullDisk(taxoloom.Progress):
        def called(self, call):
            if call.agent == "extractor":
                raise OSError("No space left on device")

    with Trial(tmp_path) as trial, pytest.raises(OSError, match="No space"):
        config = trial.config(texts=MANY, model={"context": 2048, "concurrency": 2})
        taxoloom.run(config, trial.out, progress=FullDisk())
    assert len(trial.chats()) <= 3


def test_a_429_on_every_third_call_is_waited_out(tmp_path):
    with Trial(tmp_path, retry_after=0.05) as trial:
        trial.faults.script = lambda _: len(trial.log) % 3 == 0 and "throttled"
        trial.run()
    assert trial.results() == undisturbed()
    for place, refused in enumerate(trial.log):
        if refused.status == 429:
            again = next(each for each in trial.log[place + 1 :] if each.digest == refused.digest)
            assert again.began - refused.began >= 0.05


def test_throttling_does_not_use_up_the_retries_for_errors(tmp_path):
    faults = ["throttled"] * 5 + ["server_error"] * 2
    with Trial(tmp_path, script=lambda each: each.task == "judger" and faults and faults.pop(0)) as trial:
        assert trial.run(model={"retries": 2}).usage.failed_calls == 0
    assert [entry.attempts for entry in taxoloom.trace(trial.out, agent="judger")] == [8]


def test_concurrency_falls_to_what_the_server_takes(tmp_path):
    with Trial(tmp_path, delay=0.02, capacity=3, retry_after=0.03) as trial:
        result = trial.run(texts=MANY, model={"context": 2048, "concurrency": 16})
    late = trial.chats("extractor")[-30:]
    assert result.usage.failed_calls == 0
    assert any(each.status == 429 for each in trial.chats()[:16])
    assert sum(each.status == 429 for each in late) < len(late) / 2


def test_concurrency_is_used_and_never_exceeded(tmp_path):
    with Trial(tmp_path, delay=lambda each: 0.1 * (each.task == "extractor")) as trial:
        trial.run(texts=MANY, model={"concurrency": 5})
    assert max(each.in_flight for each in trial.chats()) == 5


@pytest.mark.parametrize(
    ("setting", "limit", "weight"),
    [
        ("requests_per_minute", 8, lambda each: 1),
        ("tokens_per_minute", 6000, lambda each: each.input_tokens + each.output_tokens),
    ],
)
def test_limits_a_minute_are_kept(tmp_path, monkeypatch, setting, limit, weight):
    monkeypatch.setattr("taxoloom.llm.throttle._MINUTE", minute := 0.5)
    with Trial(tmp_path) as trial:
        trial.run(model={setting: limit, "concurrency": 1})
    # With one request at a time, the window from one reply to a later arrival lies within the client's own.
    chats = [each for each in trial.log if each.task]
    for place, before in enumerate(chats):
        assert sum(weight(each) for each in chats[place + 1 :] if each.began - before.ended < minute) <= limit
    assert sum(map(weight, chats)) > 2 * limit
    assert trial.results() == undisturbed()


def test_a_reply_without_usage_is_not_taken_as_free(tmp_path):
    def bare(exchange):
        content = json.dumps({"answers": ANSWERERS["judger"](trial.world, exchange.asked)})
        return 200, {"choices": [{"message": {"role": "assistant", "content": content}}]}

    with Trial(tmp_path, script=lambda each: each.task == "judger" and bare(each)) as trial:
        trial.run()
    (entry,) = taxoloom.trace(trial.out, agent="judger")
    assert entry.outcome == "ok" and entry.input_tokens > 100 and entry.output_tokens > 5
