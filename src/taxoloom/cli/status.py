"""`taxoloom status`"""

import taxoloom
from taxoloom.cli.options import AsJson, Folder
from taxoloom.cli.terminal import money, put, put_table


def status(folder: Folder, as_json: AsJson = False) -> None:
    """Show a run's stages, checkpoints, calls, tokens and cost, and what it is waiting for."""
    from taxoloom.runs.history import PERSON

    found = taxoloom.status(folder)
    if as_json:
        put(found.model_dump_json(indent=1))
        return
    deciders = ", ".join(f"{name} ({model})" for name, model in found.models.items()) or "none, so the run is local"
    is_run = found.command == "run"
    holds = f"Documents: {found.documents:,}." if is_run else f"It holds the calls of `taxoloom {found.command}`."
    put(f"{folder}: {found.state}\n{holds} Models: {deciders}.\n")
    rows = [(stage.name, stage.state, stage.seconds, stage.usage) for stage in found.stages]
    rows.append(("all", found.state, sum(stage.seconds for stage in found.stages), found.usage))
    put_table(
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
        put(
            f"\nCheckpoints: {len(found.checkpoints)}, the last after the {last.stage}'s {last.agent}: "
            f"{last.nodes:,} nodes, {last.placed:,} mentions placed and {last.unplaced:,} not."
        )
    if found.held_tokens:
        put(f"Requests without a reply may be billed up to {found.held_tokens:,} more tokens.")
    if edits := sum(step.agent == PERSON for step in found.checkpoints):
        put(f"Edits by a person: {edits:,}. See them with: taxoloom trace {folder} --agent person")
    if found.edits_left_behind:
        put(f"This fork lacks the last {found.edits_left_behind:,} of the edits that a person made in its source.")
    if found.waiting_for:
        put(found.waiting_for)
    if found.state not in ("done", "running"):
        put(f"Go on with: taxoloom resume {folder}" if is_run else f"To go on, repeat the {found.command} command.")
