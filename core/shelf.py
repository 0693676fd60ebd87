"""Where the pieces of a table wait while others are worked on."""

import io
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import IO

import polars as pl

from .errors import UserError

Piece = Callable[[], pl.Series]
"""Fetches some cells of one column."""
BYTES_IN_MEMORY = 16 * 2**20
_BYTES_OF_A_CELL = 16  # What polars holds for a string, besides its characters.


class Shelf:
    """The first pieces stay in memory, and the rest go to a file if it is given a way to open one.
    The file is closed when nothing refers to a piece any more.
    """

    def __init__(self, open_file: Callable[[], IO[bytes]] | None = None) -> None:
        self._open_file, self._room = open_file, BYTES_IN_MEMORY

    def keep(self, cells: pl.Series) -> Piece:
        self._room -= cells.estimated_size() + _BYTES_OF_A_CELL * len(cells)
        if self._room > 0 or not self._open_file:
            return lambda: cells
        content = cells.to_frame("cells").write_ipc_stream(None, compression="lz4").getvalue()
        try:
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
        self._file.seek(start)
        return pl.read_ipc_stream(self._file.read(size)).to_series()


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, it would try the last write again.
        file.close()
