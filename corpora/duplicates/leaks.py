"""Finding the texts of a corpus that a detector saw in training, exactly or as near-duplicates."""

import numpy as np

from ..queries import leaks
from ..queries.versions import fetch_texts
from .groups import near_duplicate_groups


def find_leaks(
    version_id: int, training_versions: tuple[int, ...], declared_versions: tuple[int, ...]
) -> dict[leaks.LeakKind, np.ndarray]:
    """Return the ids of a version's leaked texts, as "exact" and "near" leaks.

    A translation counts as the text that it was translated from.

    Args:
        version_id: The version that is scored.
        training_versions: The versions whose labelled training texts the detector was fitted on.
        declared_versions: The versions that it is declared to have been trained on elsewhere. All
            their training texts count, labelled or not.
    """
    if not training_versions and not declared_versions:
        return {"exact": np.array([], np.int64), "near": np.array([], np.int64)}
    trained_ids = leaks.training_text_ids(list(training_versions), list(declared_versions))
    text_ids, origin_ids, groups = leaks.item_texts(version_id)
    is_exact = np.isin(text_ids, trained_ids) | np.isin(origin_ids, trained_ids)
    is_seen = is_exact.copy()
    foreign_ids = np.setdiff1d(trained_ids, [text_ids, origin_ids])
    if len(foreign_ids):
        # The stored groups know nothing of another corpus's texts.
        own_ids = np.unique([text_ids, origin_ids])
        foreign_texts = fetch_texts(foreign_ids.tolist())
        near_ids = own_ids[_are_near_duplicates(own_ids.tolist(), foreign_texts)]
        is_seen |= np.isin(text_ids, near_ids) | np.isin(origin_ids, near_ids)
    is_leaked = np.isin(groups, groups[is_seen])
    return {"exact": text_ids[is_exact], "near": text_ids[is_leaked & ~is_exact]}


def without_near_duplicates(texts: list[str], text_ids: list[int]) -> list[int]:
    """Return the ids of those stored texts that are not near-duplicates of any of `texts`."""
    return np.array(text_ids)[~_are_near_duplicates(text_ids, texts)].tolist()


def _are_near_duplicates(text_ids: list[int], references: list[str]) -> np.ndarray:
    """Mark the stored texts that fall in one near-duplicate group with any of the references."""
    groups = near_duplicate_groups([*references, *fetch_texts(text_ids)])
    # A group is named by the index of its first text, and the references come first.
    return groups[len(references) :] < len(references)
