"""Routes about the server, the workspace's files, and a config that has not been started."""

from functools import partial
from typing import get_args

from fastapi import APIRouter, Request, UploadFile
from fastapi.concurrency import run_in_threadpool

import taxoloom
from taxoloom.api.estimate import Estimate
from taxoloom.config.schema import Method
from taxoloom.outputs.formats import FORMATS
from taxoloom.web.dependencies import Served
from taxoloom.web.preview import preview
from taxoloom.web.replies import CorpusPreview, Entry, OfferedModel, Server
from taxoloom.web.requests import Proposal
from taxoloom.web.uploads import store

_MOST_FILES = 20_000

router = APIRouter(tags=["Workspace"])


@router.get("/server")
def describe_server(service: Served, request: Request) -> Server:
    """Its limits, and the models that runs may use."""
    options = service.options
    return Server(
        version=request.app.version,
        workspace=service.workspace.root.name,
        upload_limit=options.upload_limit,
        workers=options.workers,
        queue_limit=options.queue_limit,
        models=[
            OfferedModel(name=name, model=model.model, priced=bool(model.price), batch=bool(model.batch))
            for name, model in options.offer.models.items()
        ],
        methods=list(get_args(Method)),
        formats=list(FORMATS),
    )


@router.get("/files")
def list_files(service: Served, folder: str = "") -> list[Entry]:
    """What is in the workspace, or in one of its folders."""
    return service.workspace.entries(folder)


@router.post("/uploads", status_code=201, form_limits={"max_files": _MOST_FILES})
def upload(service: Served, files: list[UploadFile]) -> Entry:
    """One file or many, whose names may hold folders. They go under `uploads/`, and replace nothing."""
    workspace = service.workspace
    return workspace.entry(store(workspace, [(file.filename or "", file.file) for file in files]))


@router.post("/examples")
def copy_examples(service: Served) -> Entry:
    """Put the bundled samples in the folder `examples`, unless there is one."""
    folder = service.workspace.inside("examples")
    return service.workspace.entry(folder if folder.exists() else taxoloom.examples(folder))


@router.get("/corpus")
async def preview_corpus(
    service: Served, path: str, text: str | None = None, encoding: str | None = None
) -> CorpusPreview:
    """The columns and first texts of a file, folder or glob, and a config that suits it."""
    return await service.errands.do(partial(preview, service.gate, path, text or None, encoding or None))


@router.post("/estimate")
async def estimate(service: Served, proposal: Proposal) -> Estimate:
    """Check a config and read its files, then predict its calls, tokens and cost. Nothing is sent or written."""
    config = await run_in_threadpool(service.gate.new, proposal.config)
    return await service.errands.do(partial(taxoloom.estimate, config, progress=False))
