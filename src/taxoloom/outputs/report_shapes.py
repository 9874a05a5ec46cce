"""What the explorer reads, from `report.html` and from the service alike."""

from typing import Literal, NamedTuple

from pydantic import BaseModel


class Branch(BaseModel):
    id: str
    name: str
    definition: str
    origin: str
    count: int
    """Mentions at or below this node."""
    pinned: bool
    types: list[tuple[str, int]]
    """The raw types of the mentions at this node itself, the most frequent first."""
    children: list["Branch"]


class Unplaced(BaseModel):
    id: str
    reason: str
    count: int
    types: list[tuple[str, int]]


class Column(BaseModel):
    name: str
    values: list[str]
    totals: list[int]
    """All placed mentions, for each value."""


class Work(BaseModel):
    stage: str
    agent: str
    model: str | None
    """None where no model was asked."""
    calls: int
    failed: int


class StageSwitch(BaseModel):
    name: str
    off: bool


class Summary(BaseModel):
    """Without times, paths or servers' addresses, since a report is passed around."""

    mode: Literal["local", "models"]
    unit: Literal["mention", "document"]
    documents: int
    calls: int
    tokens: int
    stages: list[StageSwitch]
    work: list[Work]


class Outline(BaseModel):
    """All that the explorer needs at once."""

    root: Branch
    unplaced: list[Unplaced]
    columns: list[Column]
    run: Summary
    changes_by_hand: int
    language: str
    """From it a browser picks the shapes of Chinese characters, and the place of their punctuation."""
    simplified: dict[str, str]
    """Other forms of the Chinese characters that can be searched for, each with its simplified form."""
    version: int
    """Rises with every change of the run's tree."""
    snapshots: list[str]
    """The stages whose trees can be shown."""


class Passage(NamedTuple):
    document: str
    before: str
    trigger: str
    after: str


class Decision(BaseModel):
    summary: str
    agent: str
    model: str | None
    """None where no model was asked."""
    call: int | None


class Detail(BaseModel):
    """What the explorer needs of one node, or of one reason for being unplaced."""

    passages: list[Passage]
    """The first in a fixed random order, and so a fair sample."""
    counts: list[list[int]] = []
    """For each of the outline's columns, by value."""
    terms: list[str] = []
    """The phrases that TopicExpan gave the node, the best first."""
    history: list[Decision] = []
    edits_left_out: int = 0
