"""Input past each limit, given to the real command under a memory cap: python -m benchmarks.limits [WORD ...]

The inputs are made in a temporary folder, one at a time, and the largest takes 500 MB of disk. No model is called.
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from taxoloom.config import source
from taxoloom.corpus import contents, ontologies, reading, seed_entries, xlsx

MEMORY_CAP = 1_000_000_000
SECONDS = 10
MB = 1_000_000


class Case(NamedTuple):
    name: str
    file: str
    make: Callable[[Path], object]
    expected: str
    """Words of the message, so that a refusal for another reason does not count."""
    config: str = "corpus: {}"
    """With `{}` for the file. If empty, the file is the config."""
    options: tuple[str, ...] = ()


def text(*parts: str | tuple[str, int]) -> Callable[[Path], None]:
    """A part with a number is repeated so many times."""

    def write(path: Path) -> None:
        with (gzip.open if path.suffix == ".gz" else open)(path, "wb") as file:
            file.writelines(_pieces(parts))

    return write


def sized(start: str, size: int) -> Callable[[Path], None]:
    """Only its start is real: a file that is refused for its size need not be written out."""

    def write(path: Path) -> None:
        with path.open("wb") as file:
            file.write(start.encode() * (2 * MB // len(start)))
            file.truncate(size)

    return write


def zipped(member: str, *parts: str | tuple[str, int]) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open(member, "w") as file:
            file.writelines(_pieces(parts))

    return write


def _pieces(parts: Iterable[str | tuple[str, int]]) -> Iterable[bytes]:
    for part in parts:
        piece, times = (part, 1) if isinstance(part, str) else part
        for done in range(0, times, 100_000):
            yield piece.encode() * min(100_000, times - done)


def wide_workbook(path: Path) -> None:
    import openpyxl

    book = openpyxl.Workbook()
    for row in range(1, xlsx.MAX_CELLS // 16_384 + 10):
        book.worksheets[0].cell(row, 16_384, "text")
    book.save(path)


def repeating_parquet(path: Path) -> None:
    import polars as pl

    pl.select(text=pl.repeat("a long review " * 10_000, 100_000)).write_parquet(path, statistics=False)


def aliases(first: str, step: str) -> str:
    """Each level holds the one before it ten times."""
    levels = [f"k{n}: &a{n} " + step.format(", ".join([f"*a{n - 1}"] * 10)) for n in range(1, 12)]
    return "\n".join([f"k0: &a0 {first}", *levels])


def chain_of(depth: int) -> str:
    return "".join(f'{{"name": "level {n}", "children": [' for n in range(depth)) + "]}" * depth


def cases() -> list[Case]:
    long = contents.MAX_DOCUMENT_CHARACTERS + 1
    a_document, unpacks, file_size = "characters a document", "times its size", f"{contents.MAX_FILE_BYTES:,} bytes"
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    laughs = f'<!DOCTYPE TEI [<!ENTITY e0 "x">{entities}]><TEI>&e11;</TEI>'
    prompt = "corpus: good.csv\nprompts:\n  namer: {}"
    seed, ontology = "corpus: good.csv\nseed: {}", "corpus: good.csv\nenricher:\n  ontologies: {}"
    nodes = json.dumps({"name": "r", "children": [{"name": f"n{n}"} for n in range(seed_entries.MAX_NODES + 1)]})
    nested_aliases = aliases("{name: a}", "{{name: b, children: [{}]}}").replace("\nk", "\n- k").replace("k0", "- k0")
    inline_aliases = "{" + aliases("[a]", "[{}]").replace("\n", ", ") + "}"
    setting = f"models.m={{model: m, options: {inline_aliases}}}"
    return [
        Case("document: a text file", "a.txt", text(("x", long)), a_document),
        Case("document: a 3 GB text file", "a.txt", sized("x", 3000 * MB), "80,000,000 bytes"),
        Case("document: a CSV cell", "a.csv", text("text\n", ("x", long)), a_document),
        Case("document: an unclosed CSV cell", "a.csv", text('id,text\n1,"a\n', ("2,b c d\n", 20 * MB)), a_document),
        Case("document: a JSON Lines row", "a.jsonl", text('"a"\n"b"\n"', ("x", long), '"\n'), a_document),
        Case("file: a JSON list", "a.json", sized('["a",', contents.MAX_FILE_BYTES + 1), file_size),
        Case("file: XML", "a.xml", sized("<TEI>", contents.MAX_FILE_BYTES + 1), file_size),
        Case("file: one line", "a.csv", text("text\n", ("x", contents.MAX_FILE_BYTES + 2 * MB)), file_size),
        Case("file: XLSX cells", "a.xlsx", wide_workbook, "cells"),
        Case("corpus: bytes", "a.csv", sized("text\n", reading.MAX_CORPUS_BYTES + 1), "bytes a run"),
        Case("corpus: documents", "a.csv", text("text\n", ("x\n", 2 * reading.MAX_DOCUMENTS)), "documents a run"),
        Case("packing: gzip", "a.csv.gz", text("text\n", ("x\n", 200 * MB)), unpacks),
        Case("packing: DOCX", "a.docx", zipped("word/document.xml", ("<p/>", 100 * MB)), unpacks),
        Case("packing: XLSX", "a.xlsx", zipped("xl/sharedStrings.xml", ("<si/>", 150 * MB)), file_size),
        Case("packing: Parquet", "a.parquet", repeating_parquet, unpacks),
        Case("packing: XML entities", "a.xml", text(laughs), "amplification"),
        Case("nesting: XML", "a.xml", text("<TEI>", ("<p>", 100_000), ("</p>", 100_000), "</TEI>"), "too deeply"),
        Case("nesting: JSON", "a.json", text(("[", MB)), "too deeply"),
        Case("ontology: bytes", "a.csv", sized("name\n", ontologies.MAX_ONTOLOGY_BYTES + 1), "bytes", ontology),
        Case("ontology: rows", "a.csv", text("name\n", ("x\n", 10 * MB)), "rows an ontology", ontology),
        Case("ontology: a term", "a.csv", text("name\n", ("x", 5000)), "characters a term", ontology),
        Case("seed: depth", "a.json", text(chain_of(seed_entries.MAX_DEPTH + 2)), "levels", seed),
        Case("seed: 100,000 levels", "a.json", text(chain_of(100_000)), "levels", seed),
        Case("seed: nodes", "a.json", text(nodes), "nodes", seed),
        Case("seed: bytes", "a.json", sized("{", seed_entries.MAX_BYTES + 1), "bytes", seed),
        Case("seed: YAML aliases", "a.yaml", text(nested_aliases), "nodes", seed),
        Case("config: bytes", "a.yaml", sized("# a\n", source.MAX_BYTES + 1), "limit for a config", ""),
        Case("config: aliases", "a.yaml", text(aliases("[a]", "[{}]")), "expands to", ""),
        Case("config: merged aliases", "a.yaml", text(aliases("{a: b}", "{{<<: [{}]}}")), "expands to", ""),
        Case("config: entries", "a.yaml", text("domains: [", ("a,", 490_000), "]"), "expands to", ""),
        Case("config: depth", "a.yaml", text("subject: ", ("[", 100_000)), "levels", ""),
        Case("config: aliases in --set", "a.csv", text("text\na"), "expands to", options=("--set", setting)),
        Case("prompt: characters", "a.txt", sized("x", 3000 * MB), "characters", prompt),
    ]


def capped(command: list[str], folder: Path) -> tuple[int, str, float, float, int]:
    """Its status, message, seconds, CPU seconds and peak memory. Past the cap, or after a minute, it is killed."""
    began, busy, peak = time.perf_counter(), 0.0, 0
    with (folder / "log").open("wb") as log:
        process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                busy, peak = sum(process.cpu_times()[:2]), max(peak, process.memory_info().rss)
                if peak > MEMORY_CAP or time.perf_counter() - began > 60:
                    process.kill()
            time.sleep(0.005)
    message = (folder / "log").read_text(encoding="utf-8", errors="replace")
    return process.returncode, message.strip(), time.perf_counter() - began, busy, peak


def is_met(case: Case) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        case.make(folder / case.file)
        (folder / "good.csv").write_text("text\nThe app is slow.\n", encoding="utf-8")
        (folder / "config.yaml").write_text(case.config.format(case.file), encoding="utf-8")
        config = "config.yaml" if case.config else case.file
        command = [sys.executable, "-m", "taxoloom", "run", config, "--out", "run", *case.options]
        status, message, seconds, busy, peak = capped(command, folder)
        met = status == 2 and case.expected in message and seconds <= SECONDS and not (folder / "run").exists()
    figures = f"{seconds:5.1f} s ({busy:4.1f} s of CPU) {peak / MB:5.0f} MB"
    print(f"{case.name:<32} status {status} {figures}  {'met' if met else 'MISSED'}")
    if not met:
        print(f"    {message[-300:]}")
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the cases whose names hold one of these")
    words = parser.parse_args().words or [""]
    print(f"Target: status 2, the limit named and no run made, within {SECONDS} s and {MEMORY_CAP / MB:,.0f} MB.")
    results = [is_met(case) for case in cases() if any(word in case.name for word in words)]
    print(f"{sum(results)} of {len(results)} met. No model was called.")
    sys.exit(not all(results))
