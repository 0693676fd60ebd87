"""Finding the texts of a corpus that a detector saw in training, exactly or as near-duplicates."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ...core.chunked import ChunkedTable
from ...workspace.files import disk_spill_buffer
from ..queries import leaks
from ..queries.contents import VersionContents, open_version
from ..queries.signatures import StoredSignatures
from ..queries.texts import read_texts
from ..queries.versions import fetch_texts, get_version
from .groups import are_near_references, near_duplicate_groups
from .signatures import SignedTexts, sign_texts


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
    with open_version(get_version(version_id)) as contents:
        text_ids = origin_ids = contents.text_ids()
        if contents.version.parent_version_id:
            origin_ids = contents.numbers("origin_text_id")
        groups = contents.duplicate_groups()
        is_exact = np.isin(text_ids, trained_ids) | np.isin(origin_ids, trained_ids)
        is_seen = is_exact.copy()
        is_own = np.isin(trained_ids, text_ids) | np.isin(trained_ids, origin_ids)
        if not is_own.all():
            # The stored groups know nothing of another corpus's texts.
            is_seen |= _are_near_foreign_texts(contents, text_ids, origin_ids, trained_ids[~is_own])
    is_leaked = np.isin(groups, groups[is_seen])
    return {"exact": text_ids[is_exact], "near": text_ids[is_leaked & ~is_exact]}


def _are_near_foreign_texts(
    contents: VersionContents, text_ids: np.ndarray, origin_ids: np.ndarray, foreign_ids: np.ndarray
) -> np.ndarray:
    """Mark a version's items whose text or origin is a near-duplicate of a foreign text."""
    connection, version = contents.connection, contents.version
    is_translated = origin_ids != text_ids
    ids = np.concatenate([foreign_ids, text_ids, origin_ids[is_translated]])

    stored = StoredSignatures(connection, version.corpus_id)
    rows = stored.indices(ids)
    is_unsigned = rows < 0
    unsigned_ids, numbers = np.unique(ids[is_unsigned], return_inverse=True)
    rows[is_unsigned] = len(stored) + numbers
    chunks = (texts.to_frame() for texts in read_texts(connection, unsigned_ids))
    unsigned = ChunkedTable.from_chunks(chunks, disk_spill_buffer())
    pool = _JoinedPools(stored, len(stored), sign_texts(unsigned)) if len(unsigned) else stored

    is_near = are_near_references(pool, rows[len(foreign_ids) :], rows[: len(foreign_ids)])
    is_near, is_origin_near = np.split(is_near, [len(text_ids)])
    is_near[is_translated] |= is_origin_near
    return is_near


@dataclass(frozen=True)
class _JoinedPools:
    """Two pools of `SignedTexts` as one."""

    first: SignedTexts
    first_size: int
    second: SignedTexts

    def column(self, name: str) -> np.ndarray:
        return np.concatenate([self.first.column(name), self.second.column(name)])

    def texts(self, indices: np.ndarray) -> pl.Series:
        is_first = indices < self.first_size
        texts = pl.Series([None] * len(indices), dtype=pl.String)
        for pool, mask, offset in (
            (self.first, is_first, 0),
            (self.second, ~is_first, self.first_size),
        ):
            if mask.any():
                texts.scatter(np.flatnonzero(mask), pool.texts(indices[mask] - offset))
        return texts


def without_near_duplicates(texts: list[str], text_ids: list[int]) -> list[int]:
    """Return the ids of those stored texts that are not near-duplicates of any of `texts`."""
    groups = near_duplicate_groups([*texts, *fetch_texts(text_ids)])
    return np.array(text_ids)[groups[len(texts) :] >= len(texts)].tolist()
