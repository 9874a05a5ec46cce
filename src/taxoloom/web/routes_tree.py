"""Routes that read and change a run's tree. `stage` asks for the tree as that stage left it."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool

from taxoloom.api.edit import Edited, edit
from taxoloom.outputs.report_shapes import Detail, Outline, Passage, Unplaced
from taxoloom.outputs.report_view import Sieve
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.history import Stage
from taxoloom.taxonomy.nested import Node
from taxoloom.web.dependencies import RunId, RunPath, Served
from taxoloom.web.errors import Busy
from taxoloom.web.replies import Match, Page
from taxoloom.web.requests import Edits, Limit, Offset, Undo
from taxoloom.web.service import Service

AfterStage = Annotated[Stage | None, Query(description="The tree as this stage left it. By default, the latest.")]

router = APIRouter(prefix="/runs/{run}", tags=["Tree"])


@router.get("/tree", response_model=Node)
def read_tree(service: Served, path: RunPath, stage: AfterStage = None) -> Response:
    """As in `taxonomy.json`, as far as the run has got."""
    with RunFolder(path) as folder:
        return Response(service.trees.of(folder, stage).taxonomy_json, media_type="application/json")


@router.get("/outline", response_model=Outline)
def read_outline(service: Served, path: RunPath, stage: AfterStage = None) -> Response:
    """The tree with its version, and all else that the explorer needs at once."""
    with RunFolder(path) as folder:
        return Response(service.trees.of(folder, stage).outline_json, media_type="application/json")


@router.get("/search")
def search(
    service: Served,
    path: RunPath,
    q: Annotated[str, Query(max_length=200)],
    limit: Limit = 50,
    stage: AfterStage = None,
) -> Page[Match]:
    """Nodes that have every word in their name, raw types or definition, in any case and either Chinese script."""
    with RunFolder(path) as folder:
        return service.trees.of(folder, stage).search(q, limit)


@router.get("/nodes/{node:path}")
def read_node(service: Served, path: RunPath, node: str, stage: AfterStage = None) -> Detail:
    """A node's passages, counts and history, by its id. An unplaced group has passages only."""
    with RunFolder(path) as folder:
        tree = service.trees.of(folder, stage)
        return tree.view.detail(folder, tree.require(node))


@router.get("/passages")
def list_passages(
    service: Served,
    path: RunPath,
    node: str,
    q: Annotated[str, Query(max_length=200, description="Every word, in any case and either Chinese script.")] = "",
    type: Annotated[str | None, Query(description="Only this raw type, as the outline names it.")] = None,
    column: Annotated[
        str | None, Query(description="Only documents with `value` in this column of the outline.")
    ] = None,
    value: str = "",
    offset: Offset = 0,
    limit: Limit = 50,
    stage: AfterStage = None,
) -> Page[Passage]:
    """The evidence at or below a node, or of an unplaced group: document, text before, trigger, text after."""
    with RunFolder(path) as folder:
        tree, sieve = service.trees.of(folder, stage), Sieve(q, type, column, value)
        total = len(tree.view.sifted(folder, tree.require(node), sieve))
        return Page(total=total, items=tree.view.passages(folder, node, offset, limit, sieve))


@router.get("/unplaced")
def list_unplaced(service: Served, path: RunPath, stage: AfterStage = None) -> list[Unplaced]:
    """What went nowhere, grouped by the reason."""
    with RunFolder(path) as folder:
        return service.trees.of(folder, stage).view.outline.unplaced


@router.post("/edits")
async def edit_tree(service: Served, run: RunId, path: RunPath, edits: Edits) -> Edited:
    """Change a run that is done or waits for a review. If `version` is not the latest, the reply is 409."""
    if any(change.op == "split" for change in edits.changes):
        await run_in_threadpool(service.gate.stored, path)
    return await _in_turn(service, run, partial(edit, path, edits.changes, version=edits.version))


@router.post("/undo")
async def undo_edits(service: Served, run: RunId, path: RunPath, undo: Undo) -> Edited:
    """Take back the last edits. If `version` is not the latest, the reply is 409."""
    return await _in_turn(service, run, partial(edit, path, undo=undo.steps, version=undo.version))


async def _in_turn(service: Service, run: str, change: Callable[[], Edited]) -> Edited:
    """Of two edits at once, the second waits, and then learns that the version has moved on."""
    async with service.editing[run]:
        if (await run_in_threadpool(service.overview.one, run)).is_active:
            raise Busy(f"{run} is at work. It can be edited when it is done, or waits for a review.")
        return await service.errands.do(change)
