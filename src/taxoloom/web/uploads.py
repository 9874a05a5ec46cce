"""Putting uploaded files in the workspace: all or none, and never in place of what is there."""

import os
import re
import shutil
import threading
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from taxoloom.corpus.files import RUN_MARKS
from taxoloom.errors import UserError
from taxoloom.web.workspace import DEVICE_NAME, Workspace

# What some file system would refuse, or take for a drive or a stream.
_FORBIDDEN = re.compile('[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]')
_LONGEST_NAME = 200
_DEEPEST = 20
_NAMING = threading.Lock()


def store(workspace: Workspace, files: Sequence[tuple[str, BinaryIO]]) -> Path:
    """One file or one folder keeps its name. Several things get a folder of their own."""
    with TemporaryDirectory(dir=workspace.scratch) as scratch:
        staged = Path(scratch, "files")
        for name, content in files:
            target = staged.joinpath(*_parts(name))
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("xb") as file:
                    shutil.copyfileobj(content, file)
            except (FileExistsError, NotADirectoryError):
                raise UserError(f"The upload has two things named {name!r}. Rename one.") from None
        tops = list(staged.iterdir())
        upload = tops[0] if len(tops) == 1 else staged
        (shelf := workspace.inside("uploads")).mkdir(exist_ok=True)
        stem, dot, suffixes = upload.name.lstrip(".").partition(".")
        names = (f"{stem}{f'-{number}' * (number > 1)}{dot}{suffixes}" for number in count(1))
        # A run's mark would make the folder of uploads pass for a run.
        places = (shelf / name for name in names if name.lower() not in RUN_MARKS)
        with _NAMING:
            return upload.rename(next(place for place in places if not os.path.lexists(place)))


def _parts(name: str) -> list[str]:
    parts = re.split(r"[/\\]", name)
    if len(parts) > _DEEPEST or any(
        not part.strip(". ") or len(part.encode(errors="replace")) > _LONGEST_NAME for part in parts
    ):
        raise UserError(f"{name!r} cannot be a file's name here. Give a short one, with no '..' and no leading slash.")
    plain = (_FORBIDDEN.sub("_", part).rstrip(". ") for part in parts)
    return [f"_{part}" if DEVICE_NAME.fullmatch(part) else part for part in plain]
