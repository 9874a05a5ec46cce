"""`examples`: the bundled configs and corpora, for those who installed without a clone."""

import shutil
from pathlib import Path

from taxoloom import data
from taxoloom.errors import UserError


def examples(out: str | Path = "examples") -> Path:
    """Copy the bundled examples into a new folder."""
    folder = Path(out).expanduser()
    if folder.exists():
        raise UserError(f"{folder} already exists. Name a new folder for the examples.")
    shutil.copytree(
        Path(data.__file__).parent, folder, ignore=shutil.ignore_patterns("__*"), copy_function=shutil.copyfile
    )
    return folder
