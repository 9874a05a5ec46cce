"""Settings that a run will not use. They are told and not refused, so that one config serves several methods."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from taxoloom.config.schema import SEED_METHODS, Config

_FOR_MODELS = (
    "language",
    "prompts",
    "duplicate_similarity",
    "filter.context",
    "filter.agreement",
    "filter.max_read",
    "filter.rounds",
    "inducer.chunk_tokens",
    "inducer.read_documents",
    "expander.max_new_nodes",
)
_FOR_EVENTS = ("inducer.chunk_tokens", "agents.extractor", "prompts.extractor")
_FOR_ITEMS = ("inducer.read_documents", "agents.namer", "prompts.namer")
_FOR_LATER_STAGES = ("expander", "enricher", "shape", "duplicate_similarity")


def unused_settings(config: Config) -> list[str]:
    """A sentence for each reason. A setting is named once, and only if it differs from its default."""
    waiting, sentences = list(_changed(config)), []
    for reason, keys in _reasons(config):
        if unused := [name for name in waiting if any(f"{name}.".startswith(f"{key}.") for key in keys)]:
            waiting = [name for name in waiting if name not in unused]
            sentences.append(f"This run does not use {', '.join(f'`{name}`' for name in unused)}, since {reason}.")
    return sentences


def _reasons(config: Config) -> Iterator[tuple[str, Sequence[str]]]:
    others = [method for method in SEED_METHODS if method != config.method]
    if config.method != "chisagent":
        # The finisher groups a crowded family in the inducer's rounds.
        has_rounds = config.shape.max_children and not config.is_baseline
        others += ["inducer.fewer_than"] if has_rounds else ["inducer.fewer_than", "inducer.max_rounds"]
    if config.method in SEED_METHODS:
        others += [*_FOR_EVENTS, *_FOR_ITEMS]
    if config.is_baseline:
        others += _FOR_LATER_STAGES
    if config.method == "prompt_corpus":
        others += ["domains"]
    yield f"its method is {config.method}", others
    yield f"it has `extract: {config.extract}`", _FOR_ITEMS if config.extract == "events" else _FOR_EVENTS
    if config.models:
        yield "a model does the filtering", ["filter.min_similarity"]
        idle = [f"models.{name}" for name in config.models if name not in config.models_in_use()]
        yield "only the first model plays the roles that `agents` does not name", idle
    else:
        yield "it has no model", _FOR_MODELS


def _changed(section: BaseModel, prefix: str = "") -> Iterator[str]:
    for name, value in section:
        if isinstance(value, BaseModel):
            yield from _changed(value, f"{prefix}{name}.")
        elif isinstance(value, dict):
            yield from (f"{prefix}{name}.{key}" for key in value)
        elif name != "enabled" and value != type(section).model_fields[name].default:
            yield prefix + name
