"""The served folder: its runs, its files, and the border that no request crosses."""

import os
import re
from collections.abc import Container
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from taxoloom.errors import UserError
from taxoloom.runs.folder import holds_run
from taxoloom.web.errors import NotFound
from taxoloom.web.replies import Entry

DEVICE_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)
"""No file can have such a name on Windows."""

_OWN = ".taxoloom"
# `taxoloom run` without --out puts its folders under runs/. An id has no slash, so that it fits in an address.
_SHELVES = {"": "", "runs:": "runs"}
_RESERVED = ("runs", "uploads")


@dataclass(frozen=True)
class Workspace:
    root: Path
    """With its links resolved."""

    @property
    def own(self) -> Path:
        """The service's own files, which no request can name."""
        return self.root / _OWN

    @property
    def scratch(self) -> Path:
        """Emptied at each start, since a killed process leaves its temporary files behind."""
        return self.own / "scratch"

    def inside(self, given: str | Path) -> Path:
        """The path, unless it or a link along it leads out."""
        path = self.root / given
        # The spelling is judged first, since on Windows even looking at a path can contact another machine.
        if not self._holds(path) or ".." in path.parts or "\0" in str(path) or not self._holds(_real(path)):
            raise UserError(f"{given} is not in the workspace. Upload it, or copy it there.")
        return path

    def relative(self, text: str) -> str:
        """A message, with its paths as a request gives them."""
        return text.replace(f"{self.root}{os.sep}", "")

    def run_ids(self) -> list[str]:
        return [
            prefix + path.name
            for prefix, shelf in _SHELVES.items()
            for path in (self.root / shelf).glob("[!.]*/")
            if _is_text(path.name) and self._holds(_real(path)) and _holds_run(path)
        ]

    def place_of(self, run: str) -> Path:
        """Where that run's folder is, or will be."""
        prefix = max((prefix for prefix in _SHELVES if run.startswith(prefix)), key=len)
        name = run.removeprefix(prefix)
        if not name or name.startswith(".") or Path(name).name != name:
            raise NotFound(f"There is no run {run!r}.")
        return self.inside(Path(_SHELVES[prefix], name))

    def has_run(self, run: str) -> bool:
        return _holds_run(self.place_of(run))

    def run(self, run: str) -> Path:
        """A run's folder. One that came from someone else could hold links, which a run would read and write."""
        if not self.has_run(run):
            raise NotFound(f"There is no run {run!r}, or it has not begun yet.")
        path = self.place_of(run)
        for folder, folders, files in os.walk(path):
            if link := next((name for name in folders + files if _is_link(Path(folder, name))), None):
                raise UserError(f"{run} holds the link {link}, so it is not served. Put the file itself there.")
        return path

    def free_run_id(self, wanted: str, taken: Container[str]) -> str:
        """`taken` holds ids in lower case, since some file systems know no difference."""
        name = re.sub(r"[^\w-]+", "-", wanted).strip("-")[:60] or "run"
        ids = (name if number == 1 else f"{name}-{number}" for number in count(1))
        usable = (id_ for id_ in ids if id_.lower() not in _RESERVED and not DEVICE_NAME.fullmatch(id_))
        return next(id_ for id_ in usable if id_.lower() not in taken and not os.path.lexists(self.root / id_))

    def entries(self, folder: str) -> list[Entry]:
        try:
            paths = sorted(self.inside(folder).iterdir())
        except OSError:
            raise NotFound(f"The workspace has no folder {folder!r}.") from None
        shown = (path for path in paths if not path.name.startswith(".") and _is_text(path.name))
        return [self.entry(path) for path in shown if self._holds(_real(path)) and path.exists()]

    def entry(self, path: Path) -> Entry:
        return Entry(
            path=path.relative_to(self.root).as_posix(),
            name=path.name,
            kind="run" if _holds_run(path) else "folder" if path.is_dir() else "file",
            size=None if path.is_dir() else path.stat().st_size,
        )

    def _holds(self, path: Path) -> bool:
        if not path.is_relative_to(self.root):
            return False
        return [part.lower() for part in path.relative_to(self.root).parts[:1]] != [_OWN]


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, it raises nothing on a loop of links."""
    return Path(os.path.realpath(path))


def _is_link(path: Path) -> bool:
    """Windows' junctions too, which `is_symlink` does not see."""
    return path.is_symlink() or (path.is_dir() and _real(path) != _real(path.parent) / path.name)


def _holds_run(path: Path) -> bool:
    try:
        return holds_run(path)
    except OSError:
        return False


def _is_text(name: str) -> bool:
    return name.encode(errors="replace").decode() == name
