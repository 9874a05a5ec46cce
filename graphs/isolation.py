"""Keeping a caller's graph, and the environment's tracing, away from our graphs."""

import contextvars
from collections.abc import Callable
from typing import TypeVar

from langsmith import tracing_context

T = TypeVar("T")


def isolated(work: Callable[[], T]) -> T:
    def untraced() -> T:
        # A LangSmith key in the environment must not send the corpus anywhere.
        with tracing_context(enabled=False):
            return work()

    # Called from a node of another graph, ours would otherwise take on that graph's checkpointer and tracing.
    return contextvars.Context().run(untraced)
