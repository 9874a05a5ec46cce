"""Times every command, and its Python and HTTP forms, on a usual input and on ten times as much. No model is called.

python -m benchmarks.commands DATA [--only start chapters reviews]

A command is timed as a whole process. The Python calls share one, and so their imports, as do the requests.
"""

import json
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import Any

import taxoloom
from benchmarks.reviews import parser_for, review_records
from tests.served import Served, served

Records = list[dict[str, Any]]

_FORMS = ("command", "Python", "HTTP")
_COMMANDS = {
    "init": "init corpus.jsonl --out command.yaml",
    "estimate": "estimate priced.yaml",
    "run": "run local.yaml --out command",
    "resume --from": "resume command --from finisher --out command-fork",
    "status": "status command",
    "show": "show command",
    "trace": "trace command",
    "counts": "counts command --by group",
    "edit": "edit command add root Added",
    "diff": "diff command-fork command",
    "export xlsx": "export command --out command.xlsx",
    "export skos": "export command --out command.ttl",
    "evaluate": "evaluate command",
    "classify": "classify command more.jsonl --out command.jsonl",
    "update": "update command more.jsonl --out command-updated",
}
_ONLY_READ = ("status", "show", "trace", "counts", "diff")
_ADD = {"op": "add", "parent": "root", "name": "Added"}
# An estimate sends nothing, so no server needs to be there.
_MODELS = {"main": {"model": "any", "base_url": "http://127.0.0.1:9/v1", "price": {"input": 1, "output": 4}}}


def main() -> None:
    arguments = parser_for(__doc__, ["start", "chapters", "reviews"]).parse_args()
    data = arguments.data.resolve()
    if "start" in arguments.only:
        _start()
    if "chapters" in arguments.only:
        files = sorted(data.glob("histories/heldout/*/*.txt"))
        chapters = [{"id": f.stem, "text": f.read_text(encoding="utf-8"), "group": f.parent.name} for f in files]
        _compare("Held-out chapters of the histories, by events", chapters[:44], "events")
    if "reviews" in arguments.only:
        reviews = [{"id": r["id"], "text": r["text"], "group": r["app"]} for r in review_records(data)[-22_000:]]
        _compare("App reviews, as whole documents", reviews, "none")


def _start() -> None:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        taxoloom.run(taxoloom.examples() / "reviews.yaml", "command")
        taxoloom.resume("command", from_stage="finisher", out="command-fork")
        floor = _median(["-c", "import typer; from pydantic import BaseModel"])
        print(f"Importing Typer and Pydantic takes {floor:.3f} s. Target for commands that only read a run: 3x that")
        for line in (*(_COMMANDS[name] for name in _ONLY_READ), "export command --out tree.csv", "--help"):
            seconds = _median(["-m", "taxoloom", *shlex.split(line.replace("--by group", "--by app"))])
            print(f"  {line.split()[0]:10}{seconds:7.3f} s {seconds / floor:5.1f}x")


def _median(arguments: list[str]) -> float:
    return statistics.median(_seconds(lambda: _python(arguments)) for _ in range(7))


def _compare(title: str, records: Records, extract: str) -> None:
    small, large = records[::11], [r for n, r in enumerate(records) if n % 11]
    sizes = [f"{len(part):,} documents of {sum(len(r['text']) for r in part):,} characters" for part in (small, large)]
    print(f"\n{title}: {sizes[0]}, then {sizes[1]}. Seconds; classify and update get as many again")
    times = [dict(_timed(part, extract)) for part in (small, large)]
    print(f"  {'':15}" + "".join(f"{form:>18}" for form in _FORMS))
    for name in _COMMANDS:
        cells = [[each.get((name, form)) for each in times] for form in _FORMS]
        print(f"  {name:15}" + "".join(f"{a:10.2f}{b:8.2f}" if a and b else " " * 18 for a, b in cells), flush=True)


def _timed(records: Records, extract: str) -> Iterator[tuple[tuple[str, str], float]]:
    config = {"corpus": "corpus.jsonl", "extract": extract}
    # Changed a little, so that no stored vector or known text makes them cheap.
    more = [record | {"id": f"more-{record['id']}", "text": record["text"] + " *"} for record in records]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name, rows in (("corpus.jsonl", records), ("more.jsonl", more)):
            Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        for name, settings in (
            ("local", config),
            ("priced", config | {"models": _MODELS}),
            ("models", {"models": _MODELS}),
        ):
            Path(f"{name}.yaml").write_text(json.dumps(settings), encoding="utf-8")
        for name, line in _COMMANDS.items():
            yield (name, "command"), _seconds(lambda line=line: _python(["-m", "taxoloom", *shlex.split(line)]))
        for name, call in _calls().items():
            yield (name, "Python"), _seconds(call)
        with served(Path.cwd(), "--models", "models.yaml") as server:
            for name, request in _requests(server, config, [record["text"] for record in more]).items():
                yield (name, "HTTP"), _seconds(request)


def _calls() -> dict[str, Callable[[], object]]:
    return {
        "init": lambda: taxoloom.init("corpus.jsonl", "python.yaml"),
        "estimate": lambda: taxoloom.estimate("priced.yaml"),
        "run": lambda: taxoloom.run("local.yaml", "python"),
        "resume --from": lambda: taxoloom.resume("python", from_stage="finisher", out="python-fork"),
        "status": lambda: taxoloom.status("python"),
        "show": lambda: taxoloom.show("python"),
        "trace": lambda: list(taxoloom.trace("python")),
        "counts": lambda: taxoloom.counts("python", "group"),
        "edit": lambda: taxoloom.edit("python", [_ADD]),
        "diff": lambda: taxoloom.diff("python-fork", "python"),
        "export xlsx": lambda: taxoloom.export("python", out="python.xlsx"),
        "export skos": lambda: taxoloom.export("python", out="python.ttl"),
        "evaluate": lambda: taxoloom.evaluate("python"),
        "classify": lambda: taxoloom.classify("python", "more.jsonl", "python.jsonl"),
        "update": lambda: taxoloom.update("python", "more.jsonl", "python-updated"),
    }


def _requests(server: Served, config: dict[str, str], texts: list[str]) -> dict[str, Callable[[], object]]:
    def finish(run: str) -> None:
        if (state := server.rested(run)["state"]) != "done":
            raise RuntimeError(f"The run {run} is {state}.")

    def export(format: str) -> object:
        return server.get("/runs/http/export", params={"format": format}).raise_for_status()

    batches = [texts[start : start + 1000] for start in range(0, len(texts), 1000)]
    return {
        "init": lambda: server.ask("/corpus", path="corpus.jsonl"),
        "estimate": lambda: server.ask("/estimate", {"config": config | {"models": ["main"]}}),
        "run": lambda: finish(server.start(config, "http")),
        "resume --from": lambda: finish(server.ask("/runs/http/fork", {"from_stage": "finisher"})["id"]),
        "status": lambda: server.ask("/runs/http"),
        "show": lambda: server.ask("/runs/http/tree"),
        "trace": lambda: server.ask("/runs/http/calls"),
        "edit": lambda: server.ask(
            "/runs/http/edits", {"version": server.ask("/runs/http")["version"], "changes": [_ADD]}
        ),
        "export xlsx": lambda: export("xlsx"),
        "export skos": lambda: export("skos"),
        "classify": lambda: [server.ask("/runs/http/classify", {"texts": batch}) for batch in batches],
    }


def _python(arguments: list[str]) -> None:
    done = subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"{arguments}: {done.stderr}")


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


if __name__ == "__main__":
    main()
