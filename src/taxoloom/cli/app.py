"""The `taxoloom` command. Each command imports what it needs only when it runs."""

import io
import sqlite3
import sys
from typing import Annotated

import typer

import taxoloom
from taxoloom.cli.classify import classify
from taxoloom.cli.counts import counts
from taxoloom.cli.diff import diff
from taxoloom.cli.edit import edit
from taxoloom.cli.estimate import estimate
from taxoloom.cli.evaluate import evaluate
from taxoloom.cli.examples import examples
from taxoloom.cli.export import export
from taxoloom.cli.init import init
from taxoloom.cli.resume import resume
from taxoloom.cli.run import run
from taxoloom.cli.serve import serve
from taxoloom.cli.show import show
from taxoloom.cli.spans import spans
from taxoloom.cli.status import status
from taxoloom.cli.trace import trace
from taxoloom.cli.update import update
from taxoloom.errors import RunError, TaxoloomError
from taxoloom.terminal import put, say

app = typer.Typer(
    help="Turn a corpus into a taxonomy. Exit status: 0 done, 1 failed (resumable), 2 bad config or input, 3 paused.",
    no_args_is_help=True,
    add_completion=False,
    # Typer's tracebacks can show local variables, and those can hold keys.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(examples, init, estimate, run, resume, serve),
    *(status, show, trace, counts, diff, evaluate),
    *(edit, classify, update, export, spans),
):
    app.command()(command)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        put(taxoloom.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="taxoloom", windows_expand_args=False)
    except TaxoloomError as error:
        say(str(error))
        sys.exit(error.exit_status)
    except (OSError, sqlite3.DatabaseError) as error:
        say(f"Could not read or write a file: {error}. Mend that, then resume.")
        sys.exit(RunError.exit_status)
