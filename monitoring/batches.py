"""Finding a corpus's new batch: the texts that came since its drift was last checked."""

import numpy as np
import polars as pl

from ..corpora.duplicates.groups import key_groups
from ..corpora.queries.contents import VersionContents, open_version
from ..corpora.queries.versions import CorpusVersion, get_version
from .statistics import MIN_TEXTS

MAX_SAMPLE_TEXTS = 2000


def are_new(version: CorpusVersion, since_version_id: int | None) -> np.ndarray:
    """Mark the items that an earlier version lacks, or all if there is none.

    Items are matched by their texts, since ids may be row numbers that shift, and attributes such as
    a count of likes change. A further copy of an old text is new.
    """
    if since_version_id is None:
        return np.ones(version.texts, bool)
    with open_version(get_version(since_version_id)) as earlier:
        earlier_ids = earlier.text_ids()
    with open_version(version) as contents:
        text_ids = contents.text_ids()
        earlier_copies = np.bincount(earlier_ids, minlength=text_ids.max() + 1)
        return contents.occurrences() >= earlier_copies[text_ids]


def sample_batch(version: CorpusVersion, since_version_id: int | None) -> pl.DataFrame | None:
    """Return `text_id` and `cluster` for a sample of the new texts, or None if they are too few.

    Near-duplicates count once, so that a text that goes viral is not taken for many.
    """
    is_new = are_new(version, since_version_id)
    with open_version(version) as contents:
        rows = np.flatnonzero(is_new & contents.is_scored)
        _, firsts = np.unique(contents.duplicate_groups()[rows], return_index=True)
        if len(firsts) < MIN_TEXTS:
            return None
        sampled = np.random.default_rng(version.texts).permutation(rows[firsts])[:MAX_SAMPLE_TEXTS]
        rows = np.sort(sampled)
        return pl.DataFrame(
            {"text_id": contents.text_ids(rows), "cluster": _clusters(contents, rows)}
        )


def _clusters(contents: VersionContents, rows: np.ndarray) -> np.ndarray:
    """Number the clusters of the corpus's group column, such as authors. Without one, each text is alone."""
    column = contents.version.group_column
    if not column:
        return np.arange(len(rows), dtype=np.int32)
    return key_groups(pl.concat(contents.items(rows=rows, key=column))["key"])
