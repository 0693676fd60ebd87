"""The spill buffer, which holds the chunks of a `ChunkedTable` in memory or on disk."""

import io
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import IO

import polars as pl

from .errors import UserError

ChunkLoader = Callable[[], pl.Series]
"""Loads one chunk of one column."""
BYTES_IN_MEMORY = 16 * 2**20
_OVERHEAD_BYTES_PER_CELL = 16  # What polars holds for a string, besides its characters.


class SpillBuffer:
    """Keeps the first `BYTES_IN_MEMORY` of chunks in memory, and appends the rest to a file.

    The file is opened when it is first needed, and closed once nothing refers to the buffer or to
    a spilled chunk.

    Args:
        open_file: Opens the spill file. Without it, every chunk stays in memory.
    """

    def __init__(self, open_file: Callable[[], IO[bytes]] | None = None) -> None:
        self._open_file = open_file
        self._free_bytes = BYTES_IN_MEMORY
        self._lock = threading.Lock()  # Threads share the file's offset.

    def store(self, cells: pl.Series) -> ChunkLoader:
        """Store a chunk, and return the function that loads it again."""
        self._free_bytes -= cells.estimated_size() + _OVERHEAD_BYTES_PER_CELL * len(cells)
        if self._free_bytes > 0 or not self._open_file:
            return lambda: cells
        # Compressing the chunks would make reading a file much slower.
        content = cells.to_frame("cells").write_ipc_stream(None).getvalue()
        try:
            with self._lock:
                start = self._file.seek(0, io.SEEK_END)
                self._file.write(content)
                self._file.flush()
        except OSError as error:
            raise UserError(
                f"A large corpus needs room on the workspace's disk: {error.strerror}."
            ) from None
        return partial(self._read, start, len(content))

    @cached_property
    def _file(self) -> IO[bytes]:
        assert self._open_file
        file = self._open_file()
        weakref.finalize(self, _close, file)
        return file

    def _read(self, start: int, size: int) -> pl.Series:
        with self._lock:
            self._file.seek(start)
            content = self._file.read(size)
        return pl.read_ipc_stream(content).to_series()


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, closing would try the last write again.
        file.close()
