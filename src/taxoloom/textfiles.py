"""Opening the small text files that users write, such as configs, prompts and taxonomies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from taxoloom.errors import UserError


@contextmanager
def open_utf8(path: Path, what: str) -> Iterator[TextIO]:
    """The file, without its BOM. `what` names it in an error, as in "config"."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except OSError as error:
        raise UserError(f"Cannot read the {what} {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise not_utf8(path, what) from None


def not_utf8(path: Path, what: str) -> UserError:
    return UserError(f"The {what} {path} is not UTF-8 text. Save it again as UTF-8.")
