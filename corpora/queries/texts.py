"""Reading and adding the distinct texts, which all corpora share."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from sqlalchemy import Connection, text

from ...db.bulk import copy_frame
from ...db.columnar import read_columns, read_matching


def read_texts(connection: Connection, text_ids: np.ndarray) -> Iterator[pl.Series]:
    """Yield the texts with these ids, in the same order and a chunk at a time."""
    wanted = pl.DataFrame({"id": text_ids})
    columns = {"text": ("text", pl.String)}
    for chunk in read_matching(connection, columns, "store.texts WHERE true", wanted):
        assert not chunk["text"].has_nulls()
        yield chunk["text"]


def assign_text_ids(connection: Connection, digests: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Find the id of each text, and reserve ids for those that are not stored.

    The caller holds `lock_storage`, and passes the new texts to `insert_texts` before it asks again.

    Args:
        connection: A connection in a transaction.
        digests: Each text's `text_digest`.

    Returns:
        The ids, and a mask of the first occurrence of each new text.
    """
    columns = {"digest": ("encode(digest, 'hex')", pl.String), "id": ("id", pl.Int64)}
    # Postgres passes along the index once for an array of digests, which it is given as one value.
    source = """store.texts WHERE digest = ANY (ARRAY(
        SELECT substr(%(digests)b, start, 16) FROM generate_series(1, length(%(digests)b), 16) AS start
    ))"""
    joined = bytes.fromhex(digests.str.join().item())
    stored = read_columns(connection, columns, source, digests=joined)
    is_new = digests.is_first_distinct() & ~digests.is_in(stored["digest"].implode())
    count = int(is_new.sum())
    if count:
        reserve = """
        SELECT setval(ids, nextval(ids) + :count - 1) FROM pg_get_serial_sequence('store.texts', 'id') AS ids
        """
        end = connection.execute(text(reserve), {"count": count}).scalar_one() + 1
        new = pl.DataFrame({"digest": digests.filter(is_new), "id": np.arange(end - count, end)})
        stored = pl.concat([stored, new])
    return digests.replace_strict(stored["digest"], stored["id"]).to_numpy(), is_new.to_numpy()


def insert_texts(connection: Connection, texts: pl.DataFrame) -> None:
    """Store new texts, given their id, digest and text."""
    copy_frame(connection, "store.texts", texts.with_columns(digest="\\x" + pl.col("digest")))
