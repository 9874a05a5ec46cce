"""Measures `classify` on CHED, on CLINC150, and on ten times the input. `classify` itself calls no model.

python -m benchmarks.classify DATA_FOLDER [--only ched|clinc|scale] [--develop]
"""

import argparse
import gzip
import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import psutil

import taxoloom
from benchmarks.calls.jobs import apart
from tests.simulated import SimulatedServer, World

Row = dict[str, Any]


class Cost(NamedTuple):
    seconds: float
    labelling: float
    memory: float


class Annotations(World):
    """Knows the events that CHED's annotators marked in some sentences, and CHED's tree."""

    def __init__(self, sentences: list[Row]) -> None:
        self._events = {
            row["text"]: [(event["start"], event["end"], _type(event)) for event in row["events"]] for row in sentences
        }
        tree: Row = {}
        for event in (event for row in sentences for event in row["events"]):
            # A world's names must be distinct, and some of CHED's are not.
            names = ["·".join(event["type"][: depth + 1]) for depth in range(len(event["type"]))]
            family = tree
            for name in names[:-1]:
                family = family.setdefault(name, {})
            family[names[-1]] = [_type(event)]
        super().__init__(tree)

    def events(self, text: str) -> list[tuple[int, int, str]]:
        return sorted(self._events.get(text, []))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds ched/, english/ and histories/")
    parser.add_argument("--only", choices=["ched", "clinc", "scale"])
    parser.add_argument("--develop", action="store_true", help="score on a sixth of CHED train and CLINC's validation")
    arguments = parser.parse_args()
    for name, measure in (("ched", _ched), ("clinc", _clinc)):
        if arguments.only in (name, None):
            with tempfile.TemporaryDirectory() as folder:
                measure(arguments.data, Path(folder), arguments.develop)
    if arguments.only in ("scale", None):
        with tempfile.TemporaryDirectory() as folder:
            _scale(arguments.data, Path(folder))


def _ched(data: Path, folder: Path, develop: bool) -> None:
    train = _read(data / "ched/train.jsonl.gz")
    test = train[::6] if develop else _read(data / "ched/dev.jsonl")
    train = [row for number, row in enumerate(train) if number % 6] if develop else train
    run = _annotated_run(train, folder)
    # A node stands for the commonest type that the run put in it.
    types = {node.id: node.members[0] for node in run.taxonomy.walk() if node.members}
    began = time.perf_counter()
    rows = taxoloom.classify(run.path, _write(folder / "test.jsonl", test))
    seconds = time.perf_counter() - began
    true = {(row["id"], e["start"], e["end"], _type(e)) for row in test for e in row["events"]}
    given = {(row["doc_id"], row["start"], row["end"], types.get(row["node_id"])) for row in rows if row["node_id"]}
    hits = len(true & given)
    print(
        f"CHED {'train, a sixth' if develop else 'dev'}, {len(test):,} sentences: F1 of trigger and type "
        f"{2 * hits / (len(true) + len(given)):.3f} (target 0.70; precision {hits / len(given):.3f}, recall "
        f"{hits / len(true):.3f}), in {seconds:.0f} s with learning. The run's calls were answered by the simulated "
        "model from CHED train's labels, and its server was closed before classifying."
    )


def _annotated_run(sentences: list[Row], folder: Path) -> Any:
    with SimulatedServer(Annotations(sentences)) as server:
        config = {
            "corpus": _write(folder / "train.jsonl", sentences),
            "domains": list(server.world.tree),
            "models": {"main": server.model()},
            "embeddings": server.model("vectors"),
            "expander": False,
            "enricher": False,
            "cache": False,
        }
        return taxoloom.run(config, folder / "run")


def _clinc(data: Path, folder: Path, develop: bool) -> None:
    documents, split = _read(data / "english/clinc150/docs.jsonl.gz"), "dev" if develop else "test"
    test = [row for row in documents if row["split"] == split]
    # Train's out-of-scope queries are left out: the threshold has none to go by.
    train = [row for row in documents if row["split"] == "train" and row["labels"]]
    examples, corpus = _write(folder / "train.jsonl", train, "labels"), _write(folder / "test.jsonl", test)
    began = time.perf_counter()
    given: dict[str, list[list[str]]] = {row["id"]: [] for row in test}
    for row in taxoloom.classify(data / "english/clinc150/hierarchy.json", corpus, examples=examples):
        given[row["doc_id"]] += [row["path"]] if row["node_id"] else []
    seconds = time.perf_counter() - began
    # A second label makes a query wrong.
    right = Counter((bool(row["labels"]), given[row["id"]] == row["labels"]) for row in test)
    accuracy, refused = (right[kind, True] / (right[kind, True] + right[kind, False]) for kind in (True, False))
    print(
        f"CLINC150 {split}, {len(test):,} queries, at the default threshold: accuracy in scope {accuracy:.3f} "
        f"(target 0.93), out of scope refused {refused:.1%} (target 75%), in {seconds:.0f} s with learning from "
        f"{len(train):,} labelled examples. No model was called."
    )


def _scale(data: Path, folder: Path) -> None:
    chapters = [path.read_text(encoding="utf-8") for path in sorted(data.glob("histories/build/*/*.txt"))]
    events = _annotated_run(_read(data / "ched/train.jsonl.gz"), folder).path
    queries = [row["text"] for row in _read(data / "english/clinc150/docs.jsonl.gz")]
    sample = _write(folder / "sample.jsonl", ({"id": n, "text": text} for n, text in enumerate(queries[::12])))
    config = {"corpus": sample, "extract": "none", "expander": False, "enricher": False}
    documents = taxoloom.run(config, folder / "queries").path
    for name, run, texts in (("chapters", events, chapters), ("queries", documents, queries[1::3])):
        measured = []
        for times in (1, 10):
            # Each copy differs, so that none is spared as a repeat.
            copies = ({"id": f"{c}-{n}", "text": f"{t} {c}"} for c in range(times) for n, t in enumerate(texts))
            corpus = _write(folder / f"{name}-{times}.jsonl", copies)
            measured.append(apart(_timed, run, corpus, folder / f"{name}-{times}-rows.jsonl"))
        small, large = measured
        print(
            f"{len(texts):,} {name} ({sum(map(len, texts)):,} characters), then ten times as many: "
            f"{small.seconds:.1f} and {large.seconds:.1f} s, {large.seconds / small.seconds:.1f}x (target at most 11x; "
            f"processor time after learning {small.labelling:.1f} and {large.labelling:.1f} s, "
            f"{large.labelling / small.labelling:.1f}x); most memory after any batch {small.memory:,.0f} and "
            f"{large.memory:,.0f} MB (target: flat). No model was called."
        )


class _Meter(taxoloom.Progress):
    memory = 0.0

    def began(self, stage: str, agent: str) -> None:
        self.last_step_began = time.process_time()

    def advance(self, items: int) -> None:
        self.memory = max(self.memory, psutil.Process().memory_info().rss / 1e6)


def _timed(run: Path, corpus: Path, out: Path) -> Cost:
    began, meter = time.perf_counter(), _Meter()
    taxoloom.classify(run, corpus, out, progress=meter)
    return Cost(time.perf_counter() - began, time.process_time() - meter.last_step_began, meter.memory)


def _type(event: Row) -> str:
    return "·".join(event["type"]) + "事"


def _read(path: Path) -> list[Row]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in content.splitlines()]


def _write(path: Path, rows: Iterable[Row], *columns: str) -> Path:
    """Only the id, the text and the named columns reach the product."""
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps({key: row[key] for key in ("id", "text", *columns)}) + "\n" for row in rows)
    return path


if __name__ == "__main__":
    main()
