"""`taxoloom status`"""

import taxoloom
from taxoloom.cli.options import AsJson, Folder
from taxoloom.terminal import put, put_lines


def status(folder: Folder, as_json: AsJson = False) -> None:
    """Show a run's stages, checkpoints, calls, tokens and cost, and what it is waiting for."""
    found = taxoloom.status(folder)
    if as_json:
        put(found.model_dump_json(indent=1))
    else:
        put_lines(found.printout())
