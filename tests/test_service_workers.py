"""The queue and its workers: crashes, pauses, and a server that is killed."""

import shutil

import psutil
import pytest

import taxoloom
from taxoloom.runs.folder import RunFolder
from tests.served import offer, served, submitted
from tests.simulated.trial import Trial, undisturbed


def at_work(server, run, agent):
    return next(event for event in server.events(run) if event["live"] and event["live"]["agent"] == agent)


def has_ended(process):
    """Where nothing reaps orphans, an ended process stays as a zombie."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_runs_outlast_a_crash_a_pause_and_a_killed_server(tmp_path):
    held = {"generator"}
    with Trial(tmp_path / "workspace", delay=lambda exchange: 600 * (exchange.task in held)) as trial:
        config = submitted(trial.config())
        options = "--models", offer(trial, tmp_path / "models.yaml"), "--workers", 1, "--queue", 2
        with served(trial.folder, *options) as server:
            first, second, third = (server.start(config, name) for name in ("first", "second", "third"))
            assert server.post("/runs", json={"config": config}).status_code == 429
            assert [server.ask(f"/runs/{run}")["queue_position"] for run in (first, second, third)] == [None, 1, 2]
            for waiting in (second, third):
                assert server.ask(f"/runs/{waiting}/pause", {})["state"] == "paused"

            at_work(server, first, "generator")
            children = psutil.Process(server.process.pid).children()
            (worker,) = (child for child in children if "spawn_main" in " ".join(child.cmdline()))
            worker.kill()
            crashed = server.rested(first)
            assert crashed["state"] == "failed" and "ended unexpectedly" in crashed["waiting_for"]

            server.ask(f"/runs/{first}/resume", {"overrides": {"budget.tokens": 10**7}})
            paused = server.ask(f"/runs/{first}/pause", {})
            assert paused["budget"]["tokens"] or "Give them again" in paused["waiting_for"]
            for run in (first, second):
                server.ask(f"/runs/{run}/resume", {})
            at_work(server, first, "generator")
            children = psutil.Process(server.process.pid).children()
            server.kill()
        for _ in range(600):
            if not (children := [child for child in psutil.wait_procs(children, 0.1)[1] if not has_ended(child)]):
                break
        assert not children and taxoloom.status(trial.folder / first).state == "interrupted"
        shutil.copytree(trial.folder / first, trial.folder / "stray")

        with served(trial.folder, *options) as server:
            states = {run["id"]: run["state"] for run in server.ask("/runs")}
            assert states == {first: "running", second: "queued", third: "paused", "stray": "interrupted"}
            assert any("interrupted" in note for note in at_work(server, first, "generator")["notes"])
            assert server.ask(f"/runs/{second}/pause", {})["state"] == "paused"
            assert (
                server.ask(f"/runs/{first}/pause", {})["state"]
                == taxoloom.status(trial.folder / first).state
                == "paused"
            )
            held.clear()
            server.ask(f"/runs/{first}/resume", {})
            assert server.rested(first)["state"] == "done"
            assert (
                server.delete(f"/runs/{third}").status_code == 204
                and server.delete(f"/runs/{first}").status_code == 409
            )
            assert sorted(run["id"] for run in server.ask("/runs")) == [first, second, "stray"]
        trial.out = trial.folder / first
        assert trial.results() == undisturbed()
        assert len(trial.chats("extractor")) == len({exchange.digest for exchange in trial.chats("extractor")})


def test_an_interrupted_run_that_is_resumed_into_a_busy_queue_is_queued(tmp_path):
    with Trial(tmp_path / "workspace") as trial:
        with pytest.raises(taxoloom.RunPaused):
            trial.run("stopped", budget={"tokens": 50}, cache=False)
        with RunFolder(trial.out) as folder:
            folder.set_facts(state="running", message="")  # As Ctrl-C leaves it.
        trial.delay = 600
        with served(trial.folder, "--models", offer(trial, tmp_path / "models.yaml"), "--workers", 1) as server:
            server.start(submitted(trial.config()), "busy")
            assert server.ask("/runs/stopped")["state"] == "interrupted"
            assert server.ask("/runs/stopped/resume", {})["state"] == "queued"
            assert server.ask("/runs/stopped/pause", {})["state"] == "paused"
