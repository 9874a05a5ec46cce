"""Times counts, frames and each export on a made-up run of 5,000 nodes and 600,000 mentions. No model is called.

python -m benchmarks.export
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import taxoloom
from benchmarks.service_run import build
from taxoloom.corpus.seeds import read_seed
from taxoloom.outputs.formats import FORMATS


def main() -> None:
    with TemporaryDirectory() as scratch:
        build(run := Path(scratch, "run"), calls=1000)
        with _timed("counts by folder"):
            taxoloom.counts(run, "folder")
        for name, form in FORMATS.items():
            with _timed(name):
                taxoloom.export(run, name, Path(scratch, name + form.suffix))
        with _timed("frames"):
            taxoloom.frames(run)
        with _timed("xlsx read as a seed"):
            seed = read_seed(Path(scratch, "xlsx.xlsx"))
        print("It came back unchanged:", seed == read_seed(run))


@contextmanager
def _timed(name: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{name:20} {time.perf_counter() - wall:6.1f} s, {time.process_time() - cpu:6.1f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
