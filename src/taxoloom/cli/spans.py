"""`taxoloom spans`"""

from typing import Annotated

import typer

from taxoloom.cli.options import Folder
from taxoloom.terminal import put


def spans(
    run: Folder,
    to: Annotated[str, typer.Option(metavar="URL", help="An OTLP/HTTP traces endpoint.")],
    prompts: Annotated[bool, typer.Option("--prompts", help="Send prompts and replies too.")] = False,
) -> None:
    """Send a run's trace to an OpenTelemetry collector."""
    from taxoloom.outputs.spans import Collector, send_spans
    from taxoloom.runs.folder import RunFolder

    collector = Collector(to, prompts)
    with RunFolder(run) as folder:
        put(f"Sent {send_spans(folder, collector).spans:,} spans.")
