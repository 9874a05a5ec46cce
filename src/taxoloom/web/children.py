"""What every process that the server starts does first."""

import multiprocessing
import os
import signal
import tempfile
import threading

from taxoloom.web.workspace import Workspace

# A forked child would inherit the server's socket and its lock.
SPAWN = multiprocessing.get_context("spawn")


def settle_in(workspace: Workspace) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    # Ctrl-C reaches every process of the terminal. The server then ends its children, and keeps their jobs.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tempfile.tempdir = str(workspace.scratch)
    os.environ.setdefault("TAXOLOOM_CACHE", str(workspace.own / "cache"))


def _end_with_parent() -> None:
    """A run survives a kill at any moment, and its lock goes with the process."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
