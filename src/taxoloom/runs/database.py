"""Opening a run's SQLite file, and its schema as named migrations."""

import sqlite3
from pathlib import Path

from taxoloom.errors import UserError

# Never change a migration that has been released: add another.
_MIGRATIONS = {
    "first": """
        CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
        CREATE TABLE documents (
            position INTEGER PRIMARY KEY, id TEXT NOT NULL, text TEXT NOT NULL, metadata TEXT, labels TEXT);
        CREATE TABLE types (
            key TEXT PRIMARY KEY, label TEXT NOT NULL, definition TEXT NOT NULL, count INTEGER NOT NULL,
            samples TEXT NOT NULL, vector BLOB NOT NULL, call INTEGER);
        CREATE TABLE mentions (
            id INTEGER PRIMARY KEY, document INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL,
            type TEXT NOT NULL);
        CREATE TABLE gaps (
            document INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, reason TEXT NOT NULL);
        CREATE TABLE instructions (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);
        CREATE TABLE calls (
            id INTEGER PRIMARY KEY, key TEXT UNIQUE, used INTEGER NOT NULL, stage TEXT NOT NULL,
            step INTEGER NOT NULL, agent TEXT NOT NULL, model TEXT NOT NULL, source TEXT NOT NULL,
            outcome TEXT NOT NULL, problem TEXT NOT NULL, attempts INTEGER NOT NULL,
            input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL,
            cost REAL, started REAL NOT NULL, seconds REAL NOT NULL,
            instructions INTEGER NOT NULL, question TEXT NOT NULL, reply TEXT NOT NULL);
        CREATE TABLE holds (id INTEGER PRIMARY KEY, tokens INTEGER NOT NULL, cost REAL NOT NULL);
        CREATE TABLE batch_requests (
            key TEXT PRIMARY KEY, model TEXT NOT NULL, body TEXT NOT NULL, hold INTEGER, upload TEXT, answer TEXT);
        CREATE TABLE batch_uploads (file_id TEXT PRIMARY KEY, model TEXT NOT NULL, batch_id TEXT);
        CREATE TABLE steps (
            number INTEGER PRIMARY KEY, stage TEXT NOT NULL, agent TEXT NOT NULL, seconds REAL NOT NULL,
            nodes INTEGER NOT NULL, placed INTEGER NOT NULL, unplaced INTEGER NOT NULL);
        CREATE TABLE snapshots (stage TEXT PRIMARY KEY, step INTEGER NOT NULL, taxonomy TEXT NOT NULL);
        CREATE TABLE edits (
            id INTEGER PRIMARY KEY, step INTEGER NOT NULL, agent TEXT NOT NULL, call INTEGER,
            node TEXT, target TEXT, summary TEXT NOT NULL, edit TEXT NOT NULL);
        CREATE INDEX edits_by_call ON edits (call);
        CREATE INDEX edits_by_node ON edits (node);
        CREATE INDEX edits_by_target ON edits (target);
    """,
    "filter and spans": """
        CREATE TABLE dropped (document INTEGER PRIMARY KEY, reason TEXT NOT NULL);
        CREATE TABLE spans (document INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, reason TEXT);
    """,
    # Pages of the trace, and sums of the spend, then read no prompt.
    "calls in order": """
        CREATE INDEX IF NOT EXISTS calls_in_order
            ON calls (step, id, used, stage, agent, model, source, outcome, input_tokens, output_tokens, cost);
    """,
}


def connect(path: Path) -> sqlite3.Connection:
    """A connection on which each commit survives `kill -9`, and readers never block the writer."""
    # The graph's thread and the model calls' thread take turns; they never use it at once.
    connection = sqlite3.connect(path, timeout=30, check_same_thread=False)
    try:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
    except sqlite3.DatabaseError as error:
        connection.close()
        raise UserError(f"Cannot open {path}: {error}.") from None
    return connection


def open_run_database(path: Path) -> sqlite3.Connection:
    connection = connect(path)
    connection.row_factory = sqlite3.Row
    (applied,) = connection.execute("PRAGMA user_version").fetchone()
    if applied > len(_MIGRATIONS):
        connection.close()
        raise UserError(f"{path.parent} was made by a newer Taxoloom. Upgrade to open it.")
    for version, script in list(enumerate(_MIGRATIONS.values(), start=1))[applied:]:
        connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {version}; COMMIT;")
    return connection
