"""Batch requests and answers as files that the user carries to a provider or a cluster."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from taxoloom.errors import RunPaused
from taxoloom.llm.batch_queue import BatchQueue
from taxoloom.llm.endpoint import ChatEndpoint
from taxoloom.runs.folder import RunFolder, replacing
from taxoloom.textfiles import open_utf8

_FOLDER = "batch"


def hand_over(folder: RunFolder, endpoints: Iterable[ChatEndpoint], way_on: str) -> RunPaused | None:
    """Writes the waiting requests of the models that have no Batch API, and gives the pause if there are any."""
    files = _write_requests(folder, [endpoint.name for endpoint in endpoints if not endpoint.uses_batch_api])
    if not files:
        return None
    return RunPaused(
        f"{BatchQueue(folder.db).waiting_count():,} requests wait for answers in {', '.join(map(str, files))}. "
        f"Have them answered as an OpenAI-style batch, then {way_on} with --answers FILE"
    )


def _write_requests(folder: RunFolder, models: Iterable[str]) -> list[Path]:
    """One file for each model, or more past the API's limits. Only waiting requests are ever in the folder."""
    clear_requests(folder)
    (folder.path / _FOLDER).mkdir(exist_ok=True)
    written: list[Path] = []
    for model in models:
        for lines in BatchQueue(folder.db).files(model):
            label = re.sub(r"[^\w-]", "_", model)
            written.append(folder.path / _FOLDER / f"requests-{len(written) + 1}-{label}.jsonl")
            with replacing(written[-1]) as partial:
                partial.write_bytes(b"".join(lines.values()))
    return written


def clear_requests(folder: RunFolder) -> None:
    for file in request_files(folder):
        file.unlink()


def request_files(folder: RunFolder) -> list[Path]:
    ours = re.compile(r"requests-\d+-[\w-]*\.jsonl")
    # An answers file that the user saved here under a like name is not ours to remove.
    return sorted(
        file for file in folder.path.glob(f"{_FOLDER}/*") if ours.fullmatch(file.name) and _holds_requests(file)
    )


def read_answers(folder: RunFolder, file: Path, endpoints: Mapping[str, ChatEndpoint]) -> str:
    """Take a file's answers, and say what was in it."""
    with open_utf8(file, "answers file") as lines:
        tally, problem = BatchQueue(folder.db).take_answers(lines, str(file), endpoints)
    counts = ", ".join(f"{count:,} {what}" for what, count in tally.items()) or "none"
    return f"Answers in {file}: {counts}." + (f" Last problem: {problem}" if problem else "")


def _holds_requests(file: Path) -> bool:
    with file.open("rb") as opened:
        return b'"method":"POST"' in opened.read(100)
