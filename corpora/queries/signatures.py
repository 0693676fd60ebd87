"""The stored near-duplicate signatures of a corpus's texts, so that only new texts need computing."""

from concurrent.futures import Executor, Future
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection

from ...core.hashing import text_seed
from ...db.columnar import numpy_type
from ...db.connection import driver_of
from ..duplicates.signatures import SIGNATURE_SCHEMA, text_signatures
from .texts import read_texts
from .versions import CorpusVersion

_SCHEMA = SIGNATURE_SCHEMA | {"text_id": pl.Int64, "seed": pl.Int64}
"""The stored columns. `seed` is the `text_seed`, which decides folds."""


class StoredSignatures:
    """A corpus's stored signatures, as a pool of `SignedTexts` to which texts can be added.

    Whoever adds texts holds `lock_storage`. A reader needs a transaction with one snapshot.
    """

    def __init__(self, connection: Connection, corpus_id: int) -> None:
        self._connection = connection
        self._corpus_id = corpus_id
        chunks = self._read_chunks("text_id")
        self._text_ids = {number: _from_bytes(cells, "text_id") for number, cells in chunks}
        """The ids of the texts in each chunk, by its number."""
        self._pool_numbers = np.zeros(0, np.int32)
        """By text id, the text's index in the pool plus 1, or 0 if it is not there."""
        self._size = 0
        for text_ids in self._text_ids.values():
            self._register(text_ids)
        self._was_stored = self._size > 0
        self._pending: tuple[int, Future[pl.DataFrame]] | None = None

    def indices(self, text_ids: np.ndarray) -> np.ndarray:
        """Return each text's index in the pool, or -1 if it has no signature."""
        size = int(text_ids.max(initial=0)) + 1
        if size > len(self._pool_numbers):
            grown = np.zeros(size + size // 4, np.int32)
            grown[: len(self._pool_numbers)] = self._pool_numbers
            self._pool_numbers = grown
        return self._pool_numbers[text_ids] - 1

    def explains_groups(self, newest: CorpusVersion) -> bool:
        """Return whether the newest version's near-duplicates follow from the stored signatures.

        They do not in a derived corpus, where the originals count too. Nor do they after a deletion
        or an upgrade, both of which leave the corpus without signatures.
        """
        return self._was_stored and newest.parent_version_id is None

    def __len__(self) -> int:
        return self._size

    def column(self, name: str) -> np.ndarray:
        """Return one column of the signatures, for the whole pool."""
        self._store_pending()
        return _from_bytes(b"".join(cells for _, cells in self._read_chunks(name)), name)

    def texts(self, indices: np.ndarray) -> pl.Series:
        """Return the texts at these indices of the pool."""
        chunks = list(self._text_ids.values())
        starts = np.cumsum([0, *map(len, chunks)])
        chunk_of_index = np.searchsorted(starts, indices, side="right") - 1
        text_ids = np.empty(len(indices), np.int64)
        for chunk in np.unique(chunk_of_index):
            is_in_chunk = chunk_of_index == chunk
            text_ids[is_in_chunk] = chunks[chunk][indices[is_in_chunk] - starts[chunk]]
        return pl.concat(read_texts(self._connection, text_ids))

    def add(self, text_ids: np.ndarray, texts: pl.Series, executor: Executor) -> None:
        """Start computing the signatures that a chunk of texts lacks, while the caller goes on."""
        is_new = (self.indices(text_ids) < 0) & pl.Series(text_ids).is_first_distinct().to_numpy()
        if not is_new.any():
            return
        number = max(self._text_ids, default=0) + 1
        self._text_ids[number] = text_ids[is_new]
        self._register(text_ids[is_new])
        signatures = executor.submit(_compute, text_ids[is_new], texts.filter(is_new))
        self._store_pending()
        self._pending = (number, signatures)

    def complete(self, text_ids: np.ndarray, executor: Executor) -> None:
        """Make sure that the signatures of all these stored texts are stored."""
        missing = np.unique(text_ids[self.indices(text_ids) < 0])
        start = 0
        for texts in read_texts(self._connection, missing):
            self.add(missing[start : start + len(texts)], texts, executor)
            start += len(texts)
        self._store_pending()

    def prune(self, text_ids: np.ndarray) -> None:
        """Delete the chunks that have none of these texts. The pool must not be used afterwards."""
        is_used = np.zeros(self._size, bool)
        is_used[self.indices(text_ids)] = True
        unused = [
            number for number, ids in self._text_ids.items() if not is_used[self.indices(ids)].any()
        ]
        sql = "DELETE FROM store.signatures WHERE corpus_id = %s AND chunk = ANY (%s::int[])"
        driver_of(self._connection).execute(sql, [self._corpus_id, unused])

    def _register(self, text_ids: np.ndarray) -> None:
        self.indices(text_ids)  # It makes room for them.
        self._pool_numbers[text_ids] = np.arange(len(text_ids)) + self._size + 1
        self._size += len(text_ids)

    def _read_chunks(self, name: str) -> list[tuple[Any, ...]]:
        sql = "SELECT chunk, cells FROM store.signatures WHERE corpus_id = %s AND name = %s ORDER BY 1"
        driver = driver_of(self._connection)
        return driver.execute(sql, [self._corpus_id, name], binary=True).fetchall()

    def _store_pending(self) -> None:
        if not self._pending:
            return
        number, signatures = self._pending
        self._pending = None
        rows = [
            (
                self._corpus_id,
                cells.name,
                number,
                cells.to_numpy().astype(_dtype(cells.name)).tobytes(),
            )
            for cells in signatures.result()
        ]
        sql = "INSERT INTO store.signatures (corpus_id, name, chunk, cells) VALUES (%s, %s, %s, %b)"
        with driver_of(self._connection).cursor() as cursor:
            cursor.executemany(sql, rows)


def _compute(text_ids: np.ndarray, texts: pl.Series) -> pl.DataFrame:
    seeds = pl.Series(list(map(text_seed, texts.to_list())), dtype=pl.Int64)
    return text_signatures(texts).with_columns(text_id=text_ids, seed=seeds)


def _dtype(name: str) -> np.dtype:
    """Return a column's stored type, which is little-endian on every machine."""
    return numpy_type(_SCHEMA[name]).newbyteorder("<")


def _from_bytes(cells: bytes, name: str) -> np.ndarray:
    return np.frombuffer(cells, _dtype(name))
