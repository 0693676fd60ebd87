"""A table of any length, of which one chunk of rows or one column is in memory at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise

import numpy as np
import polars as pl

from .shelf import Piece, Shelf

CHUNK_ROWS = 20_000
CellWise = Callable[[pl.Series], pl.Series]
"""It is given one chunk at a time, so its result for a cell must not depend on other cells."""


def chunk_rows() -> int:
    return CHUNK_ROWS


def blocks(count: int, chunks: int = 1) -> Iterator[slice]:
    """This many rows, so many chunks at a time. No rows make one empty block."""
    size = CHUNK_ROWS * chunks
    return (slice(at, min(at + size, count)) for at in range(0, max(count, 1), size))


def coded(chunks: Iterable[pl.Series]) -> tuple[list[str], np.ndarray]:
    """The distinct cells in order of appearance, and the place of each row's among them."""
    places: dict[str, int] = {}
    codes = []
    for cells in chunks:
        own = cells.unique(maintain_order=True)
        found = pl.Series([places.setdefault(cell, len(places)) for cell in own], dtype=pl.Int32)
        codes.append(cells.replace_strict(own, found) if len(cells) else found)
    return list(places), pl.concat(codes).to_numpy()


@dataclass(frozen=True)
class ChunkedTable:
    pieces: Mapping[str, Sequence[Piece]]
    """For each column, a piece for each chunk."""
    sizes: Sequence[int]
    """Only a table without rows has an empty chunk."""
    shelf: Shelf

    @staticmethod
    def of(frame: pl.DataFrame) -> "ChunkedTable":
        """A table that is in memory, and stays there."""
        whole = len(frame) <= CHUNK_ROWS
        return ChunkedTable.shelved([frame] if whole else frame.iter_slices(CHUNK_ROWS), Shelf())

    @staticmethod
    def shelved(chunks: Iterable[pl.DataFrame], shelf: Shelf) -> "ChunkedTable":
        pieces: dict[str, list[Piece]] = {}
        sizes = []
        for chunk in chunks:
            sizes.append(len(chunk))
            for cells in chunk:
                pieces.setdefault(cells.name, []).append(shelf.keep(cells))
        return ChunkedTable(pieces, sizes, shelf)._without_empty_chunks()

    @staticmethod
    def stacked(frames: Sequence["ChunkedTable"]) -> "ChunkedTable":
        """One below the other. A column that some lack is null there, and must hold strings."""
        names = dict.fromkeys(name for frame in frames for name in frame.columns)
        full = [f.with_values({n: None for n in names if n not in f.pieces}) for f in frames]
        pieces = {name: [piece for f in full for piece in f.pieces[name]] for name in names}
        sizes = [size for frame in frames for size in frame.sizes]
        return ChunkedTable(pieces, sizes, frames[0].shelf)._without_empty_chunks()

    def _without_empty_chunks(self) -> "ChunkedTable":
        kept = [at for at, size in enumerate(self.sizes) if size] or [0]
        pieces = {name: [own[at] for at in kept] for name, own in self.pieces.items()}
        return ChunkedTable(pieces, [self.sizes[at] for at in kept], self.shelf)

    @property
    def columns(self) -> list[str]:
        return list(self.pieces)

    def __len__(self) -> int:
        return sum(self.sizes)

    def __getitem__(self, name: str) -> pl.Series:
        """A whole column. For one that may hold long strings, `each` and `cells` take less memory."""
        return pl.concat(self.cells(name))

    def spans(self) -> list[slice]:
        """The rows of each chunk."""
        return [slice(*ends) for ends in pairwise(accumulate(self.sizes, initial=0))]

    def cells(self, name: str) -> Iterator[pl.Series]:
        return (piece().alias(name) for piece in self.pieces[name])

    def each(self, name: str, function: CellWise) -> pl.Series:
        """A number or a truth for each cell of a column."""
        return pl.concat(map(function, self.cells(name)))

    def _chunk(self, at: int) -> pl.DataFrame:
        return pl.DataFrame({name: own[at]() for name, own in self.pieces.items()})

    def chunks(self) -> Iterator[pl.DataFrame]:
        return map(self._chunk, range(len(self.sizes)))

    def slices(self, size: int) -> Iterator[pl.DataFrame]:
        """Runs of just this many rows, and then the rest, wherever the chunks end."""
        waiting = None
        for chunk in self.chunks():
            waiting = chunk if waiting is None else waiting.vstack(chunk)
            while len(waiting) >= size:
                yield waiting.head(size)
                waiting = waiting.slice(size)
        if waiting is not None and len(waiting):
            yield waiting

    def collect(self) -> pl.DataFrame:
        return pl.concat(self.chunks())

    def take(self, rows: np.ndarray) -> pl.DataFrame:
        """At least one row, in any order. Each chunk that holds some is fetched once."""
        wanted, order = np.unique(rows, return_inverse=True)
        starts = np.cumsum([0, *self.sizes])
        shares = np.split(wanted, np.searchsorted(wanted, starts[1:-1]))
        parts = (self._chunk(at)[own - starts[at]] for at, own in enumerate(shares) if len(own))
        return pl.concat(parts)[order]

    def gather(self, rows: np.ndarray) -> "ChunkedTable":
        return ChunkedTable.shelved(
            (self.take(rows[block]) for block in blocks(len(rows))), self.shelf
        )

    def filter(self, rows: pl.Series | np.ndarray) -> "ChunkedTable":
        wanted = pl.Series(rows).fill_null(False)
        if wanted.all():
            return self
        masks = [wanted[span] for span in self.spans()]
        pieces = {
            name: [partial(_filtered, *pair) for pair in zip(own, masks, strict=True)]
            for name, own in self.pieces.items()
        }
        sizes = [int(mask.sum()) for mask in masks]
        return ChunkedTable(pieces, sizes, self.shelf)._without_empty_chunks()

    def map(self, function: Callable[[pl.DataFrame], pl.DataFrame]) -> "ChunkedTable":
        """What the function makes of a row must not depend on other rows."""
        return ChunkedTable.shelved(map(function, self.chunks()), self.shelf)

    def select(self, *names: str, **renamed: str) -> "ChunkedTable":
        return self.renamed({name: name for name in names} | renamed)

    def renamed(self, sources: Mapping[str, str]) -> "ChunkedTable":
        """Only these columns, each with the cells of its source."""
        return replace(self, pieces={name: self.pieces[old] for name, old in sources.items()})

    def drop(self, names: Iterable[str]) -> "ChunkedTable":
        unwanted = set(names)
        return self.select(*(name for name in self.pieces if name not in unwanted))

    def beside(self, other: "ChunkedTable") -> "ChunkedTable":
        """With the columns of a table whose chunks end where ours do."""
        assert list(other.sizes) == list(self.sizes)
        return replace(self, pieces={**self.pieces, **other.pieces})

    def with_chunks(self, name: str, chunks: Iterable[pl.Series]) -> "ChunkedTable":
        return replace(self, pieces={**self.pieces, name: list(map(self.shelf.keep, chunks))})

    def with_columns(self, *columns: pl.Series) -> "ChunkedTable":
        frame = self
        for cells in columns:
            assert len(cells) == len(self)
            frame = frame.with_chunks(cells.name, (cells[span] for span in self.spans()))
        return frame

    def with_values(self, values: Mapping[str, str | None]) -> "ChunkedTable":
        """Columns with one string throughout."""
        added = {
            name: [partial(_repeated, value, size) for size in self.sizes]
            for name, value in values.items()
        }
        return replace(self, pieces={**self.pieces, **added})

    def changed(self, name: str, function: CellWise) -> "ChunkedTable":
        return self.with_chunks(name, map(function, self.cells(name)))


def _filtered(piece: Piece, mask: pl.Series) -> pl.Series:
    return piece().filter(mask)


def _repeated(value: str | None, size: int) -> pl.Series:
    return pl.Series([value], dtype=pl.String).new_from_index(0, size)
