"""Sending paid requests to one server: paced, inside the budget, and retried while the fault may pass."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, wait_random_exponential

from taxoloom.config.models import Server
from taxoloom.errors import RunError
from taxoloom.llm.budget import Ceiling, Purse
from taxoloom.llm.clients import Clients
from taxoloom.llm.endpoint import Endpoint
from taxoloom.llm.faults import UNREACHABLE, Fault
from taxoloom.llm.throttle import Throttle

T = TypeVar("T")

_LONGEST_WAIT = 600
_THROTTLED_RETRIES = 30
_REMEDIES = {
    "throttled": "It keeps throttling: wait, or set its requests_per_minute",
    "overflow": "Set its context and max_output_tokens to what the server allows",
}
_BACK_OFF = wait_random_exponential(multiplier=0.5, max=30)


class Brake:
    """Once pulled, nothing more is sent. Requests in flight end and are kept, since they are paid for."""

    def __init__(self) -> None:
        self.reason: Exception | None = None
        self._pulled = asyncio.Event()

    def pull(self, reason: Exception) -> None:
        self.reason = self.reason or reason
        self._pulled.set()

    def check(self) -> None:
        if self.reason:
            raise self.reason.with_traceback(None)

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._pulled.wait(), seconds)


@dataclass
class Delivery(Generic[T]):
    result: T | Fault
    hold: int | None
    """To be dropped when the call is recorded."""
    attempts: int
    started: float
    seconds: float


class Connection:
    def __init__(self, endpoint: Endpoint[Server], purse: Purse, brake: Brake) -> None:
        self.endpoint = endpoint
        self.clients = Clients(endpoint)
        self.throttle = Throttle(endpoint.settings)
        self._purse = purse
        self._brake = brake
        self._has_answered = False

    async def deliver(
        self,
        send: Callable[[], Awaitable[T]],
        ceiling: Ceiling,
        likely_tokens: int,
        used: Callable[[T], int],
        first: bool = False,
    ) -> Delivery[T]:
        """Record the delivery before the next `await`, so that the purse never sees a stale hold."""
        attempts = 0

        async def attempt() -> tuple[T, int]:
            nonlocal attempts
            self._brake.check()
            paced = await self.throttle.pace(likely_tokens, self._brake.check)
            hold = await self._purse.reserve(ceiling)
            sent_at = time.monotonic()
            try:
                self._brake.check()
                attempts += 1
                result = await send()
            except Exception as error:
                if isinstance(error, Fault) and error.kind == "throttled":
                    self.throttle.throttled(sent_at)
                if not (isinstance(error, Fault) and error.maybe_billed):
                    self._purse.release(hold)
                raise
            finally:
                self._purse.landed()
            self._has_answered = True
            self.throttle.succeeded()
            paced[1] = used(result) or likely_tokens
            return result, hold

        # A request keeps its slot while it waits to try again, which is what slows the others down.
        async with self.throttle.slot(first):
            started = time.time()
            try:
                result, hold = await self._retrying(attempt)
            except Fault as fault:
                return Delivery(fault, None, attempts, started, time.time() - started)
            except Exception as error:
                self._brake.pull(error)
                raise
            return Delivery(result, hold, attempts, started, time.time() - started)

    async def call(self, send: Callable[[], Awaitable[T]]) -> T:
        """A request that costs nothing, and without which the run cannot go on."""

        async def attempt() -> T:
            self._brake.check()
            async with self.clients.diagnosing():
                result = await send()
            self._has_answered = True
            return result

        try:
            return await self._retrying(attempt)
        except Fault as fault:
            raise self.unusable(fault) from None

    def unusable(self, fault: Fault) -> RunError:
        place, remedy = self.endpoint.place, _REMEDIES.get(fault.kind, "Check that it is running")
        return RunError(
            f"{place} ({self.endpoint.base_url}) failed: {fault}. {remedy}, then resume. "
            f"A run keeps its own copy of the config: to change a setting, resume with --set {place}.KEY=VALUE"
        )

    async def _retrying(self, attempt: Callable[[], Awaitable[T]]) -> T:
        failures: Counter[str] = Counter()

        def gives_up(state: RetryCallState) -> bool:
            fault = _fault_of(state)
            failures[fault.kind] += 1
            retries = _THROTTLED_RETRIES if fault.kind == "throttled" else self.endpoint.settings.retries
            # A server that was never there is a wrong address, not an outage to sit through.
            if str(fault) == UNREACHABLE and not self._has_answered:
                retries = min(retries, 2)
            return failures[fault.kind] > retries or (fault.wait or 0) > _LONGEST_WAIT

        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, Fault) and error.may_pass),
            stop=gives_up,
            wait=lambda state: _fault_of(state).wait or _BACK_OFF(state),
            sleep=self._brake.sleep,
            reraise=True,
        )
        return await retrying(attempt)


def _fault_of(state: RetryCallState) -> Fault:
    fault = state.outcome.exception() if state.outcome else None
    assert isinstance(fault, Fault)
    return fault
