"""The cache of text embeddings, so that none is computed twice."""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.errors import UserError, first_line

_MIN_FREE_DISK_BYTES = 5 * 2**30  # The warehouse may be on the same disk.
_KEYS_PER_QUERY = 500
_CREATE_TABLE = "CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB, is_cut, seconds)"
_USED_BYTES = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DELETE_OLDEST = "DELETE FROM vectors WHERE rowid < (SELECT min(rowid) + 100 FROM vectors)"


class CachedVector(NamedTuple):
    """A text's vector, whether the text was truncated, and how long it took to compute."""

    vector: np.ndarray
    is_truncated: bool
    seconds: float


_in_memory: dict[bytes, CachedVector] = {}


@dataclass(frozen=True)
class VectorCache:
    """A SQLite file of vectors, from which the oldest are evicted, and a fallback in memory."""

    folder: Path | None = None
    """None means that there is no file."""
    max_bytes: float = 0
    """The file's size limit. With 0 it is only read, as for texts that are in no corpus."""

    def get(self, keys: Sequence[bytes]) -> dict[bytes, CachedVector]:
        """Return the vectors of those keys that are cached."""
        entries = {key: _in_memory[key] for key in keys if key in _in_memory}
        if not self.folder or not self._file.exists():
            return entries
        with self._connect() as database:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                chunk = keys[start : start + _KEYS_PER_QUERY]
                select = f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(chunk))})"
                for key, blob, is_truncated, seconds in database.execute(select, chunk):
                    vector = np.frombuffer(blob, np.float32)
                    entries[key] = CachedVector(vector, bool(is_truncated), seconds)
        return entries

    def put(self, entries: dict[bytes, CachedVector], needed_again: bool) -> None:
        """Write vectors to the file. If that is not possible, keep in memory those needed again."""
        if self.folder and self.max_bytes:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if shutil.disk_usage(self.folder).free > _MIN_FREE_DISK_BYTES:
                self._write(entries)
                return
        if needed_again:
            _in_memory.update(entries)

    def _write(self, entries: dict[bytes, CachedVector]) -> None:
        """Insert vectors and evict the oldest beyond the size limit, in one transaction."""
        rows = [
            (key, entry.vector.tobytes(), int(entry.is_truncated), entry.seconds)
            for key, entry in entries.items()
        ]
        with self._connect() as database, database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?, ?)", rows)
            while database.execute(_USED_BYTES).fetchone()[0] > self.max_bytes:
                if not database.execute(_DELETE_OLDEST).rowcount:
                    break

    @property
    def _file(self) -> Path:
        assert self.folder
        return self.folder / "vectors.sqlite"

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file, timeout=600)) as database:
                database.execute(_CREATE_TABLE)
                yield database
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"{self._file} cannot be used: {first_line(error)}.\n"
                "Delete it: it holds only what can be computed again."
            ) from None
