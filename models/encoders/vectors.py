"""Keeping texts' vectors, so that none is computed twice."""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.errors import UserError, first_line

_DISK_LEFT_FREE = 5 * 2**30  # The warehouse may be on the same one.
_KEYS_IN_A_QUERY = 500
_TABLE = "CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB, is_cut, seconds)"


class Kept(NamedTuple):
    vector: np.ndarray
    is_cut: bool
    seconds: float


_in_memory: dict[bytes, Kept] = {}


@dataclass(frozen=True)
class Vectors:
    folder: Path | None = None
    most_bytes: float = 0
    """Of the folder. With 0 nothing is written, as for texts that are in no corpus."""

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Kept]:
        found = {key: _in_memory[key] for key in keys if key in _in_memory}
        if not self.folder or not self._file.exists():
            return found
        with self._opened() as database:
            for at in range(0, len(keys), _KEYS_IN_A_QUERY):
                part = keys[at : at + _KEYS_IN_A_QUERY]
                select = f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(part))})"
                for key, vector, is_cut, seconds in database.execute(select, part):
                    found[key] = Kept(np.frombuffer(vector, np.float32), bool(is_cut), seconds)
        return found

    def put(self, new: dict[bytes, Kept], needed_again: bool) -> None:
        """What this process needs again stays in its memory, if it may not be written."""
        if self.folder and self.most_bytes:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if shutil.disk_usage(self.folder).free > _DISK_LEFT_FREE:
                return self._write(new)
        if needed_again:
            _in_memory.update(new)

    def _write(self, new: dict[bytes, Kept]) -> None:
        rows = [(key, v.tobytes(), int(is_cut), s) for key, (v, is_cut, s) in new.items()]
        used = """
            SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size
        """
        oldest = "DELETE FROM vectors WHERE rowid < (SELECT min(rowid) + 100 FROM vectors)"
        with self._opened() as database, database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?, ?)", rows)
            while database.execute(used).fetchone()[0] > self.most_bytes:
                if not database.execute(oldest).rowcount:
                    break

    @property
    def _file(self) -> Path:
        assert self.folder
        return self.folder / "vectors.sqlite"

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file, timeout=600)) as database:
                database.execute(_TABLE)
                yield database
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"{self._file} cannot be used: {first_line(error)}.\n"
                "Delete it: it holds only what can be computed again."
            ) from None
