"""Storing what differs between a corpus's versions, so that a version costs only its changes.

Each item is stored once, in `store.item_rows`, under an integer *key*. Four tables say the rest,
and each of their rows is valid in a range of versions (a slowly changing dimension of type 2):

    block_layouts   which items a version holds, with their positions and groups
    block_folds     their cross-validation folds
    item_labels     their gold labels
    votes           the annotators' answers

A *block* is a hundred consecutive keys. Its row has an array with an element for each, so that even
a change that shifts every position rewrites only about 20 bytes for each item. The view
`store.items` joins these tables back into a row for each version and item.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from sqlalchemy import Connection, text

from ...core.chunked import chunk_rows, chunk_slices, factorize
from ...core.corpus import VOTES_SCHEMA, are_labelled
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ...db.bulk import analyze_if_grown, copy_chunks, copy_frame
from ...db.columnar import numpy_type, read_columns
from ...db.connection import driver_of

BLOCK_SIZE = 100
HISTORY_TABLES = ("block_layouts", "block_folds", "item_labels", "votes")
_OPEN = 2**31 - 1
"""The `last_version_id` of a row that no later version has ended."""
_IS_VALID = "corpus_id = %(corpus)s AND %(version)s BETWEEN first_version_id AND last_version_id"
_ARRAYS = {
    "positions": ("block_layouts", pl.Int32),
    "occurrences": ("block_layouts", pl.Int32),
    "duplicate_groups": ("block_layouts", pl.Int32),
    "text_groups": ("block_layouts", pl.Int32),
    "folds": ("block_folds", pl.Int16),
}
"""The table and the element type of each array column."""
_LABEL_LITERALS = {PRESENT: "t", ABSENT: "f", NOT_ANNOTATED: "NULL"}


@dataclass(frozen=True)
class VersionState:
    """What the history tables hold of one version. Each array has a row for each item, in order.

    A group is identified by the index of its first item.
    """

    keys: np.ndarray
    occurrences: np.ndarray
    """How many earlier items have the same text."""
    duplicate_groups: np.ndarray
    """The groups of near-duplicates."""
    text_groups: np.ndarray
    """The independent units: each author's texts, with their near-duplicates."""
    folds: np.ndarray
    gold: np.ndarray
    votes: pl.DataFrame | None


class StoredState:
    """Reads the parts of a `VersionState`, each only when it is asked for."""

    def __init__(self, connection: Connection, corpus_id: int, version_id: int) -> None:
        self.connection = connection
        self._valid_in = {"corpus": corpus_id, "version": version_id}

    @cached_property
    def keys(self) -> np.ndarray:
        """The items' keys, in order."""
        return self._read_keys()

    def _read_keys(self) -> np.ndarray:
        blocks, positions = self._array("positions")
        keys = np.empty(np.count_nonzero(positions), np.int64)
        for part in _block_slices(len(blocks)):
            rows, slots = np.nonzero(positions[part])
            first_keys = blocks[part].astype(np.int64) * BLOCK_SIZE
            keys[positions[part][rows, slots] - 1] = first_keys[rows] + slots
        return keys

    def occurrences(self) -> np.ndarray:
        """Return, for each item, how many earlier items have the same text."""
        return self._by_item("occurrences")

    def duplicate_groups(self) -> np.ndarray:
        """Return the index of each item's first near-duplicate."""
        return self._by_item("duplicate_groups") - 1

    def text_groups(self) -> np.ndarray:
        """Return the index of the first item in each item's independent group."""
        return self._by_item("text_groups") - 1

    def folds(self) -> np.ndarray:
        """Return each item's cross-validation fold."""
        return self._by_item("folds")

    def gold(self, emotion_count: int) -> np.ndarray:
        """Return the labels, with a row for each item and a column for each emotion."""
        gold = np.full((len(self.keys), emotion_count), NOT_ANNOTATED, np.int8)
        value_of = {literal: value for value, literal in _LABEL_LITERALS.items()}
        order = None
        for labels in filter(len, self._label_chunks()):
            literals, codes = factorize([labels["gold"]])
            distinct = [[value_of[cell] for cell in each[1:-1].split(",")] for each in literals]
            order = np.argsort(self.keys, kind="stable") if order is None else order
            rows = order[np.searchsorted(self.keys, labels["item_key"].to_numpy(), sorter=order)]
            gold[rows] = np.array(distinct, np.int8)[codes]
        return gold

    def votes(self) -> pl.DataFrame:
        """Return the annotators' votes, which may be none."""
        select = (
            f"SELECT item_id, annotator, emotion, present::int FROM store.votes WHERE {_IS_VALID}"
        )
        schema = VOTES_SCHEMA | {"present": pl.Int8}
        votes = pl.concat(copy_chunks(self.connection, select, schema, **self._valid_in))
        return votes.cast({"present": pl.Boolean})

    def load(self, emotion_count: int) -> VersionState:
        """Read all parts."""
        votes = self.votes()
        return VersionState(
            keys=self.keys,
            occurrences=self.occurrences(),
            duplicate_groups=self.duplicate_groups(),
            text_groups=self.text_groups(),
            folds=self.folds(),
            gold=self.gold(emotion_count),
            votes=votes if len(votes) else None,
        )

    def labels(self) -> pl.DataFrame:
        """Return the item_key and gold of the rows of `item_labels`, with arrays as literals."""
        return pl.concat(self._label_chunks())

    def _label_chunks(self) -> Iterator[pl.DataFrame]:
        select = f"SELECT item_key, gold FROM store.item_labels WHERE {_IS_VALID}"
        schema = {"item_key": pl.Int64, "gold": pl.Categorical}
        return copy_chunks(self.connection, select, schema, **self._valid_in)

    def blocks(self, name: str) -> pl.DataFrame:
        """Return one array column of the blocks, beside the column `block` by which it is sorted."""
        blocks, cells = self._array(name)
        dtype = pl.Array(_ARRAYS[name][1], BLOCK_SIZE)
        return pl.DataFrame({"block": blocks, name: pl.Series(cells, dtype=dtype)})

    def _array(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the sorted blocks, and one array column as a matrix with a row for each."""
        table, dtype = _ARRAYS[name]
        source = f"store.{table} WHERE {_IS_VALID}"
        key = {"block": ("block", pl.Int32)}
        found = read_columns(self.connection, key, source, **self._valid_in)
        blocks = found["block"].sort().to_numpy()
        cells = np.empty((len(blocks), BLOCK_SIZE), numpy_type(dtype))
        columns = key | {name: (name, pl.Array(dtype, BLOCK_SIZE))}
        source += " AND block BETWEEN %(first)s AND %(last)s"
        for part in _block_slices(len(blocks)):
            bounds = {"first": int(blocks[part][0]), "last": int(blocks[part][-1])}
            rows = read_columns(self.connection, columns, source, **self._valid_in, **bounds)
            cells[part] = rows.sort("block")[name].to_numpy()
        return blocks, cells

    @cached_property
    def _slots(self) -> np.ndarray:
        return _blocks_and_slots(self.keys)[1]

    def _by_item(self, name: str) -> np.ndarray:
        return self._array(name)[1].ravel()[self._slots]


def store_state(
    connection: Connection, corpus_id: int, version_id: int, state: VersionState
) -> None:
    """Store a corpus's newest version, as its differences from the rows that are still open."""
    latest = StoredState(connection, corpus_id, _OPEN)
    blocks, slots = _blocks_and_slots(state.keys)

    def as_blocks(values: np.ndarray) -> np.ndarray:
        cells = np.zeros((len(blocks), BLOCK_SIZE), values.dtype)
        cells.ravel()[slots] = values
        return cells

    layout = {
        "positions": as_blocks(np.arange(1, len(slots) + 1, dtype=np.int32)),
        "occurrences": as_blocks(state.occurrences.astype(np.int32)),
        "duplicate_groups": as_blocks(state.duplicate_groups.astype(np.int32) + 1),
        "text_groups": as_blocks(state.text_groups.astype(np.int32) + 1),
    }
    folds = {"folds": as_blocks(state.folds.astype(np.int16))}
    for table, arrays in (("block_layouts", layout), ("block_folds", folds)):
        new = pl.DataFrame({"block": blocks} | arrays)
        changed = pl.concat(_changed_blocks(latest.blocks(name), new) for name in arrays).unique()
        _replace_open_rows(connection, table, corpus_id, version_id, new, changed)

    votes = pl.DataFrame(schema=VOTES_SCHEMA) if state.votes is None else state.votes
    for table, old, new in (
        ("item_labels", latest.labels(), _label_rows(state.keys, state.gold)),
        ("votes", latest.votes(), votes.select(*VOTES_SCHEMA)),
    ):
        changed = _changed_keys(old, new) if len(old) else None
        _replace_open_rows(connection, table, corpus_id, version_id, new, changed)


def rewrite_history(
    connection: Connection,
    corpus_id: int,
    version_ids: Iterable[int],
    rewrite: Callable[[int, StoredState], VersionState],
) -> None:
    """Store a corpus's versions again, each as a function changes it.

    A row is shared by a range of versions, so an old version cannot be changed in place.

    Args:
        connection: A connection in a transaction.
        corpus_id: The corpus.
        version_ids: The versions to keep.
        rewrite: Returns a version's new state, given its id and its stored state.
    """
    corpus = {"corpus": corpus_id}
    for table in HISTORY_TABLES:  # The old rows wait under the negative id.
        set_aside = f"UPDATE store.{table} SET corpus_id = -corpus_id WHERE corpus_id = :corpus"
        connection.execute(text(set_aside), corpus)
    for version_id in sorted(version_ids):
        state = rewrite(version_id, StoredState(connection, -corpus_id, version_id))
        store_state(connection, corpus_id, version_id, state)
    for table in HISTORY_TABLES:
        connection.execute(text(f"DELETE FROM store.{table} WHERE corpus_id < 0"))
    # While a version's signatures are stored, its groups are taken to follow from them.
    connection.execute(text("DELETE FROM store.signatures WHERE corpus_id = :corpus"), corpus)


def _block_slices(count: int) -> Iterator[slice]:
    """Split some blocks into parts, each with about a chunk of items."""
    step = max(chunk_rows() // BLOCK_SIZE, 1)
    return (slice(start, start + step) for start in range(0, count, step))


def _blocks_and_slots(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the keys' sorted blocks, and each key's index in those blocks' concatenated arrays."""
    block_of_key = (keys // BLOCK_SIZE).astype(np.int32)
    is_used = np.bincount(block_of_key) > 0
    first_slots = (np.cumsum(is_used, dtype=np.int32) - 1) * BLOCK_SIZE
    slots = first_slots[block_of_key] + (keys % BLOCK_SIZE).astype(np.int32)
    return np.flatnonzero(is_used).astype(np.int32), slots


def _label_rows(keys: np.ndarray, gold: np.ndarray) -> pl.DataFrame:
    """Return the rows of `item_labels`, with each array as a literal such as `{t,f,NULL}`."""
    rows = np.flatnonzero(are_labelled(gold))
    literals = [pl.Series(dtype=pl.Categorical)]
    for block in chunk_slices(len(rows)) if len(rows) else ():
        cells = pl.all().replace_strict(_LABEL_LITERALS, return_dtype=pl.String)
        literal = pl.concat_str(pl.lit("{"), pl.concat_str(cells, separator=","), pl.lit("}"))
        labels = pl.DataFrame(gold[rows[block]], orient="row")
        literals.append(labels.select(literal).to_series().cast(pl.Categorical))
    return pl.DataFrame({"item_key": keys[rows], "gold": pl.concat(literals)})


def _changed_blocks(old: pl.DataFrame, new: pl.DataFrame) -> pl.Series:
    """Return the blocks that only one side has, or in which the one array of `old` differs."""
    name = old.columns[1]
    both = old.join(new.select("block", name), "block", how="full", coalesce=True)
    return both.filter(pl.col(name).ne_missing(pl.col(f"{name}_right")))["block"]


def _changed_keys(old: pl.DataFrame, new: pl.DataFrame) -> pl.Series:
    """Return the values of the first column whose rows differ between the two sides."""
    signed = pl.concat([old.with_columns(balance=-1), new.with_columns(balance=1)])
    balances = signed.group_by(old.columns).agg(pl.col("balance").sum())
    return balances.filter(pl.col("balance") != 0).to_series().unique()


def _replace_open_rows(
    connection: Connection,
    table: str,
    corpus_id: int,
    version_id: int,
    rows: pl.DataFrame,
    changed: pl.Series | None,
) -> None:
    """End the open rows that a version changes, and add the version's rows in their place.

    Args:
        connection: A connection in the transaction that stores the version.
        table: One of `HISTORY_TABLES`.
        corpus_id: The corpus.
        version_id: The new version.
        rows: All of the version's rows. The first column is their key.
        changed: The keys whose rows change, or None if the table has no open rows of the corpus.
    """
    key = rows.columns[0]
    if changed is not None:
        end = f"""
        UPDATE store.{table} SET last_version_id = {version_id - 1}
        WHERE corpus_id = {corpus_id} AND last_version_id = {_OPEN} AND {key} = ANY (%s)
        """
        # In a prepared statement, Postgres would search the array for each row, and not hash it.
        driver_of(connection).execute(end.encode(), [changed.to_list()], prepare=False)
        rows = rows.filter(pl.col(key).is_in(changed.implode()))
    if len(rows):
        validity = {
            "corpus_id": corpus_id,
            "first_version_id": version_id,
            "last_version_id": _OPEN,
        }
        copy_frame(connection, f"store.{table}", rows.with_columns(**validity))
        analyze_if_grown(connection, f"store.{table}", key, *validity)
