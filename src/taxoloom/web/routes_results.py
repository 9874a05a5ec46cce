"""Routes that put a run to use: classifying new texts, and files to take away."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

import taxoloom
from taxoloom.outputs.formats import FORMATS, Format, format_for
from taxoloom.runs.folder import RunFolder
from taxoloom.web.classifying import classify_texts
from taxoloom.web.dependencies import RunPath, Served
from taxoloom.web.errors import NotFound
from taxoloom.web.overview import downloads_of
from taxoloom.web.replies import Assignment
from taxoloom.web.requests import Texts
from taxoloom.web.service import Service

# A report from someone else could hold any script, so it must never run as one of this server's pages.
_INERT = {"Content-Security-Policy": "sandbox; default-src 'none'"}
_FILE: dict[int | str, dict[str, Any]] = {200: {"description": "A file", "content": {"*/*": {}}}}

router = APIRouter(prefix="/runs/{run}", tags=["Results"])


@router.post("/classify")
async def classify(service: Served, path: RunPath, asked: Texts) -> list[Assignment]:
    """File new texts under a finished run's nodes. No chat model is asked."""
    return await service.errands.do(partial(classify_texts, service.gate, path, asked.texts))


@router.get("/export", response_class=FileResponse, responses=_FILE)
async def export(
    service: Served, path: RunPath, format: Annotated[str, Query(json_schema_extra={"enum": list(FORMATS)})]
) -> FileResponse:
    """The taxonomy, or its mentions, in another format."""
    format = format_for(format, Path())
    stem = f"{path.name}{'-assignments' * (format == 'assignments')}"
    return await _written(service, stem, FORMATS[format], partial(taxoloom.export, path, format, progress=False))


@router.get("/counts", response_class=FileResponse, responses=_FILE)
async def counts(
    service: Served,
    path: RunPath,
    by: Annotated[str, Query(max_length=200, description="A column, `folder`, `document` or `COLUMN:year`.")],
    format: Literal["xlsx", "csv"] = "xlsx",
) -> FileResponse:
    """A spreadsheet of each node's mentions, and their share, in each book or other group of documents."""
    write = partial(taxoloom.counts, path, by, progress=False)
    return await _written(service, f"{path.name}-counts", FORMATS[format], write)


@router.get("/downloads/{name}", response_class=FileResponse, responses=_FILE)
def download(path: RunPath, name: str) -> FileResponse:
    """One of the run's `downloads`: its three results, or the batch requests that wait for answers."""
    with RunFolder(path) as folder:
        if (file := downloads_of(folder).get(name)) is None:
            raise NotFound(f"This run has no file {name!r} to download.")
    return FileResponse(file, headers=_INERT, filename=name)


async def _written(service: Service, stem: str, format: Format, write: Callable[..., object]) -> FileResponse:
    """The file that `write` makes at `out`, which is deleted once it is sent."""
    scratch = TemporaryDirectory(dir=service.workspace.scratch)
    file = Path(scratch.name, stem + format.suffix)
    try:
        await service.errands.do(partial(write, out=file))
    except BaseException:
        scratch.cleanup()
        raise
    return FileResponse(file, 200, _INERT, format.media_type, BackgroundTask(scratch.cleanup), file.name)
