"""Errors, sorted by what the user should do about them."""

from collections.abc import Iterator
from contextlib import contextmanager

from taxoloom.terminal import harmless

SAVED = "The work so far is saved."


class TaxoloomError(Exception):
    """An error whose message is written for the user."""

    exit_status = 1

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback."""
        return _briefly(self)


class UserError(TaxoloomError):
    """The config or the input is wrong: mend it."""

    exit_status = 2


class RunError(TaxoloomError):
    """The run stopped with its work saved: remove the cause, then resume."""


class RunPaused(TaxoloomError):
    """The run waits for a review, a larger budget or batch answers."""

    exit_status = 3


class EditConflict(UserError):
    """Someone else changed the tree after this edit was begun: look again, then repeat it."""


@contextmanager
def resumable(way_on: str) -> Iterator[None]:
    """Whatever stops the work inside, and leaves it saved, carries a note that tells a Python caller how to go on."""
    try:
        yield
    except (KeyboardInterrupt, RunError, RunPaused) as error:
        error.add_note(f"{SAVED} {way_on}")
        if isinstance(error, KeyboardInterrupt):
            # In a notebook, the line at which it fell says nothing either.
            vars(error)["_render_traceback_"] = _briefly(error).copy
        raise


def _briefly(error: BaseException) -> list[str]:
    said = f"{type(error).__name__}: {error}".removesuffix(": ")
    return [harmless(line) for line in (said, *getattr(error, "__notes__", ()))]
