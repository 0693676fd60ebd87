"""Which of a corpus's texts a detector has met in training, word for word or nearly."""

import numpy as np

from ..queries import leaks
from ..queries.versions import fetch_texts
from .groups import near_duplicate_groups


def find_leaks(
    version_id: int, teachers: tuple[int, ...], declared_versions: tuple[int, ...]
) -> dict[leaks.Kind, np.ndarray]:
    """The ids of the leaked texts."""
    if not teachers and not declared_versions:
        return {"exact": np.array([], np.int64), "near": np.array([], np.int64)}
    trained = leaks.training_text_ids(list(teachers), list(declared_versions))
    text_ids, origin_ids, groups = leaks.item_texts(version_id)
    exact = np.isin(text_ids, trained) | np.isin(origin_ids, trained)
    touched = exact.copy()
    if len(foreign := np.setdiff1d(trained, [text_ids, origin_ids])):
        # The stored groups know nothing of another corpus's texts.
        own = np.unique([text_ids, origin_ids])
        across = near_duplicate_groups(fetch_texts([*foreign.tolist(), *own.tolist()]))
        near_foreign = own[across[len(foreign) :] < len(foreign)]
        touched |= np.isin(text_ids, near_foreign) | np.isin(origin_ids, near_foreign)
    leaked = np.isin(groups, groups[touched])
    return {"exact": text_ids[exact], "near": text_ids[leaked & ~exact]}


def unlike(texts: list[str], text_ids: list[int]) -> list[int]:
    """Those of the stored texts that are no near-duplicate of any of `texts`."""
    groups = near_duplicate_groups([*texts, *fetch_texts(text_ids)])[len(texts) :]
    return np.array(text_ids)[groups >= len(texts)].tolist()
