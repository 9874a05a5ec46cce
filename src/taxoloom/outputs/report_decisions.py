"""Who decided what: each node's history, and the work of each agent."""

from taxoloom.outputs.report_shapes import Decision, StageSwitch, Summary, Work
from taxoloom.runs.calls import USABLE
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.history import PERSON
from taxoloom.runs.status import status_of

_MODEL = "CASE source WHEN 'local' THEN NULL ELSE model END"


def history_of(folder: RunFolder, node: str, last_step: int, most: int) -> tuple[list[Decision], int]:
    """A node's edits, oldest first and credited as the trace credits them, and how many were left out."""
    changes = folder.history.changes("(node = ? OR target = ?) AND step <= ?", node, node, last_step)
    # The first edit made the node, and the last ones explain where it is now.
    kept = changes[:1] + changes[1:][1 - most :]
    decisions = []
    for change in kept:
        decider = folder.db.execute(f"SELECT agent, {_MODEL} FROM calls WHERE id = ?", (change.call,)).fetchone()
        agent, model = decider or (change.agent, None)
        decisions.append(Decision(summary=change.summary, agent=agent, model=model, call=change.call))
    return decisions, len(changes) - len(kept)


def summary_of(folder: RunFolder) -> Summary:
    status = status_of(folder)
    work = folder.db.execute(
        f"""SELECT stage, agent, {_MODEL} AS model, count(*) AS calls, sum(outcome NOT IN (?, ?)) AS failed
        FROM calls WHERE used AND agent != ? GROUP BY 1, 2, 3 ORDER BY min(step), 2, 3""",
        (*USABLE, PERSON),
    )
    return Summary(
        **status.model_dump(include={"mode", "documents", "calls", "tokens"}),
        unit="document" if folder.fact("config")["extract"] == "none" else "mention",
        stages=[StageSwitch(name=stage.name, off=stage.state == "off") for stage in status.stages],
        work=[Work(**row) for row in work],
    )
