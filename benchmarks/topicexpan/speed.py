"""Triples a second in training, for the default and for the paper's setting, on the same processor."""

import tempfile
import time
from pathlib import Path

from benchmarks.topicexpan.splits import Split
from taxoloom import run
from taxoloom.runs.progress import Progress

PAPER = {"encoder": "google-bert/bert-base-uncased", "fine_tune": True, "decoding": "free"}
DOCUMENTS = 1500
WARM_UP = 2


class Stopwatch(Progress):
    """Times training steps, and ends the run before the last, which also tests and saves."""

    def __init__(self, steps):
        self._steps, self._is_training, self.marks = steps, False, []

    def expect(self, items):
        self._is_training = items == self._steps + 1

    def advance(self, items):
        if self._is_training:
            self.marks.append((time.monotonic(), time.process_time()))
            if len(self.marks) > self._steps:
                raise InterruptedError


def throughput(data: Path) -> None:
    split, rates = Split(data, "amazon", 0), []
    split.texts = dict(list(split.texts.items())[:: len(split.texts) // DOCUMENTS])
    for name, settings, steps, batch in (("default", {}, 34, 128), ("the paper's setting", PAPER, 10, 16)):
        watch, settings = Stopwatch(steps), {**settings, "steps": steps + 1, "batch_size": batch}
        with tempfile.TemporaryDirectory() as folder:
            config = {**split.config(Path(folder)), "method": "topicexpan", "topicexpan": settings}
            try:
                run(config, Path(folder, "run"), progress=watch)
            except InterruptedError:
                taken = [last - first for first, last in zip(watch.marks[WARM_UP], watch.marks[-1], strict=True)]
        rates.append([batch * (steps - WARM_UP) / seconds for seconds in taken])
        print(f"{name}: {rates[-1][0]:,.1f} triples a second, {rates[-1][1]:,.1f} a second of CPU")
    by_clock, by_cpu = (ours / theirs for ours, theirs in zip(*rates, strict=True))
    print(f"throughput: {by_clock:.0f}x by the clock, {by_cpu:.0f}x by CPU time (target 20x), encoding apart")
