"""Adds three unseen intents to a run on CLINC150, for several random choices of the three.

python -m benchmarks.update DATA_FOLDER [--choices 5] [--only local calls]

The old run is on the train split without the three. The new documents are their train queries: alone, mixed with
the dev queries of the other 147 intents, or left out, so that no new node is due. `local` uses no model.
`calls` uses the simulated server, which answers with the labels: it shows cost, and nothing about quality.
"""

import argparse
import gzip
import json
import random
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import taxoloom
from benchmarks.calls.serving import serving
from benchmarks.calls.worlds import Intents

Row = dict[str, Any]

_CONFIG = {"subject": "requests to a voice assistant", "extract": "none", "cache": False}
_PARTS = ("local", "calls")


class Outcome(NamedTuple):
    changed: int
    """Old nodes and old assignments that differ."""
    found: int
    """Unseen intents with at least half of their queries in new nodes that are mostly theirs."""
    new_nodes: int
    false_nodes: int
    """New nodes that mostly hold old intents."""
    parents: Counter[str]
    """Whether each new node's parent mostly held its intent's domain, or another, or is the root."""
    unplaced: float
    in_own_leaf: float | None
    """The share of new queries of old intents that went to a leaf whose old queries are mostly of that intent."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds english/")
    parser.add_argument("--choices", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    arguments = parser.parse_args()
    file = arguments.data / "english/clinc150/docs.jsonl.gz"
    rows = [row for row in map(json.loads, gzip.decompress(file.read_bytes()).splitlines()) if row["labels"]]
    intents = sorted({_intent(row) for row in rows})
    choices = [random.Random(seed).sample(intents, 3) for seed in range(arguments.choices)]
    with tempfile.TemporaryDirectory() as scratch:
        if "local" in arguments.only:
            print("Local mode. Targets: nothing old changes; at least two of three intents get a node.", flush=True)
            for line in _updates(rows, choices, _CONFIG, Path(scratch, "local"), None):
                print(line, flush=True)
        if "calls" in arguments.only:
            with serving(Intents(file)) as server:
                model = {"model": "simulated", "base_url": server.url, "context": 64_000, "max_output_tokens": 16_000}
                config = {**_CONFIG, "models": {"main": model}}
                train = [row for row in rows if row["split"] == "train"]
                rebuild = taxoloom.run({**config, "corpus": _unlabelled(train)}, Path(scratch, "rebuild")).usage.calls
                print(f"Simulated server. A rebuild on the train split takes {rebuild} calls. Target: under a fifth.")
                for line in _updates(rows, choices, config, Path(scratch, "calls"), rebuild):
                    print(line, flush=True)


def _updates(
    rows: Sequence[Row], choices: Sequence[Sequence[str]], config: Row, scratch: Path, rebuild: int | None
) -> Iterator[str]:
    for number, unseen in enumerate(choices):
        old = [row for row in rows if row["split"] == "train" and _intent(row) not in unseen]
        themes = [row for row in rows if row["split"] == "train" and _intent(row) in unseen]
        usual = [row for row in rows if row["split"] == "dev" and _intent(row) not in unseen]
        began = time.perf_counter()
        # Fitting topics is slow, and adds no leaf here.
        settings = {**config, "corpus": _unlabelled(old), "enricher": {"topics": 0}}
        source = taxoloom.run(settings, scratch / str(number)).path
        yield f"  {', '.join(unseen)}: the run on {len(old):,} queries took {time.perf_counter() - began:.0f} s"
        for case, new in {"alone": themes, "mixed": themes + usual, "no new theme": usual}.items():
            began = time.perf_counter()
            result = taxoloom.update(source, _unlabelled(new), scratch / f"{number} {case}")
            seconds, outcome = time.perf_counter() - began, _outcome(source, result.path, old, new, unseen)
            facts = [f"{outcome.changed} changed"]
            facts += [f"{outcome.found} of 3 got a node"] * (new is not usual)
            facts += [
                f"{outcome.new_nodes} new nodes ({outcome.false_nodes} false)",
                f"{outcome.unplaced:.1%} unplaced",
            ]
            facts += [f"{count} under {kind}" for kind, count in sorted(outcome.parents.items())]
            if outcome.in_own_leaf is not None:
                facts.append(f"{outcome.in_own_leaf:.1%} of the usual in their intent's leaf")
            facts.append(f"{result.usage.calls} calls ({result.usage.calls / rebuild:.0%})" if rebuild else "")
            yield f"    {case}, {len(new):,} queries in {seconds:.0f} s: {', '.join(filter(None, facts))}"


def _outcome(source: Path, updated: Path, old: Sequence[Row], new: Sequence[Row], unseen: Sequence[str]) -> Outcome:
    nodes_before, nodes = _nodes(source), _nodes(updated)
    homes_before, homes = _homes(source), _homes(updated)
    changed = sum(nodes.get(id_) != node for id_, node in nodes_before.items())
    changed += sum(homes[id_] != node for id_, node in homes_before.items())
    held: dict[str | None, Counter[str]] = defaultdict(Counter)
    for row in (*old, *(row for row in new if homes[row["id"]] not in nodes_before)):
        held[homes[row["id"]]][_intent(row)] += 1
    main = {node: intents.most_common(1)[0][0] for node, intents in held.items() if node}
    added = [node for node in nodes if node not in nodes_before]
    sizes = Counter(map(_intent, new))
    found = sum(0 < sizes[one] <= 2 * sum(held[n][one] for n in added if main[n] == one) for one in unseen)
    right = [main.get(homes[row["id"]] or "") == _intent(row) for row in new if _intent(row) not in unseen]
    unplaced = sum(homes[row["id"]] is None for row in new) / len(new)
    false = sum(main[node] not in unseen for node in added)
    parents = _parents(source, homes_before, old, [(nodes[node][2], main[node]) for node in added], new)
    return Outcome(changed, found, len(added), false, parents, unplaced, sum(right) / len(right) if right else None)


def _parents(
    source: Path, homes: dict[str, str | None], old: Sequence[Row], added: Sequence[tuple[str, str]], new: Sequence[Row]
) -> Counter[str]:
    domain = {_intent(row): row["labels"][0][0] for row in (*old, *new)}
    root, verdicts = taxoloom.show(source), Counter[str]()
    below = {node.id: {each.id for each in node.walk()} for node in root.walk()}
    for parent, intent in added:
        ((main, _),) = Counter(domain[_intent(row)] for row in old if homes[row["id"]] in below[parent]).most_common(1)
        verdicts["the root" if parent == root.id else "its domain" if main == domain[intent] else "another domain"] += 1
    return verdicts


def _nodes(run: Path) -> dict[str, tuple[str, str, str]]:
    """Each node's name, definition and parent."""
    return {c.id: (c.name, c.definition, node.id) for node in taxoloom.show(run).walk() for c in node.children}


def _homes(run: Path) -> dict[str, str | None]:
    rows = map(json.loads, (run / "assignments.jsonl").read_bytes().splitlines())
    return {row["doc_id"]: row["node_id"] for row in rows}


def _unlabelled(rows: Sequence[Row]) -> list[Row]:
    return [{"id": row["id"], "text": row["text"]} for row in rows]


def _intent(row: Row) -> str:
    return str(row["labels"][0][-1])


if __name__ == "__main__":
    main()
