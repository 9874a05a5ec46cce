"""`taxoloom trace`"""

from typing import Annotated

import typer

import taxoloom
from taxoloom.cli.options import AsJson, Folder
from taxoloom.terminal import put, put_lines


def trace(
    folder: Folder,
    call: Annotated[
        int | None, typer.Argument(metavar="[CALL_ID]", help="Show this call in full.", max=1 << 62)
    ] = None,
    agent: Annotated[str | None, typer.Option(metavar="A", help="Only this agent's calls.")] = None,
    stage: Annotated[str | None, typer.Option(metavar="S", help="Only this stage's calls.")] = None,
    node: Annotated[str | None, typer.Option(metavar="NAME", help="Why is this node here?")] = None,
    failed: Annotated[bool, typer.Option("--failed", help="Only calls that failed, wholly or in part.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what each agent was asked, what it answered, and the edits that followed."""
    entries = taxoloom.trace(folder, call, agent=agent, stage=stage, node=node, failed=failed)
    if as_json:
        put("[" + ",\n".join(entry.model_dump_json() for entry in entries) + "]")
    else:
        put_lines(entries.printout())
