"""A run's vectors on disk, so that a resumed run embeds nothing twice and sees the same numbers."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from taxoloom.runs.database import connect
from taxoloom.runs.progress import Progress
from taxoloom.vectors.embedder import Vectors, unit
from taxoloom.vectors.workers import Workers

_BLOCK = 2048
# Long texts make smaller blocks, so that little work is ever unsaved.
_BLOCK_BYTES = 200_000
_COUNTED_BYTES = 5000
_LOOKUP = 500


class StoredEmbedder:
    def __init__(
        self,
        name: str,
        embed: Callable[[Sequence[str]], Vectors],
        path: Path,
        progress: Progress,
        *,
        workers: Workers | None = None,
    ) -> None:
        self.name = name
        self._embed = embed
        self._progress = progress
        self._workers = workers or Workers()
        self._db = connect(path)
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")

    def embed(self, texts: Sequence[str]) -> Vectors:
        if not texts:
            return self.embed(["-"])[:0]
        keys = {text: self._key(text) for text in texts}
        stored = {key for (key,) in self._select("key", list(keys.values()))}
        self._add({text: key for text, key in keys.items() if key not in stored})
        return self._read([keys[text] for text in texts])

    def embed_unsaved(self, texts: Sequence[str]) -> Vectors:
        """For texts that only pass through. Those that are stored already are not embedded again."""
        keys = {text: self._key(text) for text in texts}
        stored = {key for (key,) in self._select("key", list(keys.values()))}
        if not stored:
            return self._embed(texts)
        known, fresh = [t for t in keys if keys[t] in stored], [t for t in keys if keys[t] not in stored]
        vectors = dict(zip(known, self._read([keys[text] for text in known]), strict=True))
        vectors |= zip(fresh, self._embed(fresh) if fresh else (), strict=True)
        return np.array([vectors[text] for text in texts])

    def close(self) -> None:
        self._db.close()

    def _key(self, text: str) -> bytes:
        return hashlib.blake2b(f"{self.name}\n{text}".encode(errors="surrogatepass"), digest_size=16).digest()

    def _add(self, keys: dict[str, bytes]) -> None:
        # A vector can depend on its batch, so blocks are made from the texts alone and saved whole.
        blocks = list(_blocks(sorted(sorted(keys), key=len)))
        if is_long := len(blocks) > 1:
            self._progress.expect(len(keys))
        for block, vectors in zip(blocks, self._workers.map(self._embed, blocks), strict=True):
            rows = [(keys[text], row.tobytes()) for text, row in zip(block, vectors.astype("<f2"), strict=True)]
            with self._db:
                self._db.executemany("INSERT INTO vectors VALUES (?, ?)", rows)
            self._progress.advance(len(block) * is_long)

    def _read(self, keys: list[bytes]) -> Vectors:
        ((first,),) = self._select("vector", keys[:1])
        vectors = np.empty((len(keys), len(first) // 2), dtype=np.float32)
        for start in range(0, len(keys), _LOOKUP):
            some = keys[start : start + _LOOKUP]
            found = {row[0]: row[1] for row in self._select("key, vector", some)}
            halves = np.frombuffer(b"".join(found[key] for key in some), "<f2").reshape(len(some), -1)
            vectors[start : start + _LOOKUP] = unit(halves.astype(np.float32))
        return vectors

    def _select(self, columns: str, keys: list[bytes]) -> Iterator[tuple[bytes, ...]]:
        for start in range(0, len(keys), _LOOKUP):
            some = keys[start : start + _LOOKUP]
            yield from self._db.execute(
                f"SELECT {columns} FROM vectors WHERE key IN ({','.join('?' * len(some))})", some
            )


def _blocks(texts: list[str]) -> Iterator[list[str]]:
    start = size = 0
    for end, text in enumerate(texts, start=1):
        size += min(len(text.encode(errors="replace")), _COUNTED_BYTES)
        if end - start == _BLOCK or size >= _BLOCK_BYTES or end == len(texts):
            yield texts[start:end]
            start, size = end, 0
