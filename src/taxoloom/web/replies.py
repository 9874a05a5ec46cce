"""What the API answers, where no model of the package says it already."""

from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, JsonValue

from taxoloom.config.models import Budget
from taxoloom.runs.calls import Outcome, Source
from taxoloom.runs.status import RunState, Status

Item = TypeVar("Item")


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)


class Problem(Reply):
    detail: str
    """What is wrong and what to do, written for the user."""


class Page(Reply, Generic[Item]):
    total: int
    items: list[Item]


class OfferedModel(Reply):
    name: str
    """What a config's `models` calls it."""
    model: str
    priced: bool
    batch: bool


class Server(Reply):
    version: str
    workspace: str
    """The folder's name."""
    upload_limit: int
    """The most bytes in one upload."""
    workers: int
    queue_limit: int
    models: list[OfferedModel]
    methods: list[str]
    formats: list[str]


class Entry(Reply):
    path: str
    """Relative to the workspace, as a config takes it."""
    name: str
    kind: Literal["file", "folder", "run"]
    size: int | None
    """A file's bytes."""


class CorpusPreview(Reply):
    path: str
    files: int
    columns: list[str]
    """Those of its tables."""
    documents: int | None = None
    """Null for a corpus so large that only a sample was read."""
    samples: list[str] = []
    """The beginnings of a few documents."""
    config: dict[str, JsonValue] | None = None
    """A config that suits it, ready to submit."""
    notes: list[str] = []
    problem: str | None = None
    """Why it cannot be read as it stands, such as that the text column must be named."""


class Live(Reply):
    stage: str | None = None
    agent: str | None = None
    done: int = 0
    total: int | None = None
    """The items that the step has turned to."""


class Run(Reply):
    id: str
    state: RunState | Literal["queued"]
    waiting_for: str | None = None
    """Why it is paused or failed, and what to do."""
    queue_position: int | None = None
    """From 1, while it waits for a worker."""
    subject: str | None = None
    method: str | None = None
    extract: str | None = None
    review_points: list[str] = []
    budget: Budget = Budget()
    version: int = 0
    """Rises with every change of the tree. An edit names the version that it was made on."""
    nodes: int = 0
    trees: list[str] = []
    """The stages whose tree can be read."""
    downloads: list[str] = []
    notes: list[str] = []
    """What the run had to say while a server worked on it, the latest last."""
    modified: float = 0
    """In seconds since 1970."""
    live: Live | None = None
    """While one of this server's workers has it."""
    status: Status | None = None
    """As `taxoloom status --json` gives it. Null until the run has its folder."""

    @property
    def is_active(self) -> bool:
        return self.state in ("running", "queued")


class Match(Reply):
    id: str
    name: str
    path: list[str]
    """The names above it, from the top level down."""
    count: int
    why: str | None
    """The raw type or definition that matched, unless the name did."""


class CallSummary(Reply):
    id: int
    stage: str
    step: int
    agent: str
    model: str
    source: Source
    outcome: Outcome
    problem: str
    attempts: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    started: float
    seconds: float
    preview: str
    """The beginning of what was asked."""
    edits: int


class CallFilters(Reply):
    agents: list[str]
    stages: list[str]
    models: list[str]
    outcomes: list[str]


class Assignment(Reply):
    """A row as in `assignments.jsonl`."""

    model_config = ConfigDict(extra="allow")

    doc_id: str
    """The text's number, from 1."""
    node_id: str | None
    quote: str
    start: int
    end: int
    path: list[str]
    """The node's name after those above it."""
    confidence: float
    reason: str | None = None
    """Why it has no node."""
