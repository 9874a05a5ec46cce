"""The bodies that the API takes."""

import json
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, JsonValue, StringConstraints, model_validator

from taxoloom.runs.history import Stage
from taxoloom.taxonomy.changes import Change

Settings = dict[str, JsonValue]
Offset = Annotated[int, Field(ge=0, le=10**9)]
Limit = Annotated[int, Field(ge=1, le=500)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _can_be_stored(cls, given: object) -> object:
        """Python's JSON parser lets through NaN and lone surrogates, which nothing after it can write."""
        json.dumps(given, ensure_ascii=False, allow_nan=False, default=str).encode()
        return given


class Proposal(Body):
    config: Settings = Field(examples=[{"corpus": "uploads/reviews.csv", "extract": "none"}])
    """A config's keys. Paths are relative to the workspace, and `models` lists names from `/api/server`."""


class NewRun(Proposal):
    name: Name | None = None
    """Names the run's folder; a number is added if it is taken. By default, the corpus's name."""


class Resumption(Body):
    overrides: Settings = Field({}, examples=[{"budget.tokens": 2_000_000}])
    """Settings to change, as with `--set`."""
    answers: list[str] = Field([], max_length=100)
    """Files of batch answers in the workspace."""
    version: int | None = None
    """The version of the tree that was reviewed. If the tree has changed since, nothing is approved."""


class Fork(Body):
    from_stage: Stage
    """The first stage to do again."""
    name: Name | None = None
    """The new run's name."""
    overrides: Settings = Field({}, examples=[{"shape.depth": 2}])
    """Settings to change, as with `--set`."""


class Edits(Body):
    version: int
    """The version of the tree that these changes were made on."""
    changes: list[Change] = Field(
        min_length=1, max_length=1000, examples=[[{"op": "rename", "node": "n1", "name": "Billing"}]]
    )
    """All are made, or none. A node is an id, a unique name or a path."""


class Undo(Body):
    version: int
    """The version of the tree to go back from."""
    steps: int = Field(1, ge=1, le=1000)


class Texts(Body):
    texts: list[str] = Field(min_length=1, max_length=1000, examples=[["The app crashes when I log in."]])
