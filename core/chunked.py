"""An out-of-core table, of which one chunk of rows or one column is in memory at a time.

A lazy polars frame over temporary Parquet files would bound the memory too, but polars cannot
append to a file. Each input file and each computed column would need a file of its own: either a
named one, which leaves users' texts on disk after a kill, or one that stays open, of which a folder
of daily exports would need thousands. Here, all chunks share one unnamed file.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise

import numpy as np
import polars as pl

from .spill_buffer import ChunkLoader, SpillBuffer

CHUNK_ROWS = 20_000
Elementwise = Callable[[pl.Series], pl.Series]
"""A function of one chunk of a column. Its result for a cell must not depend on other cells."""


def chunk_rows() -> int:
    """Return the number of rows in a chunk. It is a function so that tests can patch the size."""
    return CHUNK_ROWS


def chunk_slices(count: int, chunks: int = 1) -> Iterator[slice]:
    """Yield consecutive slices that cover `count` rows, each `chunks` chunks long.

    Zero rows give one empty slice.
    """
    size = CHUNK_ROWS * chunks
    return (slice(start, min(start + size, count)) for start in range(0, max(count, 1), size))


def factorize(chunks: Iterable[pl.Series]) -> tuple[list[str], np.ndarray]:
    """Return a column's distinct values in order of appearance, and each row's index into them."""
    code_of: dict[str, int] = {}
    row_codes = []
    for cells in chunks:
        distinct = cells.unique(maintain_order=True)
        codes = pl.Series(
            [code_of.setdefault(cell, len(code_of)) for cell in distinct], dtype=pl.Int32
        )
        row_codes.append(cells.replace_strict(distinct, codes) if len(cells) else codes)
    return list(code_of), pl.concat(row_codes).to_numpy()


@dataclass(frozen=True)
class ChunkedTable:
    """An immutable table whose columns are stored in chunks and loaded on demand.

    Selecting, renaming, filtering and concatenating copy no cells. Methods that compute new cells
    store them in the table's spill buffer.
    """

    loaders: Mapping[str, Sequence[ChunkLoader]]
    """For each column, a loader for each chunk."""
    sizes: Sequence[int]
    """The number of rows in each chunk. Only a table without rows has an empty chunk."""
    buffer: SpillBuffer

    @staticmethod
    def from_frame(frame: pl.DataFrame) -> "ChunkedTable":
        """Wrap a data frame. The table, and those derived from it, stay in memory."""
        chunks = [frame] if len(frame) <= CHUNK_ROWS else frame.iter_slices(CHUNK_ROWS)
        return ChunkedTable.from_chunks(chunks, SpillBuffer())

    @staticmethod
    def from_chunks(chunks: Iterable[pl.DataFrame], buffer: SpillBuffer) -> "ChunkedTable":
        """Build a table from frames with the same columns, storing each in `buffer` as it comes."""
        loaders: dict[str, list[ChunkLoader]] = {}
        sizes = []
        for chunk in chunks:
            sizes.append(len(chunk))
            for cells in chunk:
                loaders.setdefault(cells.name, []).append(buffer.store(cells))
        return ChunkedTable(loaders, sizes, buffer)._without_empty_chunks()

    @staticmethod
    def concat(tables: Sequence["ChunkedTable"]) -> "ChunkedTable":
        """Stack tables vertically. A column that some lack is null there, and must hold strings."""
        names = dict.fromkeys(name for table in tables for name in table.columns)
        loaders: dict[str, list[ChunkLoader]] = {name: [] for name in names}
        sizes = []
        for table in tables:
            padded = table.with_values({name: None for name in names if name not in table.loaders})
            for name in names:
                loaders[name] += padded.loaders[name]
            sizes += table.sizes
        return ChunkedTable(loaders, sizes, tables[0].buffer)._without_empty_chunks()

    def _without_empty_chunks(self) -> "ChunkedTable":
        # A table without rows keeps one chunk, which carries the columns' types.
        kept = [index for index, size in enumerate(self.sizes) if size] or [0]
        loaders = {name: [column[i] for i in kept] for name, column in self.loaders.items()}
        return ChunkedTable(loaders, [self.sizes[i] for i in kept], self.buffer)

    @property
    def columns(self) -> list[str]:
        """The column names, in order."""
        return list(self.loaders)

    def __len__(self) -> int:
        return sum(self.sizes)

    def __getitem__(self, name: str) -> pl.Series:
        """Load a whole column. For long strings, `cells` and `evaluate` take less memory."""
        return pl.concat(self.cells(name))

    def spans(self) -> list[slice]:
        """Return the range of rows that each chunk covers."""
        return [slice(start, stop) for start, stop in pairwise(accumulate(self.sizes, initial=0))]

    def cells(self, name: str) -> Iterator[pl.Series]:
        """Yield one column, a chunk at a time."""
        return (load().alias(name) for load in self.loaders[name])

    def evaluate(self, name: str, function: Elementwise) -> pl.Series:
        """Apply a function to a column, and return the result in memory.

        The result should be small for each row, such as a number or a boolean.
        """
        return pl.concat(map(function, self.cells(name)))

    def _load_chunk(self, index: int) -> pl.DataFrame:
        return pl.DataFrame({name: column[index]() for name, column in self.loaders.items()})

    def chunks(self) -> Iterator[pl.DataFrame]:
        """Yield all columns, a chunk at a time."""
        return map(self._load_chunk, range(len(self.sizes)))

    def slices(self, size: int) -> Iterator[pl.DataFrame]:
        """Yield frames of exactly `size` rows and then the remainder, wherever the chunks end."""
        pending = None
        for chunk in self.chunks():
            pending = chunk if pending is None else pending.vstack(chunk)
            while len(pending) >= size:
                yield pending.head(size)
                pending = pending.slice(size)
        if pending is not None and len(pending):
            yield pending

    def collect(self) -> pl.DataFrame:
        """Load the whole table into memory."""
        return pl.concat(self.chunks())

    def take(self, rows: np.ndarray) -> pl.DataFrame:
        """Load the rows at these indices, reading each chunk at most once.

        The indices may repeat and come in any order. There must be at least one.
        """
        sorted_rows, order = np.unique(rows, return_inverse=True)
        starts = np.cumsum([0, *self.sizes])
        rows_by_chunk = np.split(sorted_rows, np.searchsorted(sorted_rows, starts[1:-1]))
        parts = (
            self._load_chunk(index)[wanted - starts[index]]
            for index, wanted in enumerate(rows_by_chunk)
            if len(wanted)
        )
        return pl.concat(parts)[order]

    def gather(self, rows: np.ndarray) -> "ChunkedTable":
        """Return the rows at these indices as a chunked table, where `take` would be too large."""
        chunks = (self.take(rows[block]) for block in chunk_slices(len(rows)))
        return ChunkedTable.from_chunks(chunks, self.buffer)

    def filter(self, rows: pl.Series | np.ndarray) -> "ChunkedTable":
        """Keep the rows where a boolean mask is true. It is applied when a chunk is loaded."""
        is_kept = pl.Series(rows).fill_null(False)
        if is_kept.all():
            return self
        masks = [is_kept[span] for span in self.spans()]
        loaders = {
            name: [
                partial(_load_filtered, load, mask)
                for load, mask in zip(column, masks, strict=True)
            ]
            for name, column in self.loaders.items()
        }
        sizes = [int(mask.sum()) for mask in masks]
        return ChunkedTable(loaders, sizes, self.buffer)._without_empty_chunks()

    def map(self, function: Callable[[pl.DataFrame], pl.DataFrame]) -> "ChunkedTable":
        """Apply a function to each chunk. Its result for a row must not depend on other rows."""
        return ChunkedTable.from_chunks(map(function, self.chunks()), self.buffer)

    def select(self, *names: str, **renamed: str) -> "ChunkedTable":
        """Keep only these columns. A keyword gives a column a new name: `new="old"`."""
        return self.renamed({name: name for name in names} | renamed)

    def renamed(self, sources: Mapping[str, str]) -> "ChunkedTable":
        """Keep only the columns of a mapping from new names to old ones."""
        return replace(self, loaders={new: self.loaders[old] for new, old in sources.items()})

    def drop(self, names: Iterable[str]) -> "ChunkedTable":
        """Remove these columns, ignoring names that the table lacks."""
        unwanted = set(names)
        return self.select(*(name for name in self.loaders if name not in unwanted))

    def beside(self, other: "ChunkedTable") -> "ChunkedTable":
        """Add the columns of a table that has the same chunk sizes."""
        assert list(other.sizes) == list(self.sizes)
        return replace(self, loaders={**self.loaders, **other.loaders})

    def with_chunks(self, name: str, chunks: Iterable[pl.Series]) -> "ChunkedTable":
        """Add or replace a column, given as one series for each of the table's chunks."""
        column = [self.buffer.store(cells) for cells in chunks]
        return replace(self, loaders={**self.loaders, name: column})

    def with_columns(self, *columns: pl.Series) -> "ChunkedTable":
        """Add or replace columns, each given as a whole, named series."""
        table = self
        for cells in columns:
            assert len(cells) == len(self)
            table = table.with_chunks(cells.name, (cells[span] for span in self.spans()))
        return table

    def with_values(self, values: Mapping[str, str | None]) -> "ChunkedTable":
        """Add or replace string columns that hold the same value in every row."""
        constants = {
            name: [partial(_constant_series, value, size) for size in self.sizes]
            for name, value in values.items()
        }
        return replace(self, loaders={**self.loaders, **constants})

    def transform(self, name: str, function: Elementwise) -> "ChunkedTable":
        """Replace a column with the result of applying a function to it."""
        return self.with_chunks(name, map(function, self.cells(name)))


def _load_filtered(load: ChunkLoader, mask: pl.Series) -> pl.Series:
    return load().filter(mask)


def _constant_series(value: str | None, size: int) -> pl.Series:
    return pl.Series([value], dtype=pl.String).new_from_index(0, size)
