"""Whole runs that share their vectors, so that only the first of a data set has to encode it."""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import taxoloom
from taxoloom.runs.folder import copy_database
from taxoloom.runs.progress import Progress


class Sharing(Progress):
    def __init__(self, store: Path):
        self._store, self._folder = store, None
        store.mkdir(parents=True, exist_ok=True)

    def opened(self, folder, used):
        self._folder = folder
        (folder / "topicexpan").mkdir(exist_ok=True)
        for file in self._store.glob("tokens-*"):
            os.link(file, folder / "topicexpan" / file.name)
        if (self._store / "vectors.db").exists():
            shutil.copy(self._store / "vectors.db", folder)

    def ended(self, step):
        if step.agent == "trainer":
            for file in (self._folder / "topicexpan").glob("tokens-*"):
                with suppress(FileExistsError):
                    os.link(file, self._store / file.name)
            if not (self._store / "vectors.db").exists():
                copy_database(self._folder / "vectors.db", self._folder / "shared.db")
                (self._folder / "shared.db").replace(self._store / "vectors.db")


def run(config: dict, out: Path, store: Path):
    shutil.rmtree(out, ignore_errors=True)
    return taxoloom.run(config, out, progress=Sharing(store))


def decided(folder: Path, agent: str) -> dict:
    """What a step noted in the trace."""
    (entry,) = taxoloom.trace(folder, agent=agent)
    return json.loads(entry.reply)
