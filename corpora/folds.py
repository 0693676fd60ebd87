"""Cross-validation folds that keep each group whole."""

from collections.abc import Sequence

import numpy as np

from ..core.corpus import FOLDS, Examples
from ..core.hashing import text_seed
from ..core.labels import NOT_ANNOTATED
from ..core.repeats import are_first
from .duplicates.groups import author_groups, near_duplicate_groups
from .duplicates.numbering import first_alike


def assign_folds(
    texts: Sequence[str], gold: np.ndarray, emotions: Sequence[str], groups: np.ndarray
) -> np.ndarray:
    leaders, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    seeds = np.array([text_seed(texts[int(leader)]) for leader in leaders])
    return _dealt(seeds, [labels[leaders] for labels in _by_name(gold, emotions)], sizes)[group]


def corpus_folds(
    seeds: np.ndarray, gold: np.ndarray, emotions: Sequence[str], groups: np.ndarray
) -> np.ndarray:
    """From each text's `text_seed`. Labelled texts are dealt out among themselves, so that
    unlabelled ones never move them.
    """
    folds = (seeds % FOLDS).astype(np.int16)
    leads = gold.max(axis=1, initial=NOT_ANNOTATED) != NOT_ANNOTATED
    if leads.any():
        sizes = np.bincount(groups[leads]).astype(np.int32)
        leads[leads.copy()] = are_first(first_alike(groups[leads]))
        labels, sizes = [each[leads] for each in _by_name(gold, emotions)], sizes[groups[leads]]
        folds[groups[leads]] = _dealt(seeds[leads], labels, sizes)
    return folds[groups]


def _by_name(gold: np.ndarray, emotions: Sequence[str]) -> list[np.ndarray]:
    """So that the order of the labels decides nothing."""
    return [gold[:, at] for at in np.argsort(emotions)]


def _dealt(seeds: np.ndarray, labels: list[np.ndarray], sizes: np.ndarray) -> np.ndarray:
    """Deals groups out to the folds, largest first and label by label, for balance."""
    order, folds = np.lexsort((seeds, *labels, -sizes)), np.empty(len(seeds), np.int16)
    for fold in range(FOLDS):
        folds[order[fold::FOLDS]] = fold
    return folds


def example_groups(examples: Examples) -> np.ndarray:
    groups = near_duplicate_groups(examples.texts)
    if examples.group_keys is None:
        return groups
    return author_groups(groups, examples.texts, examples.group_keys)


def example_folds(examples: Examples, emotions: Sequence[str]) -> np.ndarray:
    """Folds inside a detector's training texts, to choose thresholds on."""
    return assign_folds(examples.texts, examples.gold, emotions, example_groups(examples))


def spans_folds(groups: np.ndarray, folds: np.ndarray, learned: np.ndarray) -> np.ndarray:
    """For each text, whether a `learned` text of its group lies in another fold."""
    seen = np.zeros((groups.max() + 1, FOLDS), bool)
    seen[groups[learned], folds[learned]] = True
    return seen.sum(axis=1)[groups] > seen[groups, folds]
