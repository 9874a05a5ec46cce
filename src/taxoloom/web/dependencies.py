"""What routes are handed."""

from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request
from fastapi import Path as InPath

from taxoloom.web.service import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
RunId = Annotated[str, InPath(description="An `id` from the list of runs.")]


def _run_path(run: RunId, service: Served) -> Path:
    return service.workspace.run(run)


RunPath = Annotated[Path, Depends(_run_path)]
