"""A file's bytes and text, within the limits on size."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from taxoloom.errors import UserError

MAX_DOCUMENT_CHARACTERS = 20_000_000
MAX_FILE_BYTES = 500_000_000
"""For what must be held whole: a JSON list, XML, an unpacked DOCX or XLSX file, or one line of any other."""
MAX_PACKING = 200
"""Real text packs by a factor of 3 to 30."""
FREELY_UNPACKED_BYTES = 50_000_000

_CHUNK_BYTES = 1 << 20


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    limit = limit or MAX_FILE_BYTES
    if size_of(path, limit) > limit:
        raise too_large(path, limit)
    return b"".join(_chunks(path))


def size_of(path: Path, limit: float = float("inf")) -> int:
    """A gzip file is measured by unpacking it, though no further than `limit`."""
    if not _is_gzip(path):
        try:
            return path.stat().st_size
        except OSError as error:
            raise unreadable(path, error) from None
    size = 0
    for chunk in _chunks(path):
        if (size := size + len(chunk)) > limit:
            break
    return size


def read_archive(path: Path, uncounted: tuple[str, ...] = ()) -> io.BytesIO:
    """A DOCX or XLSX file. `zipfile` never reads past the sizes that are checked here."""
    archive = io.BytesIO(read_bytes(path))
    try:
        with zipfile.ZipFile(archive) as members:
            parts = members.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise damaged(path) from None
    if sum(part.file_size for part in parts if not part.filename.startswith(uncounted)) > MAX_FILE_BYTES:
        raise too_large(path, MAX_FILE_BYTES)
    for part in parts:
        check_packing(path, part.compress_size, part.file_size)
    return archive


def check_packing(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(FREELY_UNPACKED_BYTES, MAX_PACKING * packed):
        raise UserError(
            f"{path} unpacks to more than the limit of {MAX_PACKING} times its size. "
            "If it really holds texts, save them as a plain CSV or text file."
        )


@dataclass(frozen=True, slots=True)
class TextFile:
    """Text without its BOM, and with its line ends as they are."""

    path: Path
    encoding: str
    setting: str
    """Where the user names the encoding."""

    def read(self, limit: int | None = None) -> str:
        limit = limit or MAX_FILE_BYTES
        if size_of(self.path, limit) > limit:
            raise too_large(self.path, limit)
        return "".join(self._pieces())

    def start(self) -> str:
        """About the first megabyte."""
        return next(self._pieces(), "")

    def lines(self) -> Iterator[str]:
        unfinished: list[str] = []
        for piece in self._pieces():
            *finished, last = io.StringIO(piece, newline="").readlines()
            if last.endswith(("\n", "\r")):
                finished, last = [*finished, last], ""
            if finished:
                finished[0] = "".join((*unfinished, finished[0]))
                unfinished.clear()
                yield from finished
            unfinished.append(last)
            if (len(unfinished) - 1) * _CHUNK_BYTES > MAX_FILE_BYTES:
                raise UserError(f"{self.path} has a line over the limit of {MAX_FILE_BYTES:,} bytes. Split it.")
        if rest := "".join(unfinished):
            unfinished.clear()
            yield rest

    def _pieces(self) -> Iterator[str]:
        """None is empty, and none ends inside a CRLF."""
        path, encoding, line = self.path, self.encoding, 1
        fix = f"Save it as UTF-8, or set `{self.setting}` to its encoding, such as gb18030, big5, utf-16 or cp1252."
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise UserError(
                f"`{self.setting}` is {encoding!r}, which is no known encoding. For {path}: {fix}"
            ) from None
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=False)
        try:
            for index, chunk in enumerate(_chunks(path)):
                if not index and chunk.startswith(codecs.BOM_UTF8) and not self._is_utf8:
                    raise UserError(f"{path} is marked as UTF-8, but `{self.setting}` is {encoding}. Set it to utf-8.")
                piece = decoder.decode(chunk)
                if (position := piece.find("\0")) >= 0:
                    line += piece.count("\n", 0, position)
                    raise UserError(
                        f"{path}, line {line} holds a NUL byte. Remove it, unless the file is not {encoding}. {fix}"
                    )
                line += piece.count("\n")
                if piece := piece if index else piece.removeprefix("\ufeff"):
                    yield piece
            if piece := decoder.decode(b"", final=True):
                yield piece
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].decode(encoding, "replace").count("\n")
            raise UserError(f"{path}, line {line} is not valid {encoding}. {fix}") from None

    @property
    def _is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name.startswith("utf-8")


def _chunks(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as stored, gzip.open(stored) if _is_gzip(path) else stored as file:
            while chunk := file.read(_CHUNK_BYTES):
                check_packing(path, stored.tell(), file.tell())
                yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path} is not a whole gzip file ({error}). Copy or compress it again.") from None
    except OSError as error:
        raise unreadable(path, error) from None


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def flaw_in(text: str) -> str | None:
    """Why this cannot be a document's text, with the fix."""
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        return f"is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters a document. Split it."
    if "\0" in text:
        return "holds a NUL character (\\u0000). Remove it."
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return f"holds half of a character (the lone surrogate {text[error.start]!a}). Remove it."
    return None


def unreadable(path: Path, error: OSError) -> UserError:
    return UserError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.")


def damaged(path: Path) -> UserError:
    return UserError(
        f"{path} is damaged, has a password, or is not the format that its name says. "
        f"Save it again as a plain {path.suffix} file."
    )


def too_large(path: Path, limit: int) -> UserError:
    return UserError(f"{path} holds or expands to more than the limit of {limit:,} bytes. Split it.")
