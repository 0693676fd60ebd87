"""Grouping the texts that are not independent: near-duplicates, and texts by one author.

A grouping is an array that gives, for each text, the index of the first text in its group.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...core.equal_rows import first_rows
from ...core.ranks import first_occurrences
from .buckets import changed_leaders, merge_similar, similar_to_first
from .components import merge_pairs
from .signatures import SignedTexts, Strings, as_table, originality, sign_texts
from .truncation import Truncations


@dataclass(frozen=True)
class PreviousGroups:
    """What `group_signed` was given, and what it returned, for the previous version of a corpus."""

    rows: np.ndarray
    groups: np.ndarray


def near_duplicate_groups(texts: Strings) -> np.ndarray:
    """Group the texts that are linked by a chain of near-duplicates.

    Two texts are near-duplicates if their sets of words have a Jaccard similarity of at least 0.75,
    or if one is the other cut off. Locality-sensitive hashing of MinHash signatures (Broder, 1997)
    proposes the pairs, and their exact similarity decides.
    """
    return group_signed(sign_texts(texts), np.arange(len(texts), dtype=np.int32))


def group_signed(
    pool: SignedTexts, rows: np.ndarray, previous: PreviousGroups | None = None
) -> np.ndarray:
    """Return the `near_duplicate_groups` of texts whose signatures are known.

    Args:
        pool: The texts. Of those that only `previous` has, just the signatures are read.
        rows: Each item's index in the pool, in the order of the corpus.
        previous: Another version's groups. They save work, and never change the result.
    """
    if not len(rows):
        return np.empty(0, np.int32)
    # Exact copies are always in one group, so only the distinct texts are compared.
    members = rows[_first_items(rows)]
    truncations = Truncations(pool, members)
    groups, is_dirty = _reuse_groups(pool, members, truncations, previous)
    groups = merge_pairs(groups, *truncations.pairs(is_dirty))
    del truncations  # Frees its columns.
    groups = merge_similar(pool, members, groups, np.flatnonzero(is_dirty).astype(np.int32))
    return first_occurrences(groups[_positions(members, rows)])


def are_near_references(pool: SignedTexts, rows: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Mark the texts that are a direct near-duplicate of a reference.

    The texts are not compared with each other. Both arguments are indices in the pool, and the
    references are distinct and none of `rows`.
    """
    members = np.concatenate([references, rows[_first_items(rows)]])
    is_reference = np.arange(len(members)) < len(references)
    truncations = Truncations(pool, members)
    near = [truncations.continued_by(is_reference), truncations.pairs(is_reference)[1]]
    del truncations  # Frees its columns.
    near.append(similar_to_first(pool, members, len(references)))
    return np.isin(rows, members[np.concatenate(near)])


def key_groups(keys: Strings) -> np.ndarray:
    """Group the texts that have the same key, such as an author. One without a key stays alone."""
    column = as_table(keys)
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
    cells = as_table(texts)
    return _author_groups(
        duplicates,
        authors,
        lambda mask: pl.concat(map(originality, cells.filter(mask).cells("cell"))),
    )


def author_groups_signed(
    duplicates: np.ndarray, pool: SignedTexts, rows: np.ndarray, authors: Strings
) -> np.ndarray:
    """Return the `author_groups` of the texts at these indices of a pool, without reading them."""

    def stored_originality(mask: np.ndarray) -> pl.DataFrame:
        return pl.DataFrame(
            {name: pool.column(name)[rows[mask]] for name in ("is_retweet", "length")}
        )

    return _author_groups(duplicates, authors, stored_originality)


def merge_groupings(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """Group the texts that any of these groupings links. Any integers may name their groups."""
    groups = first_occurrences(first)
    for leaders in map(first_occurrences, others):
        rows = np.flatnonzero(groups[leaders] != groups)
        groups = first_occurrences(merge_pairs(groups, rows, leaders[rows]))
    return groups


def _author_groups(
    duplicates: np.ndarray, authors: Strings, originality_of: Callable[[np.ndarray], pl.DataFrame]
) -> np.ndarray:
    """Return `author_groups`, given a function from a mask to its texts' `originality`."""
    groups = key_groups(authors)
    has_copies = np.bincount(duplicates)[duplicates] > 1
    if has_copies.any():
        copies = originality_of(has_copies).with_columns(
            duplicate_group=duplicates[has_copies],
            group=groups[has_copies],
            author=as_table(authors).filter(has_copies)["cell"],
        )
        original_first = [pl.col("author").is_null(), "is_retweet", "length", "author"]
        group_of_original = pl.col("group").sort_by(original_first).first().over("duplicate_group")
        groups[has_copies] = copies.select(group_of_original).to_series()
    return first_occurrences(groups)


def _reuse_groups(
    pool: SignedTexts,
    members: np.ndarray,
    truncations: Truncations,
    previous: PreviousGroups | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the previous groups that still hold, and a mask of the texts to compare again.

    Each text links only to its leader in each band and, if it was cut off, to one continuation.
    So a group holds unless it lost a text, or one of its texts now links elsewhere. The texts of
    the other groups start alone, as the new ones do.
    """
    groups = np.arange(len(members), dtype=np.int32)
    if previous is None or not len(previous.rows):
        return groups, np.ones(len(members), bool)
    first_items = _first_items(previous.rows)
    old_members, old_groups = previous.rows[first_items], previous.groups[first_items]
    old_position = _positions(old_members, members)
    # Leaders depend on the order, so a text that moved counts as removed and added again.
    old_position[~_kept_in_order(old_position)] = -1
    is_dirty = old_position < 0
    kept = np.flatnonzero(~is_dirty)
    if 2 * len(kept) < len(members):  # Finding out what holds would cost more than it saves.
        return groups, np.ones(len(members), bool)

    is_removed = np.ones(len(old_members), bool)
    is_removed[old_position[kept]] = False
    is_dissolved = np.zeros(len(previous.rows), bool)
    is_dissolved[old_groups[is_removed]] = True
    is_dissolved[old_groups[old_position[truncations.continued_by(is_dirty)]]] = True
    # Appending changes no leader, since a leader is the first text of its bucket.
    if is_removed.any() or kept[-1] >= len(kept):
        changed = np.concatenate([members[is_dirty], old_members[is_removed]])
        for texts, old_leaders in changed_leaders(
            pool, members, old_members, old_position, changed
        ):
            is_dirty[texts] = True
            own_groups = old_groups[old_position[texts]]
            is_dissolved[own_groups[own_groups == old_groups[old_leaders]]] = True

    kept_groups = old_groups[old_position[kept]]
    holds = ~is_dissolved[kept_groups]
    is_dirty[kept[~holds]] = True
    # A group that holds still has its first text, which names it.
    groups[kept[holds]] = _positions(members, previous.rows[kept_groups[holds]])
    return groups, is_dirty


def _kept_in_order(old_position: np.ndarray) -> np.ndarray:
    """Mark old texts whose old positions increase: nearly all, if a few moved in one direction."""
    is_old = old_position >= 0
    highest_so_far = np.maximum.accumulate(old_position)
    lowest_to_come = np.minimum.accumulate(np.where(is_old, old_position, 2**31 - 1)[::-1])[::-1]
    choices = (is_old & (old_position == bound) for bound in (highest_so_far, lowest_to_come))
    return max(choices, key=np.count_nonzero)


def _first_items(rows: np.ndarray) -> np.ndarray:
    """Mark the first item with each pool index."""
    return first_occurrences(rows) == np.arange(len(rows), dtype=np.int32)


def _positions(members: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return where each wanted pool index stands among distinct ones, or -1."""
    position = np.full(max(members.max(), wanted.max(initial=0)) + 1, -1, np.int32)
    position[members] = np.arange(len(members), dtype=np.int32)
    return position[wanted]
