"""`taxoloom serve`"""

import os
from pathlib import Path
from typing import Annotated

import typer

from taxoloom.errors import UserError
from taxoloom.terminal import say


def serve(
    workspace: Annotated[Path, typer.Argument(metavar="WORKSPACE", help="A folder of runs and corpora.")],
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = 8321,
    models: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The only models that runs may use. Without it, they are local.")
    ] = None,
    workers: Annotated[int, typer.Option(metavar="N", min=1, help="Runs at work at once.")] = 2,
    queue: Annotated[int, typer.Option(metavar="N", min=0, help="Runs that may wait for a worker.")] = 32,
    upload_limit: Annotated[float, typer.Option(metavar="MB", min=0, help="The size of one upload.")] = 200,
    otel: Annotated[str | None, typer.Option(metavar="URL", help="Send spans to this OTLP/HTTP endpoint.")] = None,
    otel_prompts: Annotated[bool, typer.Option("--otel-prompts", help="With their prompts and replies.")] = False,
) -> None:
    """Start, watch and review runs in a browser or over HTTP. It listens on 127.0.0.1 only."""
    from taxoloom.outputs.spans import Collector
    from taxoloom.web.offer import read_offer
    from taxoloom.web.service import Options, open_service
    from taxoloom.web.serving import listen, serve_on

    if otel_prompts and not otel:
        raise UserError("--otel-prompts needs --otel URL.")
    collector = Collector(otel, otel_prompts) if otel else None
    options = Options(read_offer(models, say), workers, queue, int(upload_limit * 1e6), collector)
    with listen(port) as socket, open_service(workspace, options, os.environ.pop("TAXOLOOM_TOKEN", None)) as service:
        say(f"Serving {service.workspace.root}. Open this link, and keep it to yourself; Ctrl-C stops the server.")
        print(f"http://127.0.0.1:{socket.getsockname()[1]}/?token={service.token}", flush=True)
        serve_on(socket, service)
