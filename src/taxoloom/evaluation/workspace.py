"""Where an evaluation works: a folder like a run's, so that its calls are traced, cached, budgeted and batched."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from taxoloom.agents.context import Run, open_run
from taxoloom.agents.inducer.extractor import extract
from taxoloom.config.models import Server
from taxoloom.config.schema import Config
from taxoloom.corpus.document import Document
from taxoloom.errors import RunPaused, resumable
from taxoloom.evaluation.judge import begin_asking
from taxoloom.llm.batch_files import clear_requests, hand_over, read_answers
from taxoloom.llm.batch_queue import BatchQueue
from taxoloom.llm.endpoint import chat_endpoints
from taxoloom.runs.progress import Progress
from taxoloom.runs.working import recording_state, side_folder


@dataclass(frozen=True)
class Workspace:
    run: Run
    embedder_name: str

    def heldout_items(self, documents: Sequence[Document]) -> list[str]:
        """The distinct event types that the extractor finds, or the documents themselves."""
        run = self.run
        # A copy starts with nothing cached, so it reads these texts and learns their language.
        reader = replace(run)
        reader.texts, reader.embedder = [document.text for document in documents], run.embedder
        if not run.finds_events:
            return reader.distinct_texts
        if not run.is_local:
            reader.panel = run.panel
        run.folder.calls.step = 0
        begin_asking(run, "extractor")
        extract(reader)
        return [raw.label for raw in reader.types.values()]

    def waiting(self, pause: RunPaused) -> RunPaused:
        """Writes the requests of all roles, and says how to go on."""
        folder, endpoints = self.run.folder, chat_endpoints(self.run.config).values()
        return hand_over(folder, endpoints, "repeat this command") or RunPaused(
            f"{pause}\nAn evaluation is resumed by repeating its command, which also takes --set."
        )


@contextmanager
def open_workspace(
    out: Path | None,
    config: Config,
    prompts: dict[str, str],
    texts: Sequence[str],
    answers: Sequence[Path],
    progress: Progress,
) -> Iterator[Workspace]:
    """`texts` choose the embedder, as a run's corpus does, and teach the one for Classical Chinese."""
    with ExitStack() as stack:
        folder = stack.enter_context(side_folder(out or Path(stack.enter_context(TemporaryDirectory())), "evaluation"))
        stack.enter_context(recording_state(folder))
        folder.set_facts(config=config.model_dump(mode="json"), prompts=prompts)
        folder.calls.stage = "evaluate"
        if out:
            stack.enter_context(resumable("To go on, repeat this call."))
            progress.opened(folder.path, folder.calls.usage())
        for file in answers:
            progress.tell(read_answers(folder, file, chat_endpoints(config)))
        # Other trees may be compared this time; the requests that are still needed are queued again.
        BatchQueue(folder.db).drop_unsent()
        digest = hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:8]
        folder.vectors_file = folder.path / f"vectors-{digest}.db"
        run = stack.enter_context(open_run(config, folder, progress))
        run.texts = list(texts)
        name = run.embedder.name
        if config.embeddings is None and run.language == "classical_chinese":
            name += f" ({sum(map(len, texts)):,} characters, digest {digest})"
        yield Workspace(run, name)
        clear_requests(folder)


def calls_servers(config: Config) -> bool:
    return bool(config.models) or isinstance(config.embeddings, Server)
