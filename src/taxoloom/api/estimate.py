"""`estimate`: what a run would ask of its models, and what that would cost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, Self

from pydantic import BaseModel, computed_field

from taxoloom.api.estimate_text import estimate_lines
from taxoloom.api.inputs import read_inputs
from taxoloom.config.loading import ConfigOrCorpus, Overrides, load_config
from taxoloom.config.models import Budget, Server
from taxoloom.config.schema import Config
from taxoloom.errors import UserError
from taxoloom.runs.history import STAGES
from taxoloom.runs.progress import Progress
from taxoloom.runs.telling import progress_from
from taxoloom.terminal import Shown

_UNKNOWN = (
    "Reasoning tokens are not counted. A model that reasons can write several times the output shown.",
    "Tokens are counted by a rule of thumb, since each model has its own tokenizer.",
    "Retries and a provider's framing of each prompt add to this; cached replies and cached prefixes take from it.",
)


class Spend(BaseModel):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In the currency of the config's prices. `None` where a model has no price."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @classmethod
    def total(cls, parts: Sequence["Spend"], **labels: object) -> Self:
        costs = [part.cost for part in parts if part.cost is not None]
        return cls(
            calls=sum(part.calls for part in parts),
            input_tokens=sum(part.input_tokens for part in parts),
            output_tokens=sum(part.output_tokens for part in parts),
            cost=sum(costs) if len(costs) == len(parts) else None,
            **labels,
        )


class Line(Spend):
    stage: str
    agent: str
    model: str
    """Its name in the config, or `embeddings`."""


class Estimate(Shown, Spend):
    mode: Literal["local", "models"]
    documents: int
    stages: dict[str, Spend]
    """The stages that are switched on."""
    models: dict[str, Spend]
    lines: list[Line]
    assumptions: list[str]
    warnings: list[str]
    pauses_at: float | None
    """The share of the work that the budget covers. `None` where it covers all."""

    def printout(self) -> Iterator[str]:
        return estimate_lines(self)


def estimate(
    config: ConfigOrCorpus,
    *,
    overrides: Overrides | None = None,
    progress: Progress | bool = True,
) -> Estimate:
    """Predict a run's calls, tokens and cost. It needs no key, sends nothing and writes nothing."""
    settings = load_config(config, overrides)
    if settings.is_baseline:
        raise UserError(f"There is no estimate for method: {settings.method}. To limit its cost, set a `budget`.")
    progress = progress_from(progress)
    inputs = read_inputs(settings, progress)
    inputs.check(progress)
    servers: dict[str, Server] = {**settings.models_in_use()}
    if isinstance(settings.embeddings, Server):
        servers["embeddings"] = settings.embeddings
    lines, assumptions = [], ["No model is configured, so the run is local and costs nothing."]
    if servers:
        from taxoloom.api.rehearsal import rehearse

        tallies, assumed = rehearse(inputs)
        assumptions = [*assumed, *_UNKNOWN]
        for (stage, agent, model), tally in tallies.items():
            price = servers[model].price
            cost = price.of(tally["input_tokens"], tally["output_tokens"]) if price else None
            lines.append(Line(stage=stage, agent=agent, model=model, cost=cost, **tally))
    by_model = defaultdict(list)
    for line in lines:
        by_model[line.model].append(line)
    unpriced = [name for name in by_model if not servers[name].price]
    covered = _covered(settings.budget, Spend.total(lines))
    return Estimate.total(
        lines,
        mode="models" if settings.models else "local",
        documents=len(inputs.documents or []),
        stages={
            stage: Spend.total([line for line in lines if line.stage == stage])
            for stage in STAGES
            if settings.runs_stage(stage)
        },
        models={model: Spend.total(own) for model, own in by_model.items()},
        lines=lines,
        assumptions=assumptions,
        warnings=_warnings(settings, covered, unpriced),
        pauses_at=min(covered.values(), default=None),
    )


def _covered(budget: Budget, total: Spend) -> dict[str, float]:
    """For each limit that is too low, the share of the work that it allows."""
    limits = (("tokens", budget.tokens, total.tokens), ("money", budget.money, total.cost or 0))
    return {key: limit / needed for key, limit, needed in limits if limit and needed > limit}


def _warnings(config: Config, covered: dict[str, float], unpriced: Sequence[str]) -> list[str]:
    warnings = [
        f"{'models.' * (name in config.models)}{name} has no price. "
        "For a cost, give it price: {input: ..., output: ...}, per million tokens."
        for name in unpriced
    ]
    for key, share in covered.items():
        warnings.append(f"This is more than budget.{key}: the run would pause at about {share:.0%} of it.")
    return warnings
