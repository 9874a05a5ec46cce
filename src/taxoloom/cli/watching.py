"""A run's progress on standard error: a live bar on a terminal, and a line per step anywhere."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from taxoloom.api.execution import Result
from taxoloom.cli.terminal import put, say
from taxoloom.errors import RunError, RunPaused
from taxoloom.runs.calls import Call, Usage
from taxoloom.runs.history import Step
from taxoloom.runs.progress import Progress

_SECONDS_BETWEEN_LOG_LINES = 15


class _TerminalProgress(Progress):
    def __init__(self, bar: Bar) -> None:
        self.folder: Path | None = None
        self._bar = bar
        self._task = bar.add_task("reading", total=None, spend="")
        self._calls = self._tokens = 0
        self._cost = 0.0
        self._logged_at = time.monotonic()

    def opened(self, folder: Path, used: Usage) -> None:
        self.folder, self._calls, self._tokens, self._cost = folder, used.calls, used.tokens, used.cost or 0
        say(f"Working in {folder}")

    def began(self, stage: str, agent: str) -> None:
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(f"{stage}: {agent}", total=None, spend=self._spend())

    def expect(self, items: int) -> None:
        self._bar.reset(self._task, total=items, spend=self._spend())

    def advance(self, items: int) -> None:
        self._bar.update(self._task, advance=items, spend=self._spend())
        if items and self._bar.disable and time.monotonic() - self._logged_at > _SECONDS_BETWEEN_LOG_LINES:
            task = self._bar.tasks[0]
            total = f" of {task.total:,.0f}" if task.total else ""
            self._log(f"{task.description:<26} {task.completed:,.0f}{total} items")

    def called(self, call: Call) -> None:
        self._calls += call.source != "cache"
        self._tokens += call.input_tokens + call.output_tokens
        self._cost += call.cost or 0

    def ended(self, step: Step) -> None:
        self._log(f"{f'{step.stage}: {step.agent}':<26} {step.seconds:6.1f} s {step.nodes:>7,} nodes")

    def tell(self, message: str) -> None:
        say(message)

    def _log(self, line: str) -> None:
        self._logged_at = time.monotonic()
        say(f"{line}  {self._spend()}".rstrip())

    def _spend(self) -> str:
        cost = f", cost {self._cost:,.4f}" if self._cost else ""
        return f"{self._calls:,} calls, {self._tokens:,} tokens{cost}" if self._calls else ""


@contextmanager
def showing(way_on: str) -> Iterator[Progress]:
    """Progress on the terminal. `way_on` says how to go on after a stop, and can name the `{folder}`."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bar = Bar(
        *columns,
        TextColumn("{task.fields[spend]}"),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    progress = _TerminalProgress(bar)
    try:
        with bar:
            yield progress
    except KeyboardInterrupt:
        raise RunError(f"Stopped.{_saved(progress.folder, way_on)}") from None
    except (RunError, RunPaused) as error:
        raise type(error)(f"{error}{_saved(progress.folder, way_on)}") from None


def watch(work: Callable[[Progress], Result]) -> None:
    """Do the work with progress shown, then print where its results are."""
    with showing("Go on with: taxoloom resume {folder}") as progress:
        result = work(progress)
    nodes = sum(1 for _ in result.taxonomy.walk()) - 1
    put(f"Done: {nodes:,} nodes hold {result.taxonomy.count:,} mentions.")
    for name in ("taxonomy.json", "assignments.jsonl", "report.html"):
        put(f"  {result.path / name}")
    say(f"Open the report in a browser, or see the tree with: taxoloom show {result.path}")


def _saved(folder: Path | None, way_on: str) -> str:
    return f"\nThe work so far is saved. {way_on.format(folder=folder)}" if folder else ""
