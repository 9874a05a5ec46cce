"""The table of calls: the resume point, the run's own cache, and the trace."""

import hashlib
import sqlite3
from dataclasses import asdict, dataclass, fields
from typing import Literal

Outcome = Literal["ok", "partial", "garbled", "cut_off", "overflow", "refused", "error"]
Source = Literal["server", "batch", "cache", "local"]

USABLE: tuple[Outcome, ...] = ("ok", "partial")


@dataclass(slots=True)
class Call:
    agent: str
    model: str
    source: Source
    instructions: str
    question: str
    reply: str = ""
    outcome: Outcome = "ok"
    problem: str = ""
    attempts: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None
    started: float = 0
    seconds: float = 0
    stage: str = ""
    step: int = 0
    id: int = 0


@dataclass(frozen=True)
class Usage:
    calls: int
    """Paid calls: neither local decisions nor replies from a cache."""
    cached_calls: int
    local_decisions: int
    failed_calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


SELECT_CALLS = f"""
    SELECT {", ".join(f"calls.{field.name}" for field in fields(Call) if field.name != "instructions")},
        instructions.text AS instructions
    FROM calls JOIN instructions ON instructions.id = calls.instructions"""


class CallLog:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.stage = ""
        self.step = 0

    def recall(self, key: str) -> Call | None:
        """The earlier call with this request, whatever came of it."""
        row = self._db.execute(f"{SELECT_CALLS} WHERE key = ?", (key,)).fetchone()
        if row is None:
            return None
        with self._db:
            self._db.execute(
                "UPDATE calls SET used = 1, stage = ?, step = ? WHERE key = ? AND NOT used",
                (self.stage, self.step, key),
            )
        return Call(**row)

    def record(self, key: str | None, call: Call, hold: int | None = None) -> Call:
        """Commit a call and, in the same transaction, drop what stood in for it."""
        call.stage, call.step = self.stage, self.step
        values = {**asdict(call), "id": None, "key": key, "used": 1}
        with self._db:
            self._db.execute("INSERT OR IGNORE INTO instructions (text) VALUES (?)", (call.instructions,))
            found = self._db.execute("SELECT id FROM instructions WHERE text = ?", (call.instructions,))
            values["instructions"] = found.fetchone()["id"]
            columns, slots = ", ".join(values), ", ".join(f":{name}" for name in values)
            call.id = self._db.execute(f"INSERT INTO calls ({columns}) VALUES ({slots})", values).lastrowid or 0
            self._db.execute("DELETE FROM holds WHERE id = ?", (hold,))
            self._db.execute("DELETE FROM batch_requests WHERE key = ?", (key,))
        return call

    def note(self, call: Call) -> int:
        """Record a local decision once, however often its step is taken."""
        key = hashlib.sha256(f"{self.step} {call.agent} {call.question} {call.reply}".encode()).hexdigest()
        return (self.recall(key) or self.record(key, call)).id

    def forget_failures(self) -> None:
        """Let this step's failed requests be asked again. They stay in the trace and in the spend."""
        with self._db:
            self._db.execute(
                "UPDATE calls SET key = NULL WHERE step = ? AND outcome NOT IN (?, ?)", (self.step, *USABLE)
            )

    def inherit(self, first_new_step: int) -> None:
        """In a fork: the parent paid for these calls, and the later ones show only if they are used again."""
        with self._db:
            self._db.execute(
                """UPDATE calls SET used = used AND step < ?, input_tokens = 0, output_tokens = 0, cached_tokens = 0,
                    cost = NULL, source = CASE source WHEN 'local' THEN 'local' ELSE 'cache' END""",
                (first_new_step,),
            )
            for table in ("holds", "batch_requests", "batch_uploads"):
                self._db.execute(f"DELETE FROM {table}")

    def last_id(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) FROM calls").fetchone()[0])

    def usage(self, stage: str | None = None) -> Usage:
        row = self._db.execute(
            """SELECT total(source IN ('server', 'batch')), total(source = 'cache'), total(source = 'local'),
                total(outcome NOT IN (?, ?)), total(input_tokens), total(output_tokens), sum(cost)
            FROM calls WHERE used AND stage = coalesce(?, stage)""",
            (*USABLE, stage),
        ).fetchone()
        calls, cached, local, failed, input_tokens, output_tokens = map(int, row[:-1])
        return Usage(calls, cached, local, failed, input_tokens, output_tokens, row[-1])

    def hold(self, tokens: int, cost: float) -> int:
        """Set aside the most that a request could cost. It stays if the reply never comes."""
        with self._db:
            return self._db.execute("INSERT INTO holds VALUES (NULL, ?, ?)", (tokens, cost)).lastrowid or 0

    def release(self, hold: int) -> None:
        with self._db:
            self._db.execute("DELETE FROM holds WHERE id = ?", (hold,))

    def held(self) -> tuple[int, float]:
        tokens, cost = self._db.execute("SELECT total(tokens), total(cost) FROM holds").fetchone()
        return int(tokens), cost
