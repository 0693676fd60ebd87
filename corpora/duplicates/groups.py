"""Groups of texts that are one piece of evidence.

A grouping is an array that gives, for each text, the index of the first text in its group.
"""

from collections.abc import Sequence
from math import ceil

import numpy as np
import polars as pl

from ...core.chunked import ChunkedTable, blocks, chunk_rows
from ...core.repeats import INDEX, numbers_within, partitions
from .fingerprints import BANDS, SKETCH, fingerprints
from .numbering import first_alike

_LEAST_OVERLAP = 0.75
_LEAST_ESTIMATE = 0.5  # Four standard errors under the overlap.
_MOST_READINGS = 64  # Of all fingerprints, for the pairs that one band proposes.
Strings = Sequence[str | None] | pl.Series | ChunkedTable
"""A chunked table of them has one column."""


def near_duplicate_groups(texts: Strings) -> np.ndarray:
    """Links two texts if three quarters of the words in either are in both, or if one is the
    other cut off. MinHash proposes the pairs, and their words decide.
    """
    column = _column(texts)
    chunks = (fingerprints(chunk.to_series()) for chunk in column.slices(chunk_rows()))
    prints = ChunkedTable.shelved(chunks, column.shelf)
    groups = _cut_off_groups(prints)
    sketches = [prints[name].to_numpy() for name in ("size", *SKETCH)]
    # A text is compared with the first of its bucket only. The sum makes buckets of equal texts.
    for band in ("band_sum", *BANDS):
        leaders = first_alike(prints[band].to_numpy())
        rows = _likely_rows(leaders, groups, sketches)
        if len(rows):
            rows = rows[_are_alike(prints, rows, leaders[rows])]
            groups = _linked(groups, rows, leaders[rows])
    return first_alike(groups)


def key_groups(keys: Strings) -> np.ndarray:
    """Links the texts with the same key, such as an author. A text without one stays alone."""
    column = _column(keys)
    groups = np.arange(len(column), dtype=np.int32)
    has_key = column.each("cell", pl.Series.is_not_null).to_numpy()
    firsts = numbers_within(column.filter(has_key), "cell", pl.col(INDEX).first().over("cell"))
    groups[has_key] = groups[has_key][firsts]
    return groups


def author_groups(duplicates: np.ndarray, texts: Strings, authors: Strings) -> np.ndarray:
    """Links the texts of each author, and gives all near-duplicates to the author of their original.

    Linking a copy to its own author too would chain authors together, until a fifth of retweets
    made the corpus one group. The original is taken to be the shortest text that is no retweet.
    """
    groups, has_copies = key_groups(authors), np.bincount(duplicates)[duplicates] > 1
    if has_copies.any():
        copied = _column(texts).filter(has_copies)
        copies = pl.DataFrame(
            {
                "of": duplicates[has_copies],
                "group": groups[has_copies],
                "is_retweet": copied.each("cell", lambda cells: cells.str.starts_with("RT ")),
                "length": copied.each("cell", lambda cells: cells.str.len_chars()),
                "author": _column(authors).filter(has_copies)["cell"],
            }
        )
        order = [pl.col("author").is_null(), "is_retweet", "length", "author"]
        groups[has_copies] = copies.select(
            pl.col("group").sort_by(order).first().over("of")
        ).to_series()
    return first_alike(groups)


def joined(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """Links the texts that any of these links. Any integers may name their groups."""
    groups = first_alike(first)
    for leaders in map(first_alike, others):
        rows = np.flatnonzero(groups[leaders] != groups)
        groups = first_alike(_linked(groups, rows, leaders[rows]))
    return groups


def _column(strings: Strings) -> ChunkedTable:
    if isinstance(strings, ChunkedTable):
        return strings.select(cell=strings.columns[0])
    return ChunkedTable.of(pl.DataFrame({"cell": pl.Series(strings, dtype=pl.String)}))


def _linked(groups: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """With the groups of these pairs of rows made one. Any index may name a group."""
    from scipy.sparse import coo_array  # Slow to import, and a small corpus may have no pairs.
    from scipy.sparse.csgraph import connected_components

    names, ends = np.unique(groups[np.concatenate([a, b])], return_inverse=True)
    links = coo_array((np.ones(len(a), bool), tuple(ends.reshape(2, -1))), (len(names),) * 2)
    renamed = np.arange(len(groups), dtype=np.int32)
    renamed[names] = names[first_alike(connected_components(links)[1])]
    return renamed[groups]


def _likely_rows(leaders: np.ndarray, groups: np.ndarray, sketches: list[np.ndarray]) -> np.ndarray:
    """Those that may be like their leader, and are not linked to it yet. A bit that only one of two
    sketches has stands for a word that only one text has, so no pair is lost here.
    """
    (sizes, *halves), found = sketches, []
    for block in blocks(len(leaders)):
        a = np.flatnonzero(groups[leaders[block]] != groups[block]) + block.start
        b = leaders[a]
        words = sizes[a].astype(int) + sizes[b]
        differing = sum(np.bitwise_count(half[a] ^ half[b]) for half in halves)
        found.append(a[(words - differing) / (words + differing) >= _LEAST_OVERLAP])
    return np.concatenate(found)


def _are_alike(prints: ChunkedTable, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    compared, found = prints.select("words", "size", *BANDS), []
    for block in blocks(len(a), ceil(len(prints) / chunk_rows() / _MOST_READINGS)):
        both = compared.take(np.concatenate([a[block], b[block]]))
        signatures = both.select(BANDS).to_numpy(order="c").view(np.uint16)
        estimate = np.equal(*np.split(signatures, 2)).mean(axis=1)
        one, other = both.head(len(estimate)), both.tail(len(estimate))
        shared = one["words"].list.set_intersection(other["words"]).list.len()
        overlap = shared.to_numpy() / (one["size"] + other["size"] - shared).to_numpy()
        found.append((estimate >= _LEAST_ESTIMATE) & (overlap >= _LEAST_OVERLAP))
    return np.concatenate(found)


def _cut_off_groups(prints: ChunkedTable) -> np.ndarray:
    """In sorted order, a text that was cut off stands right before one that goes on from it."""
    groups, starts = np.arange(len(prints), dtype=np.int32), prints["start"]
    is_involved = starts.is_in(starts.filter(prints["is_cut"]).implode())
    if not is_involved.any():
        return groups
    goes_on, pairs = pl.col("opening").shift(-1).str.starts_with(pl.col("opening")), []
    for part in partitions(
        prints.select("start", "opening", "is_cut").filter(is_involved), "start"
    ):
        ordered = part.sort("opening", "is_cut", INDEX, descending=[False, True, False])
        ordered = ordered.with_columns(next=pl.col(INDEX).shift(-1))
        pairs.append(ordered.filter(pl.col("is_cut") & goes_on).select(INDEX, "next"))
    a, b = is_involved.arg_true().to_numpy()[pl.concat(pairs).to_numpy().T]
    return _linked(groups, a, b)
