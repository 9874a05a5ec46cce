"""An estimate, as `taxoloom estimate` prints it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from taxoloom.terminal import Aside, money, table

if TYPE_CHECKING:
    from taxoloom.api.estimate import Estimate, Spend


_FIGURES = ("calls", "tokens in", "tokens out", "cost")


def estimate_lines(found: "Estimate") -> Iterator[str]:
    if found.lines:
        yield from _in_full(found)
    else:
        yield f"Documents: {found.documents:,}. {found.assumptions[0]} It makes 0 calls and uses 0 tokens."
    yield from map(Aside, found.warnings)


def _in_full(found: "Estimate") -> Iterator[str]:
    yield f"Documents: {found.documents:,}.\n"
    rows: list[tuple[object, ...]] = []
    for stage, spend in found.stages.items():
        rows.append((stage, "", *_figures(spend)))
        rows += [(f"  {line.agent}", line.model, *_figures(line)) for line in found.lines if line.stage == stage]
    if len(found.models) > 1:
        rows += [("all stages", model, *_figures(spend)) for model, spend in found.models.items()]
    yield from table(("stage", "model", *_FIGURES), [*rows, ("total", "", *_figures(found))], left=2)
    yield "\nThis assumes:"
    for assumption in found.assumptions:
        yield f"- {assumption}"


def _figures(spend: "Spend") -> tuple[object, ...]:
    return spend.calls, spend.input_tokens, spend.output_tokens, money(spend.cost)
