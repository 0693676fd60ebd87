"""Bringing the mirror of a corpus's query up to date, with as few rows fetched as possible.

The usual incremental query, `WHERE cursor > last`, misses a row whose transaction commits after a
later one was read, and never notices a deleted row. So the id and the cursor of every row are
listed and compared with the mirror, and only the rows that differ are fetched whole.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from ...core.chunked import ChunkedTable, chunk_slices
from ...core.errors import UserError
from ...core.hashing import digest
from ...core.options import option
from ...core.wording import count_of
from ...db.external import ExternalDatabase
from ...workspace.files import disk_spill_buffer
from ...workspace.progress import log
from ..columns import id_column, text_column
from ..deleted_texts import are_deleted_cells
from ..spec import CorpusSpec, SourceFile
from ..table import ROW, Table
from .mirror import Mirror
from .query import NAME, SourceQuery


@dataclass(frozen=True)
class _Keys:
    """The columns that say which row it is, and whether it has changed."""

    id: str
    cursor: str

    def hashes(self, frame: pl.DataFrame) -> np.ndarray:
        """Return a hash of each row's id and cursor."""
        return pl.DataFrame({"id": frame[self.id], "at": frame[self.cursor]}).hash_rows().to_numpy()

    def id_hashes(self, frame: pl.DataFrame) -> np.ndarray:
        """Return a hash of each row's id."""
        return frame[self.id].hash().to_numpy()


@contextmanager
def query_as_files(
    spec: CorpusSpec, database: ExternalDatabase, deleted: Collection[str]
) -> Iterator[CorpusSpec]:
    """Fetch a spec's query, and provide the spec with the files that hold its rows.

    The files stay afterwards only if the spec has a cursor column. `deleted` has the digests of the
    texts that were deleted from the corpus.
    """
    with ExitStack() as cleanup:
        with database.snapshot() as connection:
            query = SourceQuery(connection, str(spec.query))
            texts, keys = _prepare(query, spec)
            key = [database.identity, spec.query, query.columns, query.order, sorted(deleted)]
            mirror = Mirror(spec.name, digest([*key, texts]))
            if not keys or mirror.is_empty():  # A failed first reading leaves no corpus to delete.
                cleanup.callback(mirror.clear)
            fetch = _Fetch(query, mirror, spec, texts, deleted)
            total = fetch.changes(keys) if keys else fetch.everything()
        if not total:
            raise UserError("The query gave no rows, so nothing was stored.")
        log.info("Fetched %s, and the query has %s.", count_of(fetch.count, "row"), f"{total:,}")
        yield spec.model_copy(update={"files": (SourceFile(path=mirror.pattern),)})
        if keys:
            cleanup.pop_all()


def _prepare(query: SourceQuery, spec: CorpusSpec) -> tuple[str, _Keys | None]:
    """Check a query's columns and set its order. Return its text column, and its keys if any."""
    header = pl.DataFrame(schema={**dict.fromkeys(query.columns, pl.String), ROW: pl.Int64})
    table = Table(NAME, ChunkedTable.from_frame(header))
    _check_no_dropped_column(table, spec)
    ids = id_column(table, spec)
    keys = _find_keys(table, spec, ids)
    # Unsorted, the same rows could come in another order each time, and so as another version.
    query.order = list(dict.fromkeys(filter(None, [keys.cursor if keys else None, ids])))
    return text_column(table, spec), keys


def _check_no_dropped_column(table: Table, spec: CorpusSpec) -> None:
    for name in spec.drop_columns:
        if table.find(name, name.partition(".")[0]):
            raise UserError(f"'{name}' must never be stored, so leave its column out of the query.")


def _find_keys(table: Table, spec: CorpusSpec, ids: str | None) -> _Keys | None:
    if not spec.cursor_column:
        return None
    if not ids:
        raise UserError(
            f"{option('cursor_column')} needs the rows' ids. Select them as id, or name their "
            f"column with {option('id_column')}."
        )
    return _Keys(ids, table.key_column(spec.cursor_column))


class _Fetch:
    """One update of a mirror. Its methods return the number of rows that the mirror then has.

    Attributes:
        count: How many rows have been fetched whole.
    """

    def __init__(
        self,
        query: SourceQuery,
        mirror: Mirror,
        spec: CorpusSpec,
        text_column: str,
        deleted: Collection[str],
    ) -> None:
        self._query = query
        self._mirror = mirror
        self._spec = spec
        self._text_column = text_column
        self._deleted = deleted
        self.count = 0

    def everything(self) -> int:
        """Replace the mirror by all rows of the query."""
        self._mirror.clear()
        return self._mirror.append(self._admit(self._query.rows()))

    def changes(self, keys: _Keys) -> int:
        """Fetch the rows that the mirror lacks or has in an older state."""
        old = self._mirror.load()
        if old is None:
            id_hashes = []

            def noting_ids(chunk: pl.DataFrame) -> pl.DataFrame:
                id_hashes.append(keys.id_hashes(chunk))
                return chunk

            total = self._mirror.append(map(noting_ids, self._admit(self._query.rows())))
            _check_unique(id_hashes, keys)
            return total

        sources, id_hashes, wanted_ids = self._compare(old, keys)
        fetched_chunks = self._admit(self._query.rows_with_ids(keys.id, wanted_ids))
        no_rows = next(old.chunks()).clear()
        fetched = ChunkedTable.from_chunks(chain([no_rows], fetched_chunks), disk_spill_buffer())

        # A fetched row that equals an old one counts as that one.
        same_as = _HashIndex(map(_row_hashes, old.chunks())).find(
            np.concatenate(list(map(_row_hashes, fetched.chunks())))
        )
        places = np.where(same_as >= 0, same_as, len(old) + np.arange(len(fetched)))
        is_wanted = sources < 0
        found = _HashIndex(map(keys.id_hashes, fetched.chunks())).find(id_hashes[is_wanted])
        sources[is_wanted] = np.append(places, -1)[found]
        return self._write(old, fetched, sources[sources >= 0])

    def _compare(self, old: ChunkedTable, keys: _Keys) -> tuple[np.ndarray, np.ndarray, list[Any]]:
        """List the query's rows, and look each one up in the mirror.

        Returns:
            Each row's index in the mirror or else -1, each row's id hash, and the ids to fetch.
        """
        index = _HashIndex(map(keys.hashes, old.select(keys.id, keys.cursor).chunks()))
        latest = old[keys.cursor].drop_nulls().last()
        sources, id_hashes, wanted_ids = [np.zeros(0, np.int64)], [np.zeros(0, np.uint64)], []
        for frame, ids in self._query.keys(keys.id, keys.cursor):
            found = index.find(keys.hashes(frame))
            # A row may have changed again within the same tick of the cursor, or have no cursor.
            cursors = frame[keys.cursor]
            found[(cursors.is_null() | cursors.eq_missing(latest)).to_numpy()] = -1
            sources.append(found)
            id_hashes.append(keys.id_hashes(frame))
            wanted_ids += [ids[row] for row in np.flatnonzero(found < 0).tolist()]
        _check_unique(id_hashes, keys)
        return np.concatenate(sources), np.concatenate(id_hashes), wanted_ids

    def _write(self, old: ChunkedTable, fetched: ChunkedTable, sources: np.ndarray) -> int:
        """Make the mirror hold the rows at these indices of the old and then the fetched ones."""
        kept = len(old)
        only_grew = np.array_equal(sources[:kept], np.arange(kept))
        if not only_grew or self._mirror.is_fragmented(len(list(chunk_slices(kept)))):
            self._mirror.clear()
            kept = 0
        both, rest = ChunkedTable.concat([old, fetched]), sources[kept:]
        blocks = chunk_slices(len(rest)) if len(rest) else ()
        return self._mirror.append((both.take(rest[block]) for block in blocks), kept)

    def _admit(self, chunks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Count fetched rows, and keep those with a deleted text out of the workspace."""
        left_out = 0
        for chunk in chunks:
            self.count += len(chunk)
            if self._deleted:
                is_deleted = are_deleted_cells(chunk[self._text_column], self._spec, self._deleted)
                left_out += int(is_deleted.sum())
                chunk = chunk.filter(~is_deleted)
            yield chunk
        if left_out:
            log.warning(
                "Left out of %s, as deleted: %s", self._spec.name, count_of(left_out, "text")
            )


class _HashIndex:
    """Finds the position of a hash among some hashes."""

    def __init__(self, chunks: Iterable[np.ndarray]) -> None:
        hashes = np.concatenate(list(chunks))
        self._positions = np.argsort(hashes)
        self._sorted = hashes[self._positions]

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """Return the position of each hash, or -1."""
        if not len(self._sorted):
            return np.full(len(hashes), -1)
        places = np.minimum(np.searchsorted(self._sorted, hashes), len(self._sorted) - 1)
        return np.where(self._sorted[places] == hashes, self._positions[places], -1)


def _row_hashes(frame: pl.DataFrame) -> np.ndarray:
    return frame.hash_rows().to_numpy()


def _check_unique(id_hashes: list[np.ndarray], keys: _Keys) -> None:
    if id_hashes and pl.Series(np.concatenate(id_hashes)).is_duplicated().any():
        raise UserError(
            f"The query repeats a value of '{keys.id}'. With {option('cursor_column')}, each row "
            "needs an id of its own."
        )
