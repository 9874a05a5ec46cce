"""The operator's file: the models and servers that runs may use."""

from collections.abc import Callable
from pathlib import Path

from taxoloom.config.loading import load_config
from taxoloom.config.schema import Config
from taxoloom.llm.endpoint import require_keys
from taxoloom.web.gate import OPERATORS_SETTINGS


def read_offer(file: Path | None, tell: Callable[[str], None]) -> Config:
    """It is a config, and needs no corpus."""
    offer = load_config(file or {}, {"corpus": "."})
    if unused := sorted(offer.model_fields_set - {"corpus", "models", *OPERATORS_SETTINGS}):
        tell(f"Each run sets these for itself, so they are not taken from {file}: {', '.join(unused)}.")
    for name, model in offer.models.items():
        require_keys(offer.model_copy(update={"models": {name: model}}))
    return offer
