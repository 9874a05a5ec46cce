"""TopicExpan with no language model, on the paper's Amazon set and on CLINC150. splits.py has the scoring rule.

python -m benchmarks.topicexpan DATA [--only PART ...] [--sets amazon clinc] [--splits 0 1 2] [--jobs 2] [--keep DIR]

The defaults were chosen on splits from 100 up, which are not reported but have the same documents.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import yaml

from benchmarks.taxoscale import MEASURED
from benchmarks.topicexpan.jobs import ablation, fewer_labels, recovery
from benchmarks.topicexpan.speed import throughput
from benchmarks.topicexpan.splits import SETS, Split

PARTS = ("recovery", "ablations", "labels", "throughput", "memory")
ABLATIONS = ("sideward_edges", "hierarchy_edges", "topic_attention")


def memory(data: Path, work: Path) -> None:
    """A whole run through the command, with nothing cached."""
    with tempfile.TemporaryDirectory(dir=work) as folder:
        config = {**Split(data, "amazon", 0).config(Path(folder)), "method": "topicexpan"}
        (file := Path(folder, "config.yaml")).write_text(yaml.safe_dump(config))
        command, began = [sys.executable, "-m", "taxoloom", "run", file, "--out", Path(folder, "run")], time.monotonic()
        done = subprocess.run([sys.executable, "-c", MEASURED, *command], capture_output=True, check=True)
    peak = int(done.stdout.split()[-1]) / 1e6
    print(f"amazon, a whole run: {time.monotonic() - began:.0f} s, peak memory {peak:.2f} GB (target under 6)")


def report(name: str, results: list[dict]) -> None:
    rows = defaultdict(list)
    for title, score in (row for result in results for row in result.items()):
        rows[title].append(score)
    means = {
        title: {key: statistics.mean(s[key] for s in scores) for key in scores[0]} for title, scores in rows.items()
    }
    for title, mean in means.items():
        each = ", ".join(f"{score['F1']:.3f}" for score in rows[title])
        print(
            f"{name}, {title}: {', '.join(f'{key} {value:.3g}' for key, value in mean.items())} (F1 by split: {each})"
        )
    for title, target in (
        ("k-means on phrases", " (target 1.5x)"),
        ("k-means on whole documents", ""),
        ("taxoscale", ""),
    ):
        if title in means:
            print(
                f"{name}: F1 is {means['topicexpan']['F1'] / (means[title]['F1'] or 1e-9):.2f}x that of {title}{target}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--splits", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the runs; its vectors are used again")
    arguments = parser.parse_args()
    data, splits = arguments.data.resolve(), arguments.splits
    jobs = {
        "recovery": [(recovery, number) for number in splits],
        "ablations": [(ablation, number, part) for part in ABLATIONS for number in splits],
        "labels": [(fewer_labels, splits[0], share) for share in (0.2, 0)],
    }
    wanted = [job for part, listed in jobs.items() if part in arguments.only for job in listed]
    print("No language model answered: every run is local.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        (work := (arguments.keep or Path(scratch)).resolve()).mkdir(exist_ok=True)
        results = defaultdict(list)
        with ProcessPoolExecutor(arguments.jobs, get_context("spawn")) as pool:
            # A set's first run leaves its vectors for the others.
            first = 0 if all((work / name / "vectors.db").exists() for name in arguments.sets) else 1
            for wave in (wanted[:first], wanted[first:]):
                begun = [
                    (name, pool.submit(job, data, work, name, *more)) for job, *more in wave for name in arguments.sets
                ]
                for name, future in begun:
                    results[name].append(future.result())
                    print(name, results[name][-1], file=sys.stderr, flush=True)
        for name, scores in results.items():
            report(name, scores)
        if "throughput" in arguments.only:
            throughput(data)
        if "memory" in arguments.only:
            memory(data, work)


if __name__ == "__main__":
    main()
