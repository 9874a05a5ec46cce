"""Calls, as `taxoloom trace` prints them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from taxoloom.terminal import Aside, money, table

if TYPE_CHECKING:
    from taxoloom.runs.trace import Trace, TraceEntry


def trace_lines(entries: "Trace") -> Iterator[str]:
    if not entries:
        yield Aside("No call matches.")
    elif entries.is_one_call:
        yield from call_lines(entries[0])
    else:
        yield from (_history if entries.is_of_a_node else _listed)(entries)
        yield Aside(f"See a prompt and its reply with: taxoloom trace {entries.folder} CALL_ID")


def _listed(entries: Sequence["TraceEntry"]) -> Iterator[str]:
    rows = [
        (
            *(str(e.id), e.stage, e.agent, e.model, e.source, f"{e.outcome} {e.problem[:60]}".strip()),
            *(e.attempts, e.input_tokens + e.output_tokens, f"{e.seconds:.1f}", len(e.edits)),
        )
        for e in entries
    ]
    yield from table(
        ("call", "stage", "agent", "model", "source", "outcome", "attempts", "tokens", "seconds", "edits"),
        rows,
        left=6,
    )


def _history(entries: Sequence["TraceEntry"]) -> Iterator[str]:
    for entry in entries:
        yield f"call {entry.id}: {entry.stage}, {entry.agent} ({entry.model})"
        for edit in entry.edits:
            yield f"  {edit.summary}"


def call_lines(entry: "TraceEntry") -> Iterator[str]:
    yield f"call {entry.id}: {entry.stage}, {entry.agent} ({entry.model}, {entry.source})"
    yield f"outcome: {entry.outcome} {entry.problem}".rstrip()
    yield (
        f"attempts: {entry.attempts}, seconds: {entry.seconds:.2f}, tokens: {entry.input_tokens:,} in and "
        f"{entry.output_tokens:,} out, cost: {money(entry.cost)}"
    )
    for message in entry.prompt:
        yield f"\n--- prompt ({message.role})\n{message.content}"
    yield f"\n--- reply\n{entry.reply}\n\n--- edits"
    yield "\n".join(edit.summary for edit in entry.edits) or "none"
