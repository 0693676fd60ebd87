"""Deriving the rest of a version from its items and labels: groups, folds, counts and hashes."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import Connection

from ..core.chunked import ChunkedTable
from ..core.corpus import DetectionTask, are_labelled, held_out_split, training_hash_rows
from ..core.corpus_hashes import ExampleDigests, example_digests, examples_hash
from ..core.equal_rows import is_first_of_group
from ..core.labels import ABSENT, PRESENT
from ..core.ranks import repeated_rows
from ..workspace.files import disk_spill_buffer
from .duplicates.groups import (
    PreviousGroups,
    author_groups_signed,
    group_signed,
    merge_groupings,
    near_duplicate_groups,
)
from .folds import corpus_folds
from .queries.history import BLOCK_SIZE, VersionState
from .queries.items import SPLITS, read_items, read_numbers
from .queries.signatures import StoredSignatures
from .queries.texts import read_texts


@dataclass(frozen=True)
class ItemArrays:
    """The numeric columns of some stored items, with a row for each."""

    connection: Connection
    keys: np.ndarray
    text_ids: np.ndarray
    words: np.ndarray
    split_numbers: np.ndarray
    """Each item's index into `SPLITS`."""

    @staticmethod
    def read(connection: Connection, keys: np.ndarray) -> "ItemArrays":
        """Read the items with these keys."""
        columns = read_numbers(connection, keys, "text_id", "words", "split_number")
        return ItemArrays(connection, keys, *columns)

    @cached_property
    def split_names(self) -> list[str | None]:
        """The splits that occur, with None for an item without one."""
        return [SPLITS[number] for number in np.flatnonzero(np.bincount(self.split_numbers))]

    @property
    def scored_split(self) -> str | None:
        """The held-out split, or None if every item is scored by cross-validation."""
        return held_out_split(self.split_names)

    @cached_property
    def is_scored(self) -> np.ndarray:
        """Whether a benchmark scores each item."""
        if not self.scored_split:
            return np.ones(len(self.keys), bool)
        return self.split_numbers == SPLITS.index(self.scored_split)

    def training_hash_rows(self, gold: np.ndarray) -> np.ndarray:
        """Mark the items that the training hash covers, given their labels."""
        return training_hash_rows(self.split_names, self.is_scored, are_labelled(gold))

    def table(self, rows: np.ndarray | slice, *names: str, **attributes: str) -> ChunkedTable:
        """Read other columns of some rows, as `read_items` names them."""
        chunks = read_items(self.connection, self.keys[rows], *names, **attributes)
        return ChunkedTable.from_chunks(chunks, disk_spill_buffer())


def find_duplicates(
    items: ItemArrays,
    signatures: StoredSignatures,
    previous: PreviousGroups | None,
    is_derived: bool,
) -> np.ndarray:
    """Group near-duplicates. All of the items' texts must have signatures."""
    duplicates = group_signed(signatures, signatures.indices(items.text_ids), previous)
    if is_derived:
        # Translations of near-duplicates are near-duplicates, however they are worded.
        origin_ids = items.table(slice(None), "origin_text_id")["origin_text_id"].to_numpy()
        if (origin_ids != items.text_ids).any():
            chunks = (texts.to_frame() for texts in read_texts(items.connection, origin_ids))
            origins = ChunkedTable.from_chunks(chunks, disk_spill_buffer())
            duplicates = merge_groupings(duplicates, near_duplicate_groups(origins))
    return duplicates


def find_text_groups(
    items: ItemArrays, signatures: StoredSignatures, duplicates: np.ndarray, column: str | None
) -> np.ndarray:
    """Return the independent groups: near-duplicates, joined by the group column if there is one."""
    if not column:
        return duplicates
    authors = items.table(slice(None), key=column)
    return author_groups_signed(duplicates, signatures, signatures.indices(items.text_ids), authors)


def assign_corpus_folds(
    items: ItemArrays,
    signatures: StoredSignatures,
    groups: np.ndarray,
    gold: np.ndarray,
    task: DetectionTask,
) -> np.ndarray:
    """Return each item's cross-validation fold."""
    seeds = signatures.column("seed")[signatures.indices(items.text_ids)]
    return corpus_folds(seeds, gold, task.emotions, groups)


def count_occurrences(text_ids: np.ndarray) -> np.ndarray:
    """Return, for each item, how many earlier items have the same text."""
    occurrences = np.zeros(len(text_ids), np.int32)
    rows = repeated_rows(text_ids)
    copies = pl.DataFrame({"text_id": text_ids[rows]})
    occurrences[rows] = copies.select(pl.int_range(pl.len()).over("text_id")).to_series()
    return occurrences


def folds_hash(state: VersionState) -> str:
    """Hash the labelled items' folds, so that new unlabelled items change no model."""
    folds = state.folds[are_labelled(state.gold)]
    return hashlib.sha256(folds.astype(np.int8).tobytes()).hexdigest()


def training_hash(
    items: ItemArrays,
    gold: np.ndarray,
    task: DetectionTask,
    group_column: str | None,
    digests_of_all: ExampleDigests | None = None,
) -> str:
    """Return what `Corpus.training_hash` would for stored items, reading only the texts it covers.

    It reads none if it covers all items, and their digests are given.
    """
    rows = items.training_hash_rows(gold)
    digests = digests_of_all if rows.all() else None
    if not digests:
        key = {"key": group_column} if group_column else {}
        digests = example_digests(items.table(rows, "text", "split", **key))
    return examples_hash(vars(task), digests, gold[rows])


def version_counts(items: ItemArrays, state: VersionState) -> dict[str, Any]:
    """Return the columns of `store.corpus_versions` that count or summarise a version's items."""
    return {
        "texts": len(items.keys),
        "scored_texts": int(items.is_scored.sum()),
        "labelled_texts": int((items.is_scored & are_labelled(state.gold)).sum()),
        "groups": int(is_first_of_group(state.text_groups).sum()),
        "first_block": int(items.keys.min()) // BLOCK_SIZE,
        "splits": sorted(filter(None, items.split_names)),
        "health": _health(items, state),
    }


def _health(items: ItemArrays, state: VersionState) -> dict[str, int]:
    """Return the counts that the view `corpus_health` shows."""
    middle = (len(items.words) - 1) // 2
    is_first_copy = state.occurrences == 0

    rows = repeated_rows(items.text_ids)
    _, first_copies, text_of_row = np.unique(
        items.text_ids[rows], return_index=True, return_inverse=True
    )

    def any_copy(mask: np.ndarray) -> np.ndarray:
        return np.bincount(text_of_row[mask], minlength=len(first_copies)) > 0

    is_conflicting = np.zeros(len(first_copies), bool)
    for labels in state.gold[rows].T:
        is_conflicting |= any_copy(labels == PRESENT) & any_copy(labels == ABSENT)
    splits = items.split_numbers[rows]
    counts = {
        "min_words": items.words.min(),
        "median_words": np.partition(items.words, middle)[middle],
        "max_words": items.words.max(),
        "duplicates": (~is_first_copy).sum(),
        "near_duplicates": (is_first_copy & ~is_first_of_group(state.duplicate_groups)).sum(),
        "largest_group": np.bincount(state.text_groups).max(),
        "conflicting_texts": is_conflicting.sum(),
        "shared_texts": any_copy(splits != splits[first_copies][text_of_row]).sum(),
    }
    return {name: int(count) for name, count in counts.items()}
