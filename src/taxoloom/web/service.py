"""All that a running server holds."""

import asyncio
import re
import secrets
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from taxoloom.config.schema import Config
from taxoloom.errors import UserError
from taxoloom.outputs.spans import Collector
from taxoloom.runs.folder import holds_run
from taxoloom.web.errands import Errands
from taxoloom.web.gate import Gate
from taxoloom.web.memo import Memo
from taxoloom.web.overview import Overview
from taxoloom.web.queue import RunQueue
from taxoloom.web.replies import CallFilters
from taxoloom.web.trees import Trees
from taxoloom.web.workspace import Workspace


@dataclass(frozen=True)
class Options:
    offer: Config
    workers: int
    queue_limit: int
    upload_limit: int
    collector: Collector | None = None


class Service:
    def __init__(self, workspace: Workspace, options: Options, token: str) -> None:
        self.workspace, self.options, self.token = workspace, options, token
        self.gate = Gate(workspace, options.offer)
        self.queue = RunQueue(self.gate, options.workers, options.queue_limit, options.collector)
        self.overview = Overview(workspace, self.queue)
        self.errands = Errands(workspace)
        self.trees = Trees()
        self.call_filters: Memo[CallFilters] = Memo(size=100)
        self.editing: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)


@contextmanager
def open_service(folder: Path, options: Options, token: str | None = None) -> Iterator[Service]:
    """As the workspace's only server. It goes on with the jobs that the last one left."""
    if token is not None and not re.fullmatch(r"[\w.~-]{16,}", token, re.ASCII):
        raise UserError("TAXOLOOM_TOKEN must have 16 or more letters, digits, hyphens or underscores.")
    workspace = Workspace(folder.expanduser().resolve())
    if holds_run(workspace.root):
        raise UserError(f"{folder} is a run. Serve the folder that holds it: taxoloom serve {workspace.root.parent}")
    try:
        workspace.own.mkdir(parents=True, exist_ok=True)
        lock = FileLock(workspace.own / "server.lock", timeout=2).acquire()
    except Timeout:
        raise UserError(f"Another server is serving {folder}. Use its link, or stop it first.") from None
    except OSError as error:
        raise UserError(f"Cannot use {folder} as a workspace: {error.strerror}.") from None
    with lock:
        shutil.rmtree(workspace.scratch, ignore_errors=True)
        workspace.scratch.mkdir(exist_ok=True)
        service = Service(workspace, options, token or secrets.token_urlsafe(32))
        with closing(service.errands), closing(service.queue):
            service.queue.advance()
            yield service
