"""The steps that a run has taken, the edits of each, and the tree after each stage."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import TypeAdapter

from taxoloom.errors import UserError
from taxoloom.taxonomy.editor import LoggedEdit
from taxoloom.taxonomy.edits import Edit
from taxoloom.taxonomy.tree import Taxonomy

Stage = Literal["inducer", "expander", "enricher", "finisher", "update"]
STAGES: tuple[Stage, ...] = get_args(Stage)[:-1]
"""Those that build a taxonomy. An update comes after them, in a folder of its own."""
PERSON = "person"
"""The agent of a step that a person took, at a review or with `edit`."""


def stage_named(name: str) -> Stage:
    known: tuple[Stage, ...] = get_args(Stage)
    if stage := next((stage for stage in known if stage == name.casefold()), None):
        return stage
    raise UserError(f"There is no stage {name!r}. The stages are: {', '.join(STAGES)}.")


@dataclass(frozen=True)
class Step:
    number: int
    stage: str
    agent: str
    seconds: float
    nodes: int
    placed: int
    unplaced: int


@dataclass(frozen=True)
class Change:
    """An edit as the trace shows it."""

    step: int
    agent: str
    call: int | None
    node: str | None
    target: str | None
    summary: str


class History:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def record(self, step: Step, edits: Sequence[LoggedEdit], tree: Taxonomy) -> None:
        """A step that is taken again, after a kill just before its checkpoint, replaces its record."""
        rows = (
            (
                *(step.number, step.agent, call, getattr(edit, "node", None)),
                *(getattr(edit, "into", None), summary, edit.model_dump_json()),
            )
            for edit, summary, call in edits
        )
        with self._db:
            self._db.execute("DELETE FROM edits WHERE step = ?", (step.number,))
            self._db.executemany("INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", rows)
            self._db.execute("INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?, ?, ?, ?)", (*vars(step).values(),))
            self._keep(step, tree)
            self._raise_version()

    def version(self) -> int:
        """Rises with every step, edit and undo."""
        row = self._db.execute("SELECT value FROM facts WHERE name = 'version'").fetchone()
        return int(row["value"]) if row else 0

    def steps(self) -> list[Step]:
        return [Step(**row) for row in self._db.execute("SELECT * FROM steps ORDER BY number")]

    def stages_begun(self) -> tuple[Stage, ...]:
        """Up to the stage of the last recorded step, those that were switched off included."""
        steps = self.steps()
        return STAGES[: get_args(Stage).index(steps[-1].stage) + 1] if steps else ()

    def latest_tree(self) -> Taxonomy | None:
        row = self._db.execute("SELECT taxonomy FROM snapshots ORDER BY step DESC LIMIT 1").fetchone()
        return Taxonomy.model_validate_json(row["taxonomy"]) if row else None

    def stages_with_trees(self) -> list[Stage]:
        kept = {stage for (stage,) in self._db.execute("SELECT stage FROM snapshots")}
        return [stage for stage in get_args(Stage) if stage in kept]

    def tree_after(self, stage: str) -> Taxonomy | None:
        """As the stage's last agent left it."""
        row = self._db.execute("SELECT taxonomy FROM snapshots WHERE stage = ?", (stage,)).fetchone()
        return Taxonomy.model_validate_json(row["taxonomy"]) if row else None

    def undoable(self) -> list[Step]:
        """The steps of a person that no agent's step has followed."""
        query = """SELECT * FROM steps WHERE number > (SELECT max(number) FROM steps WHERE agent != ?)
            ORDER BY number"""
        return [Step(**row) for row in self._db.execute(query, (PERSON,))]

    def undo(self, count: int) -> None:
        """The edits that stay are made again on the agents' tree, so no copy of the tree is kept for each."""
        steps = self.undoable()
        staying, tree = steps[:-count], self.tree_after(steps[0].stage)
        assert tree
        query = "SELECT edit FROM edits WHERE step >= ? AND step < ? ORDER BY step, id"
        adapter: TypeAdapter[Edit] = TypeAdapter(Edit)
        for (edit,) in self._db.execute(query, (steps[0].number, steps[-count].number)):
            adapter.validate_json(edit).apply(tree, by_person=True)
        with self._db:
            self._forget(steps[-count].number)
            if staying:
                self._keep(staying[-1], tree)

    def changes(self, where: str = "1", *values: object) -> list[Change]:
        query = f"SELECT step, agent, call, node, target, summary FROM edits WHERE {where} ORDER BY step, id"
        return [Change(**row) for row in self._db.execute(query, values)]

    def names_given(self) -> list[tuple[str, str]]:
        """Each node with every name that it has had."""
        query = "SELECT node, json_extract(edit, '$.name') AS name FROM edits WHERE name IS NOT NULL"
        return [(node, name) for node, name in self._db.execute(query)]

    def was_edited_at(self, review: str) -> bool:
        """Whether approving this review point made edits. Unlike the config, that holds in forks and updates."""
        query = """SELECT 1 FROM edits JOIN calls ON calls.id = edits.call
            WHERE edits.agent = ? AND json_extract(question, '$.review') = ?"""
        return bool(self._db.execute(query, (PERSON, review)).fetchone())

    def rewind(self, first_new_step: int) -> None:
        with self._db:
            self._forget(first_new_step)

    def _forget(self, first_step: int) -> None:
        self._db.execute("DELETE FROM steps WHERE number >= ?", (first_step,))
        self._db.execute("DELETE FROM edits WHERE step >= ?", (first_step,))
        self._db.execute("DELETE FROM snapshots WHERE step >= ?", (first_step,))
        self._db.execute("DELETE FROM calls WHERE step >= ? AND agent = ?", (first_step, PERSON))
        self._raise_version()

    def _keep(self, step: Step, tree: Taxonomy) -> None:
        label = f"{step.stage}, edited" if step.agent == PERSON else step.stage
        snapshot = (label, step.number, tree.model_dump_json(exclude_defaults=True))
        self._db.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?)", snapshot)

    def _raise_version(self) -> None:
        self._db.execute("INSERT OR REPLACE INTO facts VALUES ('version', ?)", (str(self.version() + 1),))
