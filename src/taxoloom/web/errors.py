"""The errors that only a service has. Each is the user's to mend, as any `UserError` is."""

from taxoloom.errors import UserError


class NotFound(UserError):
    """The address names nothing."""


class Busy(UserError):
    """The run is in no state to do that now."""


class QueueFull(UserError):
    """As many runs wait as the operator allows."""
