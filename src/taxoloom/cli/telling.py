"""Progress for commands that have notices to give, but no steps to show."""

from taxoloom.cli.terminal import say
from taxoloom.runs.progress import Progress


class Telling(Progress):
    def tell(self, message: str) -> None:
        say(message)
