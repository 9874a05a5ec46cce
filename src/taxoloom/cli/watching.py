"""A run's progress on standard error: a live bar on a terminal, and a line per step anywhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from taxoloom.api.execution import Result
from taxoloom.errors import SAVED, RunError, RunPaused
from taxoloom.runs.progress import Progress
from taxoloom.runs.telling import Telling
from taxoloom.terminal import put, say


class _WithBar(Telling):
    def __init__(self, bar: Bar) -> None:
        super().__init__()
        self._bar = bar
        self._task = bar.add_task("reading", total=None, spend="")

    def began(self, stage: str, agent: str) -> None:
        super().began(stage, agent)
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(self.step, total=None, spend=self.spend)

    def expect(self, items: int) -> None:
        self._bar.reset(self._task, total=items, spend=self.spend)

    def advance(self, items: int) -> None:
        self._bar.update(self._task, advance=items, spend=self.spend)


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
    progress = _WithBar(bar) if console.is_terminal else Telling()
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
    return f"\n{SAVED} {way_on.format(folder=folder)}" if folder else ""
