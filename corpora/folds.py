"""Grouped, stratified cross-validation folds.

`groups` always gives, for each text, the index of the first text in its group.
"""

from collections.abc import Sequence

import numpy as np

from ..core.corpus import FOLDS, Examples, are_labelled
from ..core.equal_rows import is_first_of_group
from ..core.hashing import text_seed
from ..core.ranks import first_occurrences
from .duplicates.groups import author_groups, near_duplicate_groups


def assign_folds(
    texts: Sequence[str], gold: np.ndarray, emotions: Sequence[str], groups: np.ndarray
) -> np.ndarray:
    """Return each text's fold, stratified by the labels of the first text in its group."""
    leaders, group_of_text, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    seeds = np.array([text_seed(texts[int(leader)]) for leader in leaders])
    labels = [column[leaders] for column in _columns_by_name(gold, emotions)]
    return _assign_round_robin(seeds, labels, sizes)[group_of_text]


def corpus_folds(
    seeds: np.ndarray, gold: np.ndarray, emotions: Sequence[str], groups: np.ndarray
) -> np.ndarray:
    """Return the fold of each text of a partly labelled corpus, given each one's `text_seed`.

    Groups with labels are balanced among themselves, so that unlabelled texts never move them.
    A group without labels gets its fold from its first text's seed.
    """
    folds = (seeds % FOLDS).astype(np.int16)
    is_labelled = are_labelled(gold)
    if is_labelled.any():
        labelled_counts = np.bincount(groups[is_labelled]).astype(np.int32)
        # A group's first labelled text represents it.
        is_leader = np.zeros(len(groups), bool)
        is_leader[is_labelled] = is_first_of_group(first_occurrences(groups[is_labelled]))
        labels = [column[is_leader] for column in _columns_by_name(gold, emotions)]
        sizes = labelled_counts[groups[is_leader]]
        del labelled_counts  # As large as the corpus, and the sort below is a peak of memory.
        folds[groups[is_leader]] = _assign_round_robin(seeds[is_leader], labels, sizes)
    return folds[groups]


def _columns_by_name(gold: np.ndarray, emotions: Sequence[str]) -> list[np.ndarray]:
    """Return the label columns sorted by emotion, so that their given order decides nothing."""
    return [gold[:, index] for index in np.argsort(emotions)]


def _assign_round_robin(
    seeds: np.ndarray, labels: list[np.ndarray], sizes: np.ndarray
) -> np.ndarray:
    """Sort groups by falling size, then by labels and seed, and assign the folds in turn."""
    order = np.lexsort((seeds, *labels, -sizes))
    folds = np.empty(len(seeds), np.int16)
    for fold in range(FOLDS):
        folds[order[fold::FOLDS]] = fold
    return folds


def example_groups(examples: Examples) -> np.ndarray:
    """Group training examples by near-duplicates, and by their group keys if they have any."""
    groups = near_duplicate_groups(examples.texts)
    if examples.group_keys is None:
        return groups
    return author_groups(groups, examples.texts, examples.group_keys)


def example_folds(examples: Examples, emotions: Sequence[str]) -> np.ndarray:
    """Return inner folds of a detector's training examples, to choose thresholds on."""
    return assign_folds(examples.texts, examples.gold, emotions, example_groups(examples))


def spans_folds(groups: np.ndarray, folds: np.ndarray, is_trained_on: np.ndarray) -> np.ndarray:
    """Mark the texts whose group has a training text in another fold, which would be a leak."""
    has_training_text = np.zeros((groups.max() + 1, FOLDS), bool)
    has_training_text[groups[is_trained_on], folds[is_trained_on]] = True
    return has_training_text.sum(axis=1)[groups] > has_training_text[groups, folds]
