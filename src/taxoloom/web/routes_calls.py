"""Routes that read a run's trace."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from taxoloom.errors import UserError
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.trace import TraceEntry, trace
from taxoloom.web.call_pages import CallQuery, call_filters, call_page
from taxoloom.web.dependencies import RunPath, Served
from taxoloom.web.errors import NotFound
from taxoloom.web.replies import CallFilters, CallSummary, Page

router = APIRouter(prefix="/runs/{run}/calls", tags=["Trace"])


@router.get("")
def list_calls(path: RunPath, query: Annotated[CallQuery, Query()]) -> Page[CallSummary]:
    """Model calls and local decisions, in order."""
    with RunFolder(path) as folder:
        return call_page(folder, query)


@router.get("/filters")
def list_call_filters(service: Served, path: RunPath) -> CallFilters:
    """The values that each filter can take in this run."""
    with RunFolder(path) as folder:
        stamp = folder.history.steps(), folder.calls.last_id()
        return service.call_filters.get(path, stamp, lambda: call_filters(folder))


@router.get("/{call}")
def read_call(path: RunPath, call: Annotated[int, Path(ge=1, le=10**15)]) -> TraceEntry:
    """One call: its prompt, its reply, and the edits that it caused."""
    try:
        return trace(path, call)[0]
    except UserError:
        raise NotFound(f"This run has no call {call}.") from None
