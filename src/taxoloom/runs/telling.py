"""Progress on standard error, for commands and Python calls alike."""

import time
from pathlib import Path

from taxoloom.errors import UserError
from taxoloom.runs.calls import Call, Usage
from taxoloom.runs.history import Step
from taxoloom.runs.progress import Progress
from taxoloom.terminal import say

_SECONDS_BETWEEN_LINES = 15


class Telling(Progress):
    """Each notice, a line per step, and now and then how far a long step has come."""

    def __init__(self) -> None:
        self.folder: Path | None = None
        self.step = ""
        self._done = self._expected = self._calls = self._tokens = 0
        self._cost = 0.0
        self._told_at = time.monotonic()

    def opened(self, folder: Path, used: Usage) -> None:
        self.folder, self._calls, self._tokens, self._cost = folder, used.calls, used.tokens, used.cost or 0
        say(f"Working in {folder}")

    def began(self, stage: str, agent: str) -> None:
        self.step, self._done, self._expected = f"{stage}: {agent}", 0, 0

    def expect(self, items: int) -> None:
        self._done, self._expected = 0, items

    def advance(self, items: int) -> None:
        self._done += items
        if items and time.monotonic() - self._told_at > _SECONDS_BETWEEN_LINES:
            total = f" of {self._expected:,}" if self._expected else ""
            self._line(f"{self.step:<26} {self._done:,}{total} items")

    def called(self, call: Call) -> None:
        self._calls += call.source != "cache"
        self._tokens += call.input_tokens + call.output_tokens
        self._cost += call.cost or 0

    def ended(self, step: Step) -> None:
        self._line(f"{f'{step.stage}: {step.agent}':<26} {step.seconds:6.1f} s {step.nodes:>7,} nodes")

    def tell(self, message: str) -> None:
        say(message)

    @property
    def spend(self) -> str:
        cost = f", cost {self._cost:,.4f}" if self._cost else ""
        return f"{self._calls:,} calls, {self._tokens:,} tokens{cost}" if self._calls else ""

    def _line(self, line: str) -> None:
        self._told_at = time.monotonic()
        say(f"{line}  {self.spend}".rstrip())


def progress_from(given: Progress | bool) -> Progress:
    """What a call's `progress` asks for: standard error, silence, or the caller's own."""
    if isinstance(given, Progress):
        return given
    if not isinstance(given, bool | None):
        raise UserError(f"`progress` is True, False or a taxoloom.Progress(), not a {type(given).__name__}.")
    return Progress() if given is False else Telling()
