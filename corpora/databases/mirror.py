"""The workspace's copy of a query's rows, which lets the next reading fetch only what has changed.

It is a cache: a folder of Parquet files, each named after the number of its first row. Files are
added in order and removed in reverse, so a kill leaves the first rows of a valid copy.
"""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from ...core.chunked import ChunkedTable
from ...core.hashing import digest
from ...workspace.files import disk_spill_buffer
from ...workspace.settings import Settings
from ..building.sources import InputFile, Part
from ..readers.bookmark import Bookmark
from ..table import ROW, Table
from .query import NAME

MIRRORS_FOLDER = "mirrors"
_MAX_SMALL_FILES = 200


class Mirror:
    """One corpus's copy. Its user holds the corpus's lock.

    Args:
        corpus: The corpus's name.
        key: A digest of all that decides the rows. A copy with another key is discarded.
    """

    def __init__(self, corpus: str, key: str) -> None:
        parent = Settings().folder(MIRRORS_FOLDER) / digest(corpus)[:16]
        self._folder = parent / key[:16]
        for other in set(parent.glob("*")) - {self._folder}:
            shutil.rmtree(other)
        self._folder.mkdir(parents=True, exist_ok=True)

    @property
    def pattern(self) -> str:
        """The glob pattern of its files."""
        return str(self._folder / "*.parquet")

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("*.parquet"), key=lambda path: int(path.stem))

    def is_empty(self) -> bool:
        """Return whether it has no rows."""
        return not self._files()

    def load(self) -> ChunkedTable | None:
        """Return its rows, or None if it has none."""
        files = self._files()
        return ChunkedTable.from_chunks(map(_read, files), disk_spill_buffer()) if files else None

    def is_fragmented(self, whole_chunks: int) -> bool:
        """Return whether small additions have left many more files than its rows need."""
        return len(self._files()) > whole_chunks + _MAX_SMALL_FILES

    def append(self, chunks: Iterable[pl.DataFrame], earlier_rows: int = 0) -> int:
        """Add rows after the `earlier_rows` that it has, and return how many it has then."""
        draft = self._folder / "draft"
        for chunk in filter(len, chunks):
            chunk.write_parquet(draft, compression="lz4", statistics=False)
            draft.replace(self._folder / f"{earlier_rows + 1}.parquet")
            earlier_rows += len(chunk)
        return earlier_rows

    def clear(self) -> None:
        """Remove its rows."""
        for path in [*reversed(self._files()), self._folder / "draft"]:
            path.unlink(missing_ok=True)


def read_mirror_files(files: Sequence[InputFile]) -> list[Part]:
    """Read some files of a mirror, with their rows numbered as in the whole result."""
    buffer = disk_spill_buffer()
    parts = []
    for file in files:
        frame, first = _read(file.path), int(file.path.stem)
        numbered = frame.with_columns(pl.int_range(first, first + len(frame)).alias(ROW))
        table = Table(NAME, ChunkedTable.from_chunks([numbered], buffer))
        parts.append(Part(table, file, {}, Bookmark()))
    return parts


def _read(path: Path) -> pl.DataFrame:
    return pl.read_parquet(path, glob=False)
