"""Taking a prepared run to its end, and recording how it stopped."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from taxoloom.api.review import check_review_points, pause
from taxoloom.config.schema import Config
from taxoloom.corpus.document import Document
from taxoloom.errors import resumable
from taxoloom.llm.endpoint import chat_endpoints, require_keys
from taxoloom.runs.calls import Usage
from taxoloom.runs.folder import RunFolder
from taxoloom.runs.progress import Progress
from taxoloom.runs.tree import current_tree
from taxoloom.runs.working import recording_state
from taxoloom.taxonomy.display import as_html
from taxoloom.taxonomy.nested import Node


@dataclass(frozen=True)
class Result:
    path: Path
    taxonomy: Node = field(repr=False)
    usage: Usage

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str:
        cost = "" if self.usage.cost is None else f", cost {self.usage.cost:,.4f}"
        spent = f"{self.usage.calls:,} calls, {self.usage.tokens:,} tokens{cost}"
        return f"<p>The run in <code>{escape(str(self.path))}</code>: {spent}</p>{as_html(self.taxonomy)}"


def check_ready(config: Config, documents: Sequence[Document] | None = None) -> None:
    """What would otherwise only fail after paid calls."""
    check_review_points(config)
    require_keys(config)
    if config.filter.context and documents is not None:
        from taxoloom.agents.filter import check_context_columns

        check_context_columns(config.filter, documents)
    if config.cluster:
        from taxoloom.vectors.workers import open_workers

        with open_workers(config.cluster):
            pass
    if isinstance(config.embeddings, str):
        from taxoloom.vectors.local import LocalEmbedder

        LocalEmbedder(config.embeddings).embed([])


def execute(config: Config, folder: RunFolder, progress: Progress) -> Result:
    progress.opened(folder.path, folder.calls.usage())
    with resumable(f"Go on with: taxoloom.resume({str(folder.path)!r})"):
        if folder.fact("state") != "done":
            _build(config, folder, progress)
        # A kill can fall between the end of the graph and the last file.
        if not folder.taxonomy_file.exists():
            from taxoloom.outputs.run_files import write_outputs

            write_outputs(folder)
    return Result(folder.path, current_tree(folder), folder.calls.usage())


def _build(config: Config, folder: RunFolder, progress: Progress) -> None:
    for endpoint in chat_endpoints(config).values():
        progress.tell(f"{endpoint.place}: {endpoint.destination}")
    with recording_state(folder, review=None):
        from taxoloom.graphs.driver import drive

        if waiting := drive(config, folder, progress):
            raise pause(folder, waiting)
