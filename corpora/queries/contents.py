"""Reading a stored corpus version: its items, labels and groups, as arrays in the corpus's order."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial

import numpy as np
import polars as pl
from sqlalchemy import Connection

from ...core.chunked import ChunkedTable, chunk_slices, factorize
from ...core.corpus import Corpus, Examples, TextSelection, are_labelled
from ...db.connection import engine, query
from ...workspace.files import disk_spill_buffer
from .history import StoredState
from .items import SPLITS, read_items, read_numbers
from .versions import CorpusVersion


class VersionContents(StoredState):
    """Reads the parts of a version on one connection. A *row* is an item's index, from 0.

    Args:
        connection: The connection to read on.
        version: The version.
        remembered: Its arrays that earlier readers have read, by name. This one adds to them.
    """

    def __init__(
        self,
        connection: Connection,
        version: CorpusVersion,
        remembered: dict[str, np.ndarray] | None = None,
    ) -> None:
        super().__init__(connection, version.corpus_id, version.id)
        self.version = version
        self._remembered = {} if remembered is None else remembered

    def _remember(self, name: str, read: Callable[[], np.ndarray]) -> np.ndarray:
        if name not in self._remembered:
            array = read()
            array.flags.writeable = False
            self._remembered[name] = array
        return self._remembered[name]

    def _read_keys(self) -> np.ndarray:
        return self._remember("keys", super()._read_keys)

    @property
    def labels_by_row(self) -> np.ndarray:
        """The gold labels, with a column for each of the version's emotions."""
        return self._remember("gold", partial(self.gold, len(self.version.emotions)))

    def text_ids(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the text ids of some rows or all."""
        is_most = isinstance(rows, slice) or len(rows) > len(self.keys) // 2
        if is_most or "text_ids" in self._remembered:
            return self._remember("text_ids", partial(self.numbers, "text_id"))[rows]
        return self.numbers("text_id", rows)

    def numbers(self, name: str, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return a numeric column of `store.item_rows`, for some rows or all."""
        return read_numbers(self.connection, self.keys[rows], name)[0]

    def items(
        self, *names: str, rows: np.ndarray | slice = slice(None), **attributes: str
    ) -> Iterator[pl.DataFrame]:
        """Yield columns as `read_items` does, for some rows or all."""
        return read_items(self.connection, self.keys[rows], *names, **attributes)

    def is_in_split(self, split: str) -> np.ndarray:
        """Mark the items of a split."""
        if split not in self.version.splits:
            return np.zeros(len(self.keys), bool)
        return self.numbers("split_number") == SPLITS.index(split)

    @cached_property
    def is_scored(self) -> np.ndarray:
        """Whether a benchmark may score each item, which it does not for a training split."""
        split = self.version.scored_split
        return self.is_in_split(split) if split else np.ones(len(self.keys), bool)

    def scored_rows(self, labelled: bool) -> np.ndarray:
        """Return the rows of the scored items that have labels, or of those that have none."""
        return np.flatnonzero(self.is_scored & (are_labelled(self.labels_by_row) == labelled))

    def shuffled(self, rows: np.ndarray) -> np.ndarray:
        """Return rows in the order in which samples take them."""
        return rows[np.argsort(self.numbers("sample_key", rows), kind="stable")]

    def selected_rows(self, selection: TextSelection) -> np.ndarray:
        """Return the rows that a selection of the scored items covers, in the corpus's order."""
        if len(selection) == self.version.scored_texts:
            return np.flatnonzero(self.is_scored)
        parts = []
        for labelled, count in ((True, selection.labelled), (False, selection.unlabelled)):
            rows = self.scored_rows(labelled)
            parts.append(self.shuffled(rows)[:count] if 0 < count < len(rows) else rows[:count])
        return np.sort(np.concatenate(parts))


@contextmanager
def open_version(version: CorpusVersion) -> Iterator[VersionContents]:
    """Provide a reader of a version, which sees the warehouse as it is at the first read."""
    with engine().connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        connection.begin()
        yield VersionContents(connection, version, _remembered_arrays(version.id, version.texts))


@lru_cache(maxsize=2)
def _remembered_arrays(version_id: int, texts: int) -> dict[str, np.ndarray]:
    """Return the arrays that this process keeps of a version, as each step of a run needs them.

    A run compares at most two versions at a time. Only a deletion changes a version's items or
    labels, and it changes the number of its texts too.
    """
    return {}


def has_any_item_id(version: CorpusVersion, item_ids: pl.Series) -> bool:
    """Return whether a version has an item with one of these ids."""
    sql = """
    SELECT true FROM unnest(CAST(:item_ids AS text[])) AS wanted CROSS JOIN LATERAL (
        SELECT FROM store.items WHERE version_id = :id AND item_id = wanted LIMIT 1
    ) AS holders LIMIT 1
    """
    return any(
        query(sql, id=version.id, item_ids=item_ids[block].to_list())
        for block in chunk_slices(len(item_ids))
    )


def item_frame(version: CorpusVersion) -> pl.DataFrame:
    """Return each item's text_id and occurrence, and whether it is scored, in order."""
    with open_version(version) as contents:
        return pl.DataFrame(
            {
                "text_id": contents.text_ids(),
                "occurrence": contents.occurrences(),
                "scored": contents.is_scored,
            }
        )


def load_corpus(version: CorpusVersion) -> Corpus:
    """Load a version's items and labels, as the parent from which to derive a corpus."""
    with open_version(version) as contents:
        chunks = contents.items("item_id", "text", "split", "attributes", "origin_text_id")
        return Corpus(
            name=version.corpus,
            task=version.task,
            rows=ChunkedTable.from_chunks(chunks, disk_spill_buffer()),
            gold=contents.labels_by_row,
            label_origin=version.label_origin,
            credit=version.credit,
            terms=version.terms,
            parent_version_id=version.id,
            is_sample=version.is_sample,
            group_column=version.group_column,
        )


def training_examples(version: CorpusVersion, without_fold: int | None = None) -> Examples:
    """Return the labelled texts outside the held-out split, and outside one fold if it is given."""
    with open_version(version) as contents:
        is_example = are_labelled(contents.labels_by_row)
        is_dev = np.zeros(len(is_example), bool)
        if version.scored_split:
            is_example &= ~contents.is_scored
            is_dev = contents.is_in_split("dev")
        if without_fold is not None:
            is_example &= contents.folds() != without_fold
        group_keys = None
        if version.group_column:
            # Rows with one key then share one string object.
            chunks = contents.items(rows=is_example, key=version.group_column)
            distinct, codes = factorize(chunk["key"] for chunk in chunks)
            group_keys = np.array(distinct, object)[codes].tolist()
        gold = contents.labels_by_row[is_example]

    def load_texts() -> list[str]:
        with open_version(version) as contents:
            chunks = contents.items("text", rows=is_example)
            return [content for chunk in chunks for content in chunk["text"].to_list()]

    return Examples(load_texts, gold, is_dev[is_example], group_keys)
