"""Cross-validation folds that keep each group whole."""

from collections.abc import Sequence

import numpy as np

from ..core.corpus import NOT_ANNOTATED, Examples
from ..core.hashing import text_seed
from .groups import joined, key_groups, near_duplicate_groups

FOLDS = 5


def assign_folds(
    texts: Sequence[str], gold: np.ndarray, emotions: Sequence[str], groups: np.ndarray
) -> np.ndarray:
    """Deals the groups out to the folds, largest first and label by label, for balance."""
    leaders, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = np.array([text_seed(texts[int(leader)]) for leader in leaders])
    by_name = np.argsort(emotions)  # So that the order of the labels decides nothing.
    order = np.lexsort((shuffled, *gold[leaders][:, by_name].T, -sizes))
    folds = np.empty(len(leaders), np.int16)
    folds[order] = np.arange(len(leaders)) % FOLDS
    return folds[group]


def corpus_folds(
    texts: Sequence[str], gold: np.ndarray, emotions: Sequence[str], groups: np.ndarray
) -> np.ndarray:
    """Labelled texts are dealt out among themselves, so that unlabelled ones never move them."""
    labelled = np.flatnonzero((gold != NOT_ANNOTATED).any(axis=1))
    leaders, group = np.unique(groups, return_inverse=True)
    folds = np.array([text_seed(texts[int(leader)]) % FOLDS for leader in leaders], np.int16)
    if len(labelled):
        _, first, own = np.unique(groups[labelled], return_index=True, return_inverse=True)
        own_texts = [texts[row] for row in labelled.tolist()]
        folds[group[labelled]] = assign_folds(own_texts, gold[labelled], emotions, first[own])
    return folds[group]


def example_groups(examples: Examples) -> np.ndarray:
    groups = near_duplicate_groups(examples.texts)
    return (
        groups if examples.group_keys is None else joined(groups, key_groups(examples.group_keys))
    )


def example_folds(examples: Examples, emotions: Sequence[str]) -> np.ndarray:
    """Folds inside a detector's training texts, to choose thresholds on."""
    return assign_folds(examples.texts, examples.gold, emotions, example_groups(examples))


def spans_folds(groups: np.ndarray, folds: np.ndarray, learned: np.ndarray) -> np.ndarray:
    """For each text, whether a `learned` text of its group lies in another fold."""
    seen = np.zeros((groups.max() + 1, FOLDS), bool)
    seen[groups[learned], folds[learned]] = True
    return seen.sum(axis=1)[groups] > seen[groups, folds]
