"""Grouping the texts that are not independent: near-duplicates, and texts by one author.

A grouping is an array that gives, for each text, the index of the first text in its group.
"""

from collections.abc import Sequence
from math import ceil

import numpy as np
import polars as pl

from ...core.chunked import ChunkedTable, chunk_rows, chunk_slices
from ...core.equal_rows import first_rows
from ...core.ranks import first_occurrences
from .fingerprints import BANDS, SKETCH, fingerprints

_MIN_JACCARD = 0.75
_MIN_MINHASH_ESTIMATE = 0.5  # Four standard errors under `_MIN_JACCARD`.
_MAX_PASSES_PER_BAND = 64  # Over all fingerprints, to verify the pairs that one band proposes.
_CHUNKS_SORTED_AT_ONCE = 5
Strings = Sequence[str | None] | pl.Series | ChunkedTable
"""A column of strings. A chunked table must have just one column."""


def near_duplicate_groups(texts: Strings) -> np.ndarray:
    """Group the texts that are linked by a chain of near-duplicates.

    Two texts are near-duplicates if their sets of words have a Jaccard similarity of at least 0.75,
    or if one is the other cut off. Locality-sensitive hashing of MinHash signatures (Broder, 1997)
    proposes the pairs, and their exact similarity decides.
    """
    column = _as_table(texts)
    chunks = (fingerprints(chunk.to_series()) for chunk in column.slices(chunk_rows()))
    features = ChunkedTable.from_chunks(chunks, column.buffer)
    groups = _truncation_groups(features)
    sizes = features["size"].to_numpy()
    sketch = [features[name].to_numpy() for name in SKETCH]
    # A text is compared only with its bucket's first text, the leader. `band_sum` goes first,
    # since its buckets hold the equal texts.
    for band in ("band_sum", *BANDS):
        leaders = first_occurrences(features[band].to_numpy())
        rows = _candidate_rows(leaders, groups, sizes, sketch)
        if len(rows):
            rows = rows[_are_similar(features, rows, leaders[rows])]
            groups = _merge_pairs(groups, rows, leaders[rows])
    return first_occurrences(groups)


def key_groups(keys: Strings) -> np.ndarray:
    """Group the texts that have the same key, such as an author. One without a key stays alone."""
    column = _as_table(keys)
    groups = np.arange(len(column), dtype=np.int32)
    has_key = column.evaluate("cell", pl.Series.is_not_null).to_numpy()
    firsts = first_rows(column.filter(has_key), "cell")
    groups[has_key] = groups[has_key][firsts]
    return groups


def author_groups(duplicates: np.ndarray, texts: Strings, authors: Strings) -> np.ndarray:
    """Group each author's texts, and give all near-duplicates to the author of their original.

    Linking a copy to its own author too would chain authors together, until a fifth of retweets
    made the corpus one group. The original is taken to be the shortest text that is no retweet.

    Args:
        duplicates: The texts' `near_duplicate_groups`.
        texts: The texts.
        authors: Each text's author, or None.
    """
    groups = key_groups(authors)
    has_copies = np.bincount(duplicates)[duplicates] > 1
    if has_copies.any():
        copied = _as_table(texts).filter(has_copies)
        copies = pl.DataFrame(
            {
                "duplicate_group": duplicates[has_copies],
                "group": groups[has_copies],
                "is_retweet": copied.evaluate("cell", lambda cells: cells.str.starts_with("RT ")),
                "length": copied.evaluate("cell", lambda cells: cells.str.len_chars()),
                "author": _as_table(authors).filter(has_copies)["cell"],
            }
        )
        original_first = [pl.col("author").is_null(), "is_retweet", "length", "author"]
        group_of_original = pl.col("group").sort_by(original_first).first().over("duplicate_group")
        groups[has_copies] = copies.select(group_of_original).to_series()
    return first_occurrences(groups)


def merge_groupings(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """Group the texts that any of these groupings links. Any integers may name their groups."""
    groups = first_occurrences(first)
    for leaders in map(first_occurrences, others):
        rows = np.flatnonzero(groups[leaders] != groups)
        groups = first_occurrences(_merge_pairs(groups, rows, leaders[rows]))
    return groups


def _as_table(strings: Strings) -> ChunkedTable:
    """Return the strings as a chunked table with the one column `cell`."""
    if isinstance(strings, ChunkedTable):
        return strings.select(cell=strings.columns[0])
    return ChunkedTable.from_frame(pl.DataFrame({"cell": pl.Series(strings, dtype=pl.String)}))


def _merge_pairs(groups: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Merge the groups of each pair of rows. In the result, any row's index may name a group."""
    from scipy.sparse import coo_array  # Slow to import, and a small corpus may have no pairs.
    from scipy.sparse.csgraph import connected_components

    nodes, endpoints = np.unique(groups[np.concatenate([left, right])], return_inverse=True)
    edges = tuple(endpoints.reshape(2, -1))
    graph = coo_array((np.ones(len(left), bool), edges), shape=(len(nodes), len(nodes)))
    _, components = connected_components(graph)
    merged_group = np.arange(len(groups), dtype=np.int32)
    merged_group[nodes] = nodes[first_occurrences(components)]
    return merged_group[groups]


def _candidate_rows(
    leaders: np.ndarray, groups: np.ndarray, sizes: np.ndarray, sketch: list[np.ndarray]
) -> np.ndarray:
    """Return the rows that may be similar to their leader, and are not in its group yet.

    A bit that only one of two bitmaps has stands for a word that only one text has. That gives an
    upper bound on their Jaccard similarity, so no similar pair is lost here.
    """
    candidates = []
    for block in chunk_slices(len(leaders)):
        rows = np.flatnonzero(groups[leaders[block]] != groups[block]) + block.start
        partners = leaders[rows]
        total = sizes[rows].astype(int) + sizes[partners]
        differing = sum(np.bitwise_count(half[rows] ^ half[partners]) for half in sketch)
        upper_bound = (total - differing) / (total + differing)
        candidates.append(rows[upper_bound >= _MIN_JACCARD])
    return np.concatenate(candidates)


def _are_similar(features: ChunkedTable, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Mark the pairs of rows whose estimated and exact Jaccard similarities are high enough."""
    compared = features.select("words", "size", *BANDS)
    chunks_per_pass = ceil(len(features) / chunk_rows() / _MAX_PASSES_PER_BAND)
    results = []
    for block in chunk_slices(len(left), chunks_per_pass):
        both = compared.take(np.concatenate([left[block], right[block]]))
        signatures = both.select(BANDS).to_numpy(order="c").view(np.uint16)
        estimate = np.equal(*np.split(signatures, 2)).mean(axis=1)
        left_rows = both.head(len(estimate))
        right_rows = both.tail(len(estimate))
        shared = left_rows["words"].list.set_intersection(right_rows["words"]).list.len()
        union = left_rows["size"] + right_rows["size"] - shared
        jaccard = shared.to_numpy() / union.to_numpy()
        results.append((estimate >= _MIN_MINHASH_ESTIMATE) & (jaccard >= _MIN_JACCARD))
    return np.concatenate(results)


def _truncation_groups(features: ChunkedTable) -> np.ndarray:
    """Group each text that was cut off with a text that continues it.

    In sorted order, such a text stands right before one that continues it.
    """
    groups = np.arange(len(features), dtype=np.int32)
    starts = features["start"]
    is_candidate = starts.is_in(starts.filter(features["is_cut"]).implode())
    if not is_candidate.any():
        return groups
    # Only a few chunks of openings are sorted at a time. Texts with the same start stay together.
    passes = ceil(is_candidate.sum() / chunk_rows() / _CHUNKS_SORTED_AT_ONCE)
    next_continues = pl.col("opening").shift(-1).str.starts_with(pl.col("opening"))
    pairs = []
    for number in range(passes):
        is_in_pass = is_candidate & (starts % passes == number)
        part = _load_openings(features, is_in_pass)
        ordered = part.sort("opening", "is_cut", "row", descending=[False, True, False])
        ordered = ordered.with_columns(next=pl.col("row").shift(-1))
        pairs.append(ordered.filter(pl.col("is_cut") & next_continues).select("row", "next"))
    cut_rows, continuing_rows = pl.concat(pairs).to_numpy().T
    return _merge_pairs(groups, cut_rows, continuing_rows)


def _load_openings(features: ChunkedTable, mask: pl.Series) -> pl.DataFrame:
    """Load the columns `opening` and `is_cut` of a mask's rows, with their indices as `row`."""
    chunks = features.select("opening", "is_cut").filter(mask).chunks()
    # As Python values, since a few cells of a chunk would keep all its strings in memory.
    rows = [row for chunk in chunks for row in chunk.rows()]
    openings = pl.DataFrame(rows, {"opening": pl.String, "is_cut": pl.Boolean}, orient="row")
    return openings.with_columns(row=mask.arg_true())
