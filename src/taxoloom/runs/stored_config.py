"""The config that a run keeps of itself."""

from pydantic import ValidationError

from taxoloom.config.problems import describe
from taxoloom.config.schema import Config
from taxoloom.config.source import Source
from taxoloom.errors import UserError
from taxoloom.runs.folder import RunFolder


def stored_config(folder: RunFolder) -> Config:
    """With its defaults. The folder may be of another version."""
    try:
        return Config.model_validate(folder.fact("config", {}))
    except ValidationError as error:
        problems = describe(error, Source("Its config", {}, {}), [])
        raise UserError(
            f"This version of Taxoloom cannot use the settings of the run in {folder.path}. "
            f"Use the version that made it, or start a new run with that folder as its `seed`.\n{problems}"
        ) from None
