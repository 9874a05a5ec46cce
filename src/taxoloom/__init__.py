"""Taxoloom turns a corpus into a taxonomy whose every node has a definition, evidence and a history."""

import os
import warnings
from importlib import import_module
from typing import TYPE_CHECKING

from taxoloom.errors import EditConflict, RunError, RunPaused, TaxoloomError, UserError

if TYPE_CHECKING:
    from taxoloom.api.classify import classify
    from taxoloom.api.counts import counts
    from taxoloom.api.diff import diff
    from taxoloom.api.edit import edit
    from taxoloom.api.estimate import estimate
    from taxoloom.api.evaluate import evaluate
    from taxoloom.api.examples import examples
    from taxoloom.api.export import export
    from taxoloom.api.frames import frames
    from taxoloom.api.init import init
    from taxoloom.api.launch import resume, run
    from taxoloom.api.update import update
    from taxoloom.runs.progress import Progress
    from taxoloom.runs.status import status
    from taxoloom.runs.trace import trace
    from taxoloom.runs.tree import show

    __version__: str

__all__ = [
    "EditConflict",
    "Progress",
    "RunError",
    "RunPaused",
    "TaxoloomError",
    "UserError",
    "classify",
    "counts",
    "diff",
    "edit",
    "estimate",
    "evaluate",
    "examples",
    "export",
    "frames",
    "init",
    "resume",
    "run",
    "show",
    "status",
    "trace",
    "update",
]

# ONNX Runtime reports to its makers from the moment it is imported, here or in a process that we start.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# In a notebook, libraries warn on import about progress bars that we never let them draw.
warnings.filterwarnings("ignore", "IProgress not found")

# Imported on first use, so that reading a run never loads what building one needs.
_HOMES = {
    "Progress": "runs.progress",
    "classify": "api.classify",
    "counts": "api.counts",
    "diff": "api.diff",
    "edit": "api.edit",
    "estimate": "api.estimate",
    "evaluate": "api.evaluate",
    "examples": "api.examples",
    "export": "api.export",
    "frames": "api.frames",
    "init": "api.init",
    "resume": "api.launch",
    "run": "api.launch",
    "show": "runs.tree",
    "status": "runs.status",
    "trace": "runs.trace",
    "update": "api.update",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("taxoloom")
    if name not in _HOMES:
        raise AttributeError(f"module 'taxoloom' has no attribute {name!r}")
    return getattr(import_module(f"taxoloom.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
