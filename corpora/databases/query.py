"""Streaming the rows of a user's SQL query, as columns of text."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

import polars as pl
from sqlalchemy import Connection, Select, bindparam, column, false, quoted_name, select, text

from ...core.chunked import chunk_rows
from ..readers.rows import check_columns, garbage_collection_paused, text_series

NAME = "the query"
"""What messages call the rows, where they would name a file."""
_IDS_IN_A_STATEMENT = 10_000


class SourceQuery:
    """A user's query in an open transaction. It runs only as a subquery of a SELECT.

    Attributes:
        columns: The names of its columns.
        order: The columns by which its rows are sorted. The caller may set them.
    """

    def __init__(self, connection: Connection, sql: str) -> None:
        self._connection = connection.execution_options(stream_results=True)
        # SQLAlchemy would take :name for a parameter. The line break ends a final comment.
        escaped = sql.strip().rstrip(";").replace(":", r"\:")
        self._source = text(f"({escaped}\n) source_rows")
        probe = select(text("*")).select_from(self._source).where(false())
        with closing(self._connection.execute(probe)) as result:
            self.columns = list(result.keys())
        check_columns(NAME, self.columns)
        self.order: Sequence[str] = ()

    def rows(self) -> Iterator[pl.DataFrame]:
        """Yield all rows, a chunk at a time."""
        return (frame for frame, _ in self._stream(self._select(self.columns)))

    def rows_with_ids(self, id_column: str, ids: Sequence[Any]) -> Iterator[pl.DataFrame]:
        """Yield the rows that have these ids, which are values as `keys` gives them."""
        statement = self._select(self.columns)
        for start in range(0, len(ids), _IDS_IN_A_STATEMENT):
            wanted = bindparam("ids", ids[start : start + _IDS_IN_A_STATEMENT], expanding=True)
            filtered = statement.where(_column(id_column).in_(wanted))
            yield from (frame for frame, _ in self._stream(filtered))

    def keys(self, id_column: str, cursor: str) -> Iterator[tuple[pl.DataFrame, Sequence[Any]]]:
        """Yield these two columns of all rows, each chunk with its ids in the database's own type."""
        statement = self._select(list(dict.fromkeys([id_column, cursor])))
        return ((frame, values[0]) for frame, values in self._stream(statement))

    def _select(self, names: Sequence[str]) -> Select[*tuple[Any, ...]]:
        statement = select(*map(_column, names)).select_from(self._source)
        return statement.order_by(*map(_column, self.order))

    def _stream(
        self, statement: Select[*tuple[Any, ...]]
    ) -> Iterator[tuple[pl.DataFrame, list[tuple[Any, ...]]]]:
        """Yield each chunk of rows as text, and as the values of each column."""
        with closing(self._connection.execute(statement)) as result:
            names = list(result.keys())
            while True:
                with garbage_collection_paused():
                    values = list(zip(*result.fetchmany(chunk_rows()), strict=True))
                    if not values:
                        return
                    frame = pl.DataFrame(dict(zip(names, map(text_series, values), strict=True)))
                yield frame, values


def _column(name: str) -> Any:
    return column(quoted_name(name, quote=True))
