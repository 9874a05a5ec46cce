"""A run's status, as `taxoloom status` prints it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from taxoloom.runs.history import PERSON
from taxoloom.terminal import money, table

if TYPE_CHECKING:
    from taxoloom.runs.status import Status


def status_lines(found: "Status", folder: str) -> Iterator[str]:
    deciders = ", ".join(f"{name} ({model})" for name, model in found.models.items()) or "none, so the run is local"
    is_run = found.command == "run"
    holds = f"Documents: {found.documents:,}." if is_run else f"It holds the calls of `taxoloom {found.command}`."
    yield f"{folder}: {found.state}\n{holds} Models: {deciders}.\n"
    rows = [(stage.name, stage.state, stage.seconds, stage.usage) for stage in found.stages]
    rows.append(("all", found.state, sum(stage.seconds for stage in found.stages), found.usage))
    yield from table(
        (
            "stage",
            "state",
            "seconds",
            "calls",
            "cached",
            "local",
            "failed",
            "tokens in",
            "tokens out",
            "cost",
        ),
        [
            (
                *(
                    name,
                    state,
                    f"{seconds:.1f}",
                    used.calls,
                    used.cached_calls,
                    used.local_decisions,
                    used.failed_calls,
                ),
                *(used.input_tokens, used.output_tokens, money(used.cost)),
            )
            for name, state, seconds, used in rows
        ],
        left=2,
    )
    if found.checkpoints:
        last = found.checkpoints[-1]
        yield (
            f"\nCheckpoints: {len(found.checkpoints)}, the last after the {last.stage}'s {last.agent}: "
            f"{last.nodes:,} nodes, {last.placed:,} mentions placed and {last.unplaced:,} not."
        )
    if found.held_tokens:
        yield f"Requests without a reply may be billed up to {found.held_tokens:,} more tokens."
    if edits := sum(step.agent == PERSON for step in found.checkpoints):
        yield f"Edits by a person: {edits:,}. See them with: taxoloom trace {folder} --agent person"
    if found.edits_left_behind:
        yield f"This fork lacks the last {found.edits_left_behind:,} of the edits that a person made in its source."
    if found.waiting_for:
        yield found.waiting_for
    if found.state not in ("done", "running"):
        yield f"Go on with: taxoloom resume {folder}" if is_run else f"To go on, repeat the {found.command} command."
