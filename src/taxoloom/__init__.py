"""Taxoloom turns a corpus into a taxonomy whose every node has a definition, evidence and a history."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from taxoloom.errors import RunError, RunPaused, TaxoloomError, UserError

if TYPE_CHECKING:
    from taxoloom.api.estimate import estimate
    from taxoloom.api.evaluate import evaluate
    from taxoloom.api.launch import resume, run
    from taxoloom.runs.progress import Progress
    from taxoloom.runs.status import status
    from taxoloom.runs.trace import trace
    from taxoloom.runs.tree import show

__all__ = [
    "Progress",
    "RunError",
    "RunPaused",
    "TaxoloomError",
    "UserError",
    "estimate",
    "evaluate",
    "resume",
    "run",
    "show",
    "status",
    "trace",
]

# ONNX Runtime reports to its makers from the moment it is imported, here or in a process that we start.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

# Imported on first use, so that reading a run never loads what building one needs.
_HOMES = {
    "Progress": "runs.progress",
    "classify": "api.classify",
    "counts": "api.counts",
    "diff": "api.diff",
    "edit": "api.edit",
    "examples": "api.examples",
    "export": "api.export",
    "frames": "api.frames",
    "init": "api.init",
    "update": "api.update",
    "estimate": "api.estimate",
    "evaluate": "api.evaluate",
    "resume": "api.launch",
    "run": "api.launch",
    "show": "runs.tree",
    "status": "runs.status",
    "trace": "runs.trace",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'taxoloom' has no attribute {name!r}")
    return getattr(import_module(f"taxoloom.{_HOMES[name]}"), name)
