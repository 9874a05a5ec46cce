"""The app reviews, their vectors, and the clocks that the benchmarks of vectors share."""

import argparse
import gzip
import json
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.calls.jobs import apart
from taxoloom.runs.progress import Progress
from taxoloom.vectors.local import ENGLISH, LocalEmbedder
from taxoloom.vectors.store import StoredEmbedder


class Timed(NamedTuple):
    result: Any
    seconds: float
    cpu_seconds: float
    gigabytes: float
    """The peak of the whole process, input included."""

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU, {self.gigabytes:.2f} GB)"


def timed(work: Callable[..., object], *arguments: object) -> Timed:
    wall, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Timed(result, time.perf_counter() - wall, time.process_time() - cpu, peak / 1e9)


def parser_for(description: str | None, rows: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds app-reviews/")
    parser.add_argument("--only", nargs="+", choices=rows, default=rows)
    return parser


def review_records(data: Path) -> list[dict[str, Any]]:
    parts = sorted(data.glob("app-reviews/play_top20/*.jsonl.gz"))
    return [json.loads(line) for part in parts for line in gzip.decompress(part.read_bytes()).splitlines()]


def review_texts(data: Path) -> list[str]:
    return [record["text"] for record in review_records(data)]


@contextmanager
def review_vectors(data: Path, kept: Path | None) -> Iterator[Path]:
    """A .npy file of all the reviews' vectors. Embedding takes minutes, so `kept` is reused if it exists."""
    with tempfile.TemporaryDirectory() as scratch:
        file = kept or Path(scratch) / "reviews.npy"
        if not file.exists():
            apart(_embed, data, file, Path(scratch) / "store")
        yield file


def _embed(data: Path, file: Path, store: Path) -> None:
    with closing(StoredEmbedder(ENGLISH, LocalEmbedder(ENGLISH).embed, store, Progress())) as embedder:
        np.save(file, embedder.embed(review_texts(data)))
