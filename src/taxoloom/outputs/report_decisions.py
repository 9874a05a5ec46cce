"""Who decided what: each node's history, and the work of each agent."""

from collections import defaultdict
from typing import Any, NamedTuple

from taxoloom.runs.calls import USABLE
from taxoloom.runs.folder import RunFolder

_MODEL = "CASE source WHEN 'local' THEN NULL ELSE model END"


class Decision(NamedTuple):
    summary: str
    agent: str
    model: str | None
    """None where no model was asked."""
    call: int | None


def histories(folder: RunFolder) -> dict[str, list[Decision]]:
    """The edits of each node, oldest first, credited as the trace credits them."""
    deciders = {call: who for call, *who in folder.db.execute(f"SELECT id, agent, {_MODEL} FROM calls")}
    by_node = defaultdict(list)
    for change in folder.history.changes():
        agent, model = deciders.get(change.call, (change.agent, None))
        for node in filter(None, (change.node, change.target)):
            by_node[node].append(Decision(change.summary, agent, model, change.call))
    return by_node


def work_by_agent(folder: RunFolder) -> list[dict[str, Any]]:
    """A row for each stage, agent and model, in the order in which they began."""
    rows = folder.db.execute(
        f"""SELECT stage, agent, {_MODEL} AS model, count(*) AS calls, sum(outcome NOT IN (?, ?)) AS failed
        FROM calls WHERE used GROUP BY 1, 2, 3 ORDER BY min(step), 2, 3""",
        USABLE,
    )
    return [dict(row) for row in rows]
