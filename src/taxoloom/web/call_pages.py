"""A run's trace, a page at a time. Counting and skipping read only an index, never a prompt."""

from pydantic import BaseModel, ConfigDict

from taxoloom.runs.calls import Outcome
from taxoloom.runs.folder import RunFolder
from taxoloom.web.replies import CallFilters, CallSummary, Page
from taxoloom.web.requests import Limit, Offset

_PREVIEW_LENGTH = 160
_COMPUTED = {
    "preview": f"substr(question, 1, {_PREVIEW_LENGTH})",
    "edits": "(SELECT count(*) FROM edits WHERE call = calls.id)",
}
_COLUMNS = ", ".join(f"{_COMPUTED.get(name, name)} AS {name}" for name in CallSummary.model_fields)
_CONDITIONS = {
    **{name: f"{name} = :{name}" for name in ("agent", "stage", "model", "outcome")},
    "failed": "outcome != 'ok'",
    "node": "id IN (SELECT call FROM edits WHERE node = :node OR target = :node)",
}


class CallQuery(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    agent: str | None = None
    stage: str | None = None
    model: str | None = None
    outcome: Outcome | None = None
    failed: bool = False
    """Only calls whose outcome is not `ok`."""
    node: str | None = None
    """Only calls that changed the node with this id."""
    offset: Offset = 0
    limit: Limit = 50


def call_page(folder: RunFolder, query: CallQuery) -> Page[CallSummary]:
    values = query.model_dump()
    where = " AND ".join(["used", *(condition for name, condition in _CONDITIONS.items() if values[name])])
    (total,) = folder.db.execute(f"SELECT count(*) FROM calls WHERE {where}", values).fetchone()
    page = f"SELECT id FROM calls WHERE {where} ORDER BY step, id LIMIT :limit OFFSET :offset"
    rows = folder.db.execute(f"SELECT {_COLUMNS} FROM calls WHERE id IN ({page}) ORDER BY +step, id", values)
    return Page(total=total, items=[CallSummary(**row) for row in rows])


def call_filters(folder: RunFolder) -> CallFilters:
    """Each value in the order of its first call."""
    rows = folder.db.execute("SELECT DISTINCT agent, stage, model, outcome FROM calls WHERE used").fetchall()
    agents, stages, models, outcomes = (list(dict.fromkeys(row[at] for row in rows)) for at in range(4))
    return CallFilters(agents=agents, stages=stages, models=models, outcomes=outcomes)
