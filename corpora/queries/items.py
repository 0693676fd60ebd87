"""Reading the rows of `store.item_rows` by their keys, and adding those that are new."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import Executor

import numpy as np
import polars as pl
from sqlalchemy import Connection, func, select

from ...core.chunked import ChunkedTable, chunk_slices
from ...core.hashing import text_digest, text_seed
from ...core.read_ahead import read_ahead
from ...core.words import word_counts
from ...db import tables
from ...db.bulk import analyze_if_grown, copy_frame
from ...db.columnar import Columns, numpy_type, read_matching
from .history import BLOCK_SIZE
from .signatures import StoredSignatures
from .texts import assign_text_ids, insert_texts

SPLITS = (None, "train", "dev", "test")
ITEM_COLUMNS: Columns = {
    "item_id": ("item_id", pl.String),
    "text": ("(SELECT text FROM store.texts WHERE id = text_id)", pl.String),
    "split": ("split", pl.String),
    "split_number": (
        "CASE split WHEN 'train' THEN 1 WHEN 'dev' THEN 2 WHEN 'test' THEN 3 ELSE 0 END",
        pl.Int16,
    ),
    "attributes": ("attributes", pl.String),
    "text_id": ("text_id", pl.Int64),
    "origin_text_id": ("origin_text_id", pl.Int64),
    "sample_key": ("sample_key", pl.Int64),
    "words": ("words", pl.Int32),
    "digest_high": ("digest_high", pl.Int64),
    "digest_low": ("digest_low", pl.Int64),
}


def read_items(
    connection: Connection, keys: np.ndarray, *names: str, **attributes: str
) -> Iterator[pl.DataFrame]:
    """Yield some columns of the items with these keys, in the same order and a chunk at a time.

    Args:
        connection: The connection to read on.
        keys: The items' keys.
        *names: Some of `ITEM_COLUMNS`.
        **attributes: For each further column, the name of the attribute that it holds.
    """
    columns = {name: ITEM_COLUMNS[name] for name in names}
    columns |= {name: (f"attributes ->> %({name})s::text", pl.String) for name in attributes}
    wanted = pl.DataFrame({"item_key": keys})
    chunks = read_matching(connection, columns, "store.item_rows WHERE true", wanted, **attributes)
    return (chunk.drop("item_key") for chunk in chunks)


def read_numbers(connection: Connection, keys: np.ndarray, *names: str) -> list[np.ndarray]:
    """Return some numeric columns of the items with these keys."""
    arrays = [np.empty(len(keys), numpy_type(ITEM_COLUMNS[name][1])) for name in names]
    chunks = read_items(connection, keys, *names)
    for block, chunk in zip(chunk_slices(len(keys)), chunks, strict=True):
        for array, cells in zip(arrays, chunk, strict=True):
            array[block] = cells.to_numpy()
    return arrays


def store_items(
    connection: Connection,
    corpus_id: int,
    rows: ChunkedTable,
    reusable_keys: np.ndarray,
    signatures: StoredSignatures,
    executor: Executor,
) -> np.ndarray:
    """Store those of a corpus's items and texts that are new, and return every item's key.

    Args:
        connection: A connection in a transaction that holds `lock_storage`.
        corpus_id: The corpus.
        rows: The items, as `Corpus.rows` has them.
        reusable_keys: The stored items that these may be equal to.
        signatures: The corpus's signatures, to which those of new texts are added.
        executor: Threads that compute signatures while Postgres stores the items.
    """
    stored = _ItemIndex(connection, reusable_keys)
    last_key = connection.scalar(select(func.max(tables.item_rows.c.item_key))) or 0
    next_key = (last_key // BLOCK_SIZE + 1) * BLOCK_SIZE  # A block has one corpus's items.

    def match(chunk: pl.DataFrame) -> tuple[np.ndarray, pl.DataFrame]:
        high, low = _item_digests(chunk)
        found = stored.take_keys(high, low)
        new = chunk.with_columns(digest_high=high, digest_low=low).filter(found == 0)
        return found, _with_derived_columns(new)

    keys = np.empty(len(rows), np.int64)
    with read_ahead((match(chunk) for chunk in rows.chunks()), 1) as matched:
        for span, (found, new) in zip(rows.spans(), matched, strict=True):
            keys[span] = found
            if len(new):
                new_keys = np.arange(next_key, next_key + len(new))
                keys[span][found == 0] = new_keys
                next_key += len(new)
                new = new.with_columns(item_key=new_keys, corpus_id=corpus_id)
                _insert_items(connection, new, signatures, executor)

    analyze_if_grown(connection, "store.texts", "id", "digest")
    columns = ("item_key", "text_id", "corpus_id", "block", "item_id")
    analyze_if_grown(connection, "store.item_rows", *columns)
    return keys


def _insert_items(
    connection: Connection, items: pl.DataFrame, signatures: StoredSignatures, executor: Executor
) -> None:
    """Store a chunk of new items, with those of their texts and signatures that are new."""
    text_ids, is_new_text = assign_text_ids(connection, items["digest"])
    signatures.add(text_ids, items["text"], executor)
    items = items.with_columns(text_id=text_ids, block=pl.col("item_key") // BLOCK_SIZE)
    insert_texts(connection, items.filter(is_new_text).select("digest", "text", id="text_id"))
    if "origin_text_id" not in items.columns:
        items = items.with_columns(origin_text_id="text_id")
    copy_frame(connection, "store.item_rows", items.drop("text", "digest"))


class _ItemIndex:
    """Finds stored items by their digests. Each is found once, as a version holds it only once."""

    def __init__(self, connection: Connection, keys: np.ndarray) -> None:
        high, low = read_numbers(connection, keys, "digest_high", "digest_low")
        order = np.argsort(high)
        self._high, self._low, self._keys = high[order], low[order], keys[order]

    def take_keys(self, high: np.ndarray, low: np.ndarray) -> np.ndarray:
        """Return the key of the item with each digest, or 0 if there is none left."""
        if not len(self._keys):
            return np.zeros(len(high), np.int64)
        rows = np.minimum(np.searchsorted(self._high, high), len(self._keys) - 1)
        is_found = (self._high[rows] == high) & (self._low[rows] == low)
        is_found &= pl.Series(high).is_first_distinct().to_numpy()
        keys = np.where(is_found, self._keys[rows], 0)
        self._keys[rows[is_found]] = 0
        return keys


def _item_digests(items: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the two halves of the first 128 bits of each item's SHA-256."""
    origin = pl.col("origin_text_id") if "origin_text_id" in items.columns else pl.lit("")
    fields = ["item_id", "text", pl.col("split").fill_null(""), "attributes", origin]
    joined = items.select(pl.concat_str(fields, separator="\0").cast(pl.Binary)).to_series()
    digests = b"".join([hashlib.sha256(item).digest() for item in joined.to_list()])
    words = np.frombuffer(digests, ">i8").reshape(-1, 4)
    return words[:, 0].astype(np.int64), words[:, 1].astype(np.int64)


def _with_derived_columns(items: pl.DataFrame) -> pl.DataFrame:
    """Add each item's number of words, its sample key and its text's digest."""
    return items.with_columns(
        words=word_counts(items["text"]),
        # By id, so that a sample holds the same items in a translation or a later version.
        sample_key=pl.Series(list(map(text_seed, items["item_id"].to_list())), dtype=pl.Int64),
        digest=pl.Series(list(map(text_digest, items["text"].to_list())), dtype=pl.String),
    )
