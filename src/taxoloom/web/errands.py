"""Slow work that a request waits for. It runs in other processes, so the server stays quick, and outlives a crash."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from taxoloom.errors import RunError
from taxoloom.web.children import SPAWN, settle_in
from taxoloom.web.workspace import Workspace

T = TypeVar("T")

_PROCESSES = 2


class Errands:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._pool = self._new_pool()

    async def do(self, errand: Callable[[], T]) -> T:
        pool = self._pool
        try:
            return await asyncio.wrap_future(pool.submit(errand))
        except BrokenProcessPool:
            if pool is self._pool:
                self._pool = self._new_pool()
            raise RunError(
                "The process doing this ended unexpectedly, perhaps for lack of memory. Try again."
            ) from None

    def close(self) -> None:
        """Nobody waits for an errand any more, and a run survives a kill in the middle of an edit."""
        for process in SPAWN.active_children():
            process.kill()
        self._pool.shutdown(cancel_futures=True)

    def _new_pool(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(_PROCESSES, SPAWN, settle_in, (self._workspace,))
