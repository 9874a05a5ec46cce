"""How fast requests go to one server."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from taxoloom.config.models import Server
from taxoloom.llm.providers import provider_of

_MINUTE = 60.0
_BACK_OFF = 0.7


class Throttle:
    """Concurrency falls by a share when the server throttles, and creeps back up as requests succeed."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._most = server.concurrency or provider_of(server).concurrency
        self.limit = float(self._most)
        self._in_flight = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self._lowered_at = 0.0
        self._last_minute: deque[list[float]] = deque()
        self._turn = asyncio.Lock()

    @asynccontextmanager
    async def slot(self, first: bool = False) -> AsyncIterator[None]:
        admitted = asyncio.get_running_loop().create_future()
        self._queue.insert(0 if first else len(self._queue), admitted)
        self._admit()
        await admitted
        try:
            yield
        finally:
            self._in_flight -= 1
            self._admit()

    async def pace(self, tokens: int, check: Callable[[], None]) -> list[float]:
        """Wait until a request fits the limits a minute. Its entry's second field takes the real token count."""
        async with self._turn:
            while self._is_full(tokens):
                check()
                await asyncio.sleep(min(1.0, self._last_minute[0][0] + _MINUTE - time.monotonic()))
            self._last_minute.append([time.monotonic(), tokens])
            return self._last_minute[-1]

    def succeeded(self) -> None:
        self.limit = min(self._most, self.limit + 2 / self.limit)

    def throttled(self, sent_at: float) -> None:
        # Requests that left before the last cut say nothing about the present limit.
        if sent_at >= self._lowered_at:
            self.limit, self._lowered_at = max(1.0, self.limit * _BACK_OFF), time.monotonic()

    def _admit(self) -> None:
        while self._queue and self._in_flight < int(self.limit):
            if not (waiter := self._queue.popleft()).done():
                self._in_flight += 1
                waiter.set_result(None)

    def _is_full(self, tokens: int) -> bool:
        while self._last_minute and self._last_minute[0][0] <= time.monotonic() - _MINUTE:
            self._last_minute.popleft()
        most_requests, most_tokens = self._server.requests_per_minute, self._server.tokens_per_minute
        if most_requests and len(self._last_minute) >= most_requests:
            return True
        return bool(most_tokens and self._last_minute and tokens + sum(n for _, n in self._last_minute) > most_tokens)
