"""What each agent was asked, what it answered, and what that did to the tree."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path

from pydantic import BaseModel

from taxoloom.errors import UserError
from taxoloom.runs.calls import SELECT_CALLS, Call, Outcome, Source
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.history import Change, stage_named
from taxoloom.runs.naming import path_of_run
from taxoloom.runs.trace_text import call_lines, trace_lines
from taxoloom.taxonomy.changes import names_near
from taxoloom.taxonomy.names import name_key
from taxoloom.terminal import Shown


class Message(BaseModel):
    role: str
    content: str


class TraceEntry(Shown, BaseModel):
    id: int
    stage: str
    step: int
    agent: str
    model: str
    source: Source
    outcome: Outcome
    problem: str
    attempts: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cost: float | None
    started: float
    seconds: float
    prompt: list[Message]
    reply: str
    edits: list[Change]

    def printout(self) -> Iterator[str]:
        return call_lines(self)


class Trace(Shown, list[TraceEntry]):
    def __init__(self, entries: Sequence[TraceEntry], folder: Path, *, is_one_call: bool, is_of_a_node: bool) -> None:
        super().__init__(entries)
        self.folder, self.is_one_call, self.is_of_a_node = folder, is_one_call, is_of_a_node

    def printout(self) -> Iterator[str]:
        return trace_lines(self)


def trace(
    run: str | PathLike[str],
    call: int | None = None,
    *,
    agent: str | None = None,
    stage: str | None = None,
    node: str | None = None,
    failed: bool = False,
) -> Trace:
    """Calls in order. With `node`, a name or an id: the calls that changed it, with only its edits."""
    with RunFolder(path_of_run(run)) as folder:
        conditions = {"used = ?": 1, "calls.id = ?": call, "agent = ?": agent and _agent_named(folder, agent)}
        conditions |= {"stage = ?": stage and stage_named(stage), "outcome != ?": "ok" if failed else None}
        changes = _changes(folder, call, node)
        if node:
            conditions["calls.id IN (SELECT value FROM json_each(?))"] = json.dumps([c.call for c in changes])
        given = {condition: value for condition, value in conditions.items() if value is not None}
        query = f"{SELECT_CALLS} WHERE {' AND '.join(given)} ORDER BY step, calls.id"
        calls = [Call(**row) for row in folder.db.execute(query, list(given.values()))]
    if call is not None and not calls:
        raise UserError(f"The run has no call {call} that matches. List the calls with: taxoloom trace {folder.path}")
    return Trace(_entries(calls, changes), folder.path, is_one_call=call is not None, is_of_a_node=bool(node))


def _changes(folder: RunFolder, call: int | None, node: str | None) -> list[Change]:
    if node:
        nodes = json.dumps(_nodes_named(folder, node))
        within = "IN (SELECT value FROM json_each(?))"
        return folder.history.changes(f"node {within} OR target {within}", nodes, nodes)
    return folder.history.changes() if call is None else folder.history.changes("call = ?", call)


def _nodes_named(folder: RunFolder, wanted: str) -> list[str]:
    """Under any name that they have had, removed nodes included."""
    tree = folder.history.latest_tree()
    named = folder.history.names_given() + [(node, c.name) for node, c in (tree.nodes if tree else {}).items()]
    if nodes := sorted({node for node, name in named if wanted == node or name_key(wanted) == name_key(name)}):
        return nodes
    close = names_near(wanted, sorted({name for _, name in named}))
    raise UserError(f"No node has been named {wanted!r}." + (f" Nearest: {'; '.join(close)}." if close else ""))


def _agent_named(folder: RunFolder, wanted: str) -> str:
    agents = [row["agent"] for row in folder.db.execute("SELECT agent FROM calls UNION SELECT agent FROM steps")]
    if (agent := wanted.casefold().replace("-", "_")) in agents:
        return agent
    raise UserError(f"No agent {wanted!r} has worked in this run. These have: {', '.join(agents) or 'none yet'}.")


def _entries(calls: Sequence[Call], changes: Sequence[Change]) -> list[TraceEntry]:
    caused = defaultdict(list)
    for change in changes:
        caused[change.call].append(change)
    return [
        TraceEntry(
            **asdict(call),
            prompt=[
                Message(role="system", content=call.instructions),
                Message(role="user", content=call.question),
            ],
            edits=caused[call.id],
        )
        for call in calls
    ]
