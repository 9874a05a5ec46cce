"""Measures `taxoloom serve`. Its runs are local, or answered by the simulated server; the large run is made up.

python -m benchmarks.service [--large RUN] [--only latency report restart fuzz]
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import taxoloom
from benchmarks.calls.serving import serving
from benchmarks.report_in_browser import measure_report
from benchmarks.service_run import build
from taxoloom.outputs.report import write_report
from taxoloom.runs.folder import RunFolder
from tests.served import Served, fuzz, served
from tests.simulated import small_corpus, small_world

_PARTS = ("latency", "report", "restart", "fuzz")
_ROUNDS = 200
_RESULTS = ("taxonomy.json", "assignments.jsonl")
_NO_TOPICS = {"enricher": {"topics": 0}}
_CHRONICLE = {"corpus": "examples/chronicle", **_NO_TOPICS}
_REVIEWS = {"corpus": "examples/app-reviews.csv", "extract": "none", **_NO_TOPICS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--large", type=Path, help="a run made by benchmarks.service_run, to copy instead of making one"
    )
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch, "workspace").resolve()
        taxoloom.examples(workspace / "examples")
        if {"latency", "report"} & set(arguments.only):
            shutil.copytree(arguments.large, workspace / "large") if arguments.large else build(workspace / "large")
        for part, measure in zip(_PARTS, (_latency, _report, _restart, _fuzz), strict=True):
            if part in arguments.only:
                measure(workspace)


def _latency(workspace: Path) -> None:
    chance, nodes = random.Random(0), list(taxoloom.show(workspace / "large").walk())
    status = taxoloom.status(workspace / "large")
    print(f"{len(nodes) - 1:,} nodes, {status.checkpoints[-1].placed + status.checkpoints[-1].unplaced:,} mentions,")
    print(f"{status.calls:,} calls, while local runs follow one another. Target: p95 under 100 ms, or 5x the first row")
    filters = ("", "agent=generator", "outcome=garbled", "stage=inducer&model=fast", "failed=true")
    requests: dict[str, Callable[[], str]] = {
        "nothing": lambda: "/server",
        "status": lambda: "/runs/large",
        "outline": lambda: "/runs/large/outline",
        "tree": lambda: "/runs/large/tree",
        "search": lambda: f"/runs/large/search?q={chance.choice(nodes).name[: chance.randint(1, 8)]}",
        "node": lambda: f"/runs/large/nodes/{chance.choice(nodes).id}",
        "node, the root": lambda: "/runs/large/nodes/root",
        "passages": lambda: f"/runs/large/passages?node=root&offset={chance.randrange(nodes[0].count)}",
        "calls, a page": lambda: f"/runs/large/calls?offset={chance.randrange(status.calls)}",
        "calls, filtered": lambda: f"/runs/large/calls?{chance.choice(filters)}&offset={chance.randrange(900)}",
        "calls, the filters": lambda: "/runs/large/calls/filters",
        "one call": lambda: f"/runs/large/calls/{chance.randint(1, status.calls)}",
    }
    times: dict[str, list[float]] = {name: [] for name in requests}
    with served(workspace) as server, _kept_busy(server):
        for _ in range(_ROUNDS):
            for name, address in requests.items():
                began = time.perf_counter()
                server.get(address()).raise_for_status()
                times[name].append(1000 * (time.perf_counter() - began))
    for name, each in times.items():
        median, p95 = statistics.median(each), statistics.quantiles(each, n=20)[-1]
        print(f"  {name:20} median {median:6.1f} ms   p95 {p95:6.1f} ms   the first {each[0]:7.1f} ms")


@contextmanager
def _kept_busy(server: Served) -> Iterator[None]:
    enough, states = threading.Event(), []

    def run_on() -> None:
        with Served(server.process, server.link) as other:
            while not enough.is_set():
                states.append(other.rested(other.start(_REVIEWS, "busy"))["state"])

    (thread := threading.Thread(target=run_on)).start()
    try:
        yield
    finally:
        enough.set()
        thread.join()
    if set(states) != {"done"}:
        raise RuntimeError(f"The runs beside the measurement ended as {states}.")


def _report(workspace: Path) -> None:
    with RunFolder(workspace / "large") as folder:
        write_report(folder)
    print("report.html of the large run, in Chromium. Target: under 10 MB, and smooth (under 100 ms feels immediate)")
    for name, figure in measure_report(folder.report_file).items():
        print(f"  {name:20}{figure:8.1f}")


def _restart(workspace: Path) -> None:
    rows = (json.dumps({"text": text}) + "\n" for text in small_corpus())
    (workspace / "annals.jsonl").write_text("".join(rows), encoding="utf-8")
    with serving(small_world(), delay=0.2) as remote:
        operators = {"models": {"main": {"model": "simulated", "base_url": remote.url}}, "cache": False}
        (file := workspace.parent / "models.yaml").write_text(json.dumps(operators), encoding="utf-8")
        annals = {"corpus": "annals.jsonl", "models": ["main"], "domains": list(small_world().tree), **_NO_TOPICS}
        configs: list[dict[str, Any]] = [
            *(annals, _CHRONICLE, _REVIEWS, annals | {"expander": False}),
            *(_CHRONICLE | {"shape": {"depth": 2}}, annals | {"shape": {"depth": 2}}),
            *(_REVIEWS | {"extract": "spans"}, _REVIEWS | {"method": "taxoscale"}),
        ]
        with served(workspace, "--models", file) as server:
            runs = [server.start(config, f"run-{number}") for number, config in enumerate(configs, start=1)]
            next(event for event in server.events(runs[3]) if event["nodes"] > len(annals["domains"]))
            before = [server.ask(f"/runs/{run}")["state"] for run in runs]
            server.kill()
        with served(workspace, "--models", file) as server:
            done = sum(server.rested(run)["state"] == "done" for run in runs)
        same = sum(
            _results(workspace / run) == _by_command(workspace, config | (operators if "models" in config else {}), run)
            for run, config in zip(runs, configs, strict=True)
        )
    counted = ", ".join(f"{before.count(state)} {state}" for state in dict.fromkeys(before))
    print(f"Eight runs (five local, three simulated); the server was killed with {counted}, and started again")
    print(f"  {done} finished, {same} with the very files that `taxoloom run` gives. Target: 8 and 8")


def _by_command(workspace: Path, config: dict[str, Any], name: str) -> list[bytes | None]:
    (file := workspace / f"{name}.yaml").write_text(json.dumps(config), encoding="utf-8")
    out = workspace.parent / name
    subprocess.run([sys.executable, "-m", "taxoloom", "run", file, "--out", out], check=True, capture_output=True)
    return _results(out)


def _results(run: Path) -> list[bytes | None]:
    return [(run / name).read_bytes() if (run / name).exists() else None for name in _RESULTS]


def _fuzz(workspace: Path) -> None:
    with served(workspace, "--workers", 1, "--queue", 2) as server:
        server.rested(run := server.start(_CHRONICLE, "fuzzed"))
        result = fuzz(server, run, workspace.parent, "--max-examples", 50)
    print("Schemathesis, seed 8, up to 50 fuzzed cases an operation. Target: no 5xx")
    print(result.stdout[result.stdout.rfind("Test cases:") if result.returncode == 0 else 0 :] + result.stderr)


if __name__ == "__main__":
    main()
