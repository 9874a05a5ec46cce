"""What a run told its workers. It lies beside the database, since a fork or an update copies that."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from taxoloom.runs.folder import replacing

NOTES_FILE = "notes.json"

_NOTES = TypeAdapter(list[str])
_KEPT = 50


def read_notes(run: Path) -> list[str]:
    try:
        return _NOTES.validate_json((run / NOTES_FILE).read_bytes())
    except (OSError, ValidationError):
        return []


def add_notes(run: Path, new: Sequence[str]) -> None:
    """A note that is repeated, as on each resuming, moves to the end."""
    told = dict.fromkeys(note.encode(errors="replace").decode() for note in new)
    notes = [*(note for note in read_notes(run) if note not in told), *told]
    with replacing(run / NOTES_FILE) as partial:
        partial.write_bytes(_NOTES.dump_json(notes[-_KEPT:]))
