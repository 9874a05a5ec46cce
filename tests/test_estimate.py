import json
from pathlib import Path

import pytest
import yaml
from typer.testing import CliRunner

import taxoloom
from taxoloom.cli.app import app
from tests.simulated import SimulatedServer, small_config, small_world

DATA = Path(__file__).parent.parent / "data"
PRICED = {"model": "any", "provider": "openai", "price": {"input": 2, "output": 10}}


def chronicle(**overrides):
    return taxoloom.estimate(DATA / "chronicle.yaml", overrides={"models": {"main": PRICED}, **overrides})


def line(found, agent, model="main"):
    return next(each for each in found.lines if (each.agent, each.model) == (agent, model))


@pytest.fixture(scope="module")
def events():
    return chronicle()


@pytest.fixture(scope="module")
def reviews():
    return taxoloom.estimate(DATA / "reviews.yaml", overrides={"models": {"main": PRICED}})


def test_a_local_config_costs_nothing_and_says_so():
    printed = CliRunner().invoke(app, ["estimate", str(DATA / "reviews.yaml")])
    assert "local and costs nothing" in printed.stdout
    found = taxoloom.estimate(DATA / "reviews.yaml")
    assert (found.mode, found.calls, found.tokens, found.cost) == ("local", 0, 0, 0)


def test_costs_come_from_the_prices_and_add_up(events):
    assert events.cost == pytest.approx((2 * events.input_tokens + 10 * events.output_tokens) / 1e6)
    assert list(events.stages) == ["inducer", "expander", "enricher", "finisher"]
    assert all(stage.calls for stage in events.stages.values())
    assert sum(stage.tokens for stage in events.stages.values()) == events.tokens == events.models["main"].tokens
    assert events.warnings == []
    assert chronicle() == events


def test_each_mode_counts_its_own_agents(events, reviews):
    later = {"generator", "merger", "judger", "layer_expander", "conceptualizer", "positioner", "verifier"}
    assert {each.agent for each in events.lines} == {"extractor", "classifier", *later}
    assert {each.agent for each in reviews.lines} == {"namer", *later}


def test_the_filter_spans_and_taxoscale_are_counted():
    settings = {"models": {"main": PRICED}, "method": "taxoscale", "extract": "spans", "filter": {"enabled": True}}
    found = taxoloom.estimate(DATA / "reviews.yaml", overrides=settings)
    assert [each.agent for each in found.lines][:3] == ["filter", "spanner", "cluster_namer"]
    assert any("filter keeps" in assumption for assumption in found.assumptions)


def test_a_baseline_method_is_refused():
    with pytest.raises(taxoloom.UserError, match="no estimate for method: taxoadapt"):
        chronicle(method="taxoadapt")


def test_stages_that_are_off_are_not_counted(events):
    found = chronicle(expander=False, enricher=False)
    assert {each.stage for each in found.lines} == {"inducer"}
    assert list(found.stages) == ["inducer", "finisher"]
    assert found.tokens == pytest.approx(events.stages["inducer"].tokens, rel=0.03)


def test_each_member_of_a_team_pays_its_own_price(events):
    team = ["main", "cheap"]
    found = chronicle(
        models={"main": PRICED, "cheap": {**PRICED, "price": {"input": 0.2, "output": 1}}},
        agents={"extractor": team, "generator": team},
    )
    main, cheap = (line(found, "extractor", model) for model in team)
    assert main.input_tokens == cheap.input_tokens == line(events, "extractor").input_tokens
    assert cheap.cost == pytest.approx(main.cost / 10)
    assert {each.agent for each in found.lines if each.model == "cheap"} == {"extractor", "generator"}
    assert line(found, "merger").tokens > line(events, "merger").tokens


def test_a_small_context_and_a_longer_prompt_show(events, tmp_path):
    usual = line(events, "extractor")
    assert line(chronicle(**{"models.main.context": 2048}), "extractor").calls > 2 * usual.calls
    for name, words in (("short", 1), ("long", 1001)):
        (tmp_path / name).write_text("word " * words)
    short, long = (line(chronicle(prompts={"extractor": tmp_path / name}), "extractor") for name in ("short", "long"))
    assert long.input_tokens - short.input_tokens == 1000 * usual.calls


def test_it_sends_and_writes_nothing_and_asks_what_a_run_asks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TAXOLOOM_CACHE", str(tmp_path / "cache"))
    with SimulatedServer(small_world()) as server:
        config = small_config(server, tmp_path / "in")
        found = taxoloom.estimate(config)
        assert server.log == []
        assert [path.name for path in tmp_path.iterdir()] == ["in"]
        taxoloom.run(config, tmp_path / "run")
    asked, predicted = server.chats("extractor"), line(found, "extractor")
    assert predicted.calls == len(asked)
    assert predicted.input_tokens == pytest.approx(sum(each.input_tokens for each in asked), rel=0.15)
    assert found.models["embeddings"].input_tokens > 0


def test_a_local_run_pays_for_embeddings_from_a_server():
    server = {"model": "vectors", "price": {"input": 1}}
    found = taxoloom.estimate(DATA / "reviews.yaml", overrides={"embeddings": server})
    assert (found.mode, list(found.models), found.output_tokens) == ("local", ["embeddings"], 0)
    assert found.cost == pytest.approx(found.input_tokens / 1e6)
    assert found.input_tokens > 5 * found.documents


@pytest.mark.parametrize("extract", ["events", "none"])
def test_a_corpus_of_one_word_has_an_estimate(tmp_path, extract):
    (tmp_path / "one.txt").write_text("Hello")
    found = taxoloom.estimate({"corpus": tmp_path / "one.txt", "extract": extract, "models": {"main": PRICED}})
    assert 1 <= found.calls < 10


def test_the_command_warns_of_missing_prices_and_a_small_budget(tmp_path):
    config = tmp_path / "c.yaml"
    config.write_text(yaml.safe_dump({"corpus": str(DATA / "chronicle"), "models": {"main": {"model": "any"}}}))
    words = ["estimate", str(config), "--set", "budget.tokens=1000"]
    found = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)
    printed = CliRunner().invoke(app, words)
    assert found["cost"] is None
    total = next(row for row in printed.stdout.splitlines() if row.startswith("total"))
    assert total.split()[1:] == [*(f"{found[key]:,}" for key in ("calls", "input_tokens", "output_tokens")), "-"]
    assert "Reasoning tokens" in printed.stdout
    assert "models.main has no price" in printed.stderr
    assert "more than budget.tokens" in printed.stderr
    assert found["pauses_at"] == 1000 / found["tokens"]
