"""Errors, sorted by what the user should do about them."""


class TaxoloomError(Exception):
    """An error whose message is written for the user."""

    exit_status = 1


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
