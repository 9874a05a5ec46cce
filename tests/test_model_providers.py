"""Providers' differences, the probe, and where keys go."""

import os
import subprocess

import pytest

import taxoloom
from taxoloom import RunError, UserError
from taxoloom.config.models import Model
from taxoloom.llm.endpoint import ChatEndpoint
from taxoloom.llm.faults import Fault, diagnose
from taxoloom.llm.throttle import Throttle
from tests.simulated import SimulatedServer, small_world
from tests.simulated.faults import error
from tests.simulated.trial import COMMAND, Trial, command, undisturbed

KEY = "sk-made-up-for-this-test-1234"


@pytest.mark.parametrize(
    ("provider", "json_mode", "token_field", "limit", "others"),
    [
        ("openai", "json_schema", "max_completion_tokens", 16_000, set()),
        ("azure", "json_schema", "max_completion_tokens", 16_000, set()),
        ("deepseek", "json_object", "max_tokens", 8000, {"thinking"}),
        ("dashscope", "json_object", "max_tokens", 8000, {"enable_thinking"}),
        ("openrouter", "json_schema", "max_tokens", 8000, {"plugins"}),
        ("vllm", "json_schema", "max_tokens", 4096, set()),
        ("ollama", "json_schema", "max_tokens", 2048, set()),
        ("llama.cpp", "json_schema", "max_tokens", 2048, set()),
    ],
)
def test_each_provider_is_asked_in_its_own_way(tmp_path, provider, json_mode, token_field, limit, others):
    with Trial(tmp_path) as trial:
        trial.run(model={"provider": provider})
    for body in (each.body for each in trial.chats()):
        assert set(body) - {"stream"} == {"model", "messages", "temperature", "response_format", token_field, *others}
        assert (body["response_format"]["type"], body[token_field]) == (json_mode, limit)
        assert "JSON" in body["messages"][0]["content"]
    assert trial.results() == undisturbed()


@pytest.mark.parametrize(
    ("settings", "key_env"),
    [
        ({}, "OPENAI_API_KEY"),
        ({"provider": "deepseek"}, "DEEPSEEK_API_KEY"),
        ({"base_url": "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"}, "DASHSCOPE_API_KEY"),
        ({"base_url": "https://mine.openai.azure.com/openai/v1"}, "AZURE_OPENAI_API_KEY"),
        ({"provider": "ollama"}, None),
        ({"base_url": "http://api.openai.com/v1"}, None),
        ({"base_url": "https://api.openai.com.example/v1"}, None),
        ({"provider": "openai", "base_url": "https://proxy.example/v1"}, None),
    ],
)
def test_a_usual_key_belongs_to_its_provider_s_own_address(settings, key_env):
    assert ChatEndpoint("main", Model(model="m", **settings)).key_env == key_env


@pytest.mark.parametrize(
    ("provider", "status", "said", "retry_after", "expected"),
    [
        ("openai", 429, "insufficient_quota", None, "stop"),
        ("openai", 429, "project_spend_limit_exceeded", None, "stop"),
        ("openai", 429, "rate_limit_exceeded", None, "throttled"),
        ("openai", 429, "Request too large for m on tokens per min. rate_limit_exceeded", None, "overflow"),
        ("dashscope", 429, "insufficient_quota", None, "throttled"),
        ("dashscope", 400, "Arrearage", None, "stop"),
        ("dashscope", 400, "Range of input length should be [1, 30720]", None, "overflow"),
        ("deepseek", 402, "Insufficient Balance", None, "stop"),
        ("deepseek", 400, "Content Exists Risk", None, "refused"),
        ("openrouter", 402, "in_flight_budget_exhausted", "2", "throttled"),
        ("openrouter", 403, "flagged_input", None, "refused"),
        ("llama.cpp", 400, "exceed_context_size_error", None, "overflow"),
        ("vllm", 504, "The upstream took too long", None, "passing"),
        ("vllm", 404, "no such model", None, "stop"),
    ],
)
def test_errors_are_read_as_their_provider_means_them(provider, status, said, retry_after, expected):
    found = diagnose(ChatEndpoint("main", Model(model="m", provider=provider)), status, said, retry_after)
    assert (found.kind if isinstance(found, Fault) else "stop") == expected


def test_the_probe_drops_what_a_model_refuses_once(tmp_path):
    with Trial(tmp_path, refused_parameters=("temperature", "max_tokens", "json_schema", "json_object")) as trial:
        trial.run()
    assert [each.status for each in trial.chats("probe")] == [400, 400, 400, 400, 200]
    assert {each.status for each in trial.chats()} == {200}
    assert all("max_completion_tokens" in each.body for each in trial.chats())
    assert trial.results() == undisturbed()


def test_a_late_role_s_model_is_probed_before_any_work(tmp_path):
    missing = 404, error("No such model.")
    with Trial(tmp_path, script=lambda each: each.body["model"] == "typo" and missing) as trial:
        with pytest.raises(RunError, match=r"models\.late .* does not serve typo"):
            trial.run(models={"main": trial.model(), "late": trial.model("typo")}, agents={"verifier": "late"})
        assert not trial.chats()
        trial.resume({"models.late.model": "right"})
    assert [each.body["model"] for each in trial.chats("probe")] == ["simulated", "typo", "right"]
    assert trial.results() == undisturbed()


def test_a_reply_limit_above_the_server_s_says_what_to_set(tmp_path):
    with Trial(tmp_path, context=4096) as trial, pytest.raises(RunError, match="Set its context and max_output_tokens"):
        trial.run()


def test_a_missing_key_is_status_2_before_any_request(tmp_path):
    with Trial(tmp_path) as trial, pytest.raises(UserError, match="MY_KEY is not set"):
        trial.run(model={"api_key_env": "MY_KEY"})
    assert not trial.log and not trial.out.exists()


def test_a_wrong_key_stops_at_once_is_shown_nowhere_and_resumes(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("MY_KEY", KEY)
    with Trial(tmp_path, key="the-right-key") as trial:
        keyed = {"api_key_env": "MY_KEY"}
        config = trial.config_file(model=keyed, embeddings=trial.model("vectors", **keyed))
        assert command("run", config, "--out", trial.out) == 1
        said = " ".join(capsys.readouterr().err.split())
        assert "Put a valid key in MY_KEY, then resume" in said and "provided: [key]" in said
        assert len(trial.log) == 1
        assert not any(KEY.encode() in file.read_bytes() for file in trial.out.iterdir())
        monkeypatch.setenv("MY_KEY", "the-right-key")
        assert command("resume", trial.out) == 0
    assert trial.results() == undisturbed()


def test_a_key_that_the_server_echoes_is_stored_nowhere(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    echoes = [lambda text: f"Your key is {KEY}. {text}", (400, error(f"Bad request from {KEY}."))]
    with Trial(tmp_path, script=lambda each: each.task == "classifier" and echoes and echoes.pop()) as trial:
        trial.run(model={"api_key_env": "MY_KEY"}, cache=str(tmp_path / "cache"))
    assert sum("[key]" in entry.reply + entry.problem for entry in taxoloom.trace(trial.out)) == 2
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_spent_credit_stops_at_once_and_resumes(tmp_path):
    with Trial(tmp_path, credit=6) as trial:
        with pytest.raises(RunError, match=r"has no credit left\. Add credit, then resume"):
            trial.run(model={"concurrency": 1})
        assert [each.status for each in trial.log].count(429) == 1
        trial.faults.credit = None
        trial.resume()
    assert sum(each.attempt > 1 for each in trial.log) == 1
    assert trial.results() == undisturbed()


def test_the_environment_sends_nothing_anywhere(tmp_path):
    with Trial(tmp_path) as trial, SimulatedServer(small_world()) as keyed, SimulatedServer(small_world()) as bystander:
        secrets = ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "LANGSMITH_API_KEY")
        addresses = ("OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_PROXY", "LANGSMITH_ENDPOINT", "LANGSMITH_GATEWAY")
        environment = {
            **os.environ,
            **dict.fromkeys(secrets, "secret-of-the-environment"),
            **dict.fromkeys((*addresses, "LANGCHAIN_ENDPOINT"), bystander.url),
            **dict.fromkeys(("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"), "true"),
            "OPENAI_CUSTOM_HEADERS": "X-Team: secret-of-the-environment",
            "MY_KEY": KEY,
        }
        models = {"main": trial.model(provider="openai"), "keyed": keyed.model(api_key_env="MY_KEY")}
        config = trial.config_file(models=models, agents={"judger": "keyed"})
        subprocess.run([*COMMAND, "run", config, "--out", trial.out], env=environment, check=True, capture_output=True)
    assert not bystander.log
    assert {each.headers.get("authorization") for each in trial.log} == {None}
    assert {each.headers["authorization"] for each in keyed.log} == {f"Bearer {KEY}"}
    assert "secret" not in str([each.headers for each in trial.log + keyed.log])
    assert trial.results() == undisturbed()


def test_a_redirect_is_not_followed(tmp_path):
    with Trial(tmp_path) as trial, SimulatedServer(small_world()) as elsewhere:
        trial.faults.script = lambda _: (307, "", {"location": f"{elsewhere.url}/chat/completions"})
        with pytest.raises(RunError, match="Check its model and its base_url"):
            trial.run()
    assert not elsewhere.log


def test_a_server_that_is_not_running_is_reported_after_three_attempts(tmp_path):
    with Trial(tmp_path) as trial:
        with SimulatedServer(small_world()) as stopped:
            models = {"main": stopped.model()}
        with pytest.raises(RunError, match=r"could not connect\. Check that it is running"):
            trial.run(models=models)
    assert [entry.attempts for entry in taxoloom.trace(trial.out, agent="probe")] == [3]


@pytest.mark.parametrize(
    ("settings", "most"), [({}, 16), ({"provider": "ollama"}, 2), ({"provider": "ollama", "concurrency": 8}, 8)]
)
def test_a_server_that_queues_gets_few_requests_at_a_time(settings, most):
    throttle = Throttle(Model(model="any", **settings))
    throttle.succeeded()
    assert throttle.limit == most
