"""`taxoloom estimate`"""

from typing import TYPE_CHECKING

import taxoloom
from taxoloom.cli.options import AsJson, ConfigFile, Settings
from taxoloom.cli.terminal import money, put, put_table, say

if TYPE_CHECKING:
    from taxoloom.api.estimate import Estimate, Spend

_FIGURES = ("calls", "tokens in", "tokens out", "cost")


def estimate(config: ConfigFile, settings: Settings = None, as_json: AsJson = False) -> None:
    """Predict a run's calls, tokens and cost, with no key and no paid call."""
    from taxoloom.cli.telling import Telling
    from taxoloom.config.loading import parse_overrides

    found = taxoloom.estimate(config, overrides=parse_overrides(settings or []), progress=Telling())
    if as_json:
        put(found.model_dump_json(indent=1))
    elif found.lines:
        _put_in_full(found)
    else:
        put(f"Documents: {found.documents:,}. {found.assumptions[0]} It makes 0 calls and uses 0 tokens.")
    for warning in found.warnings:
        say(warning)


def _put_in_full(found: "Estimate") -> None:
    put(f"Documents: {found.documents:,}.\n")
    rows: list[tuple[object, ...]] = []
    for stage, spend in found.stages.items():
        rows.append((stage, "", *_figures(spend)))
        rows += [(f"  {line.agent}", line.model, *_figures(line)) for line in found.lines if line.stage == stage]
    if len(found.models) > 1:
        rows += [("all stages", model, *_figures(spend)) for model, spend in found.models.items()]
    put_table(("stage", "model", *_FIGURES), [*rows, ("total", "", *_figures(found))], left=2)
    put("\nThis assumes:")
    for assumption in found.assumptions:
        put(f"- {assumption}")


def _figures(spend: "Spend") -> tuple[object, ...]:
    return spend.calls, spend.input_tokens, spend.output_tokens, money(spend.cost)
