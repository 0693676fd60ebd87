"""The sample of unlabelled texts that a detector adapts to."""

import heapq
from collections.abc import Iterable

from ..core.hashing import text_digest

SAMPLE_TEXTS = 500
"""The size of a full sample."""
MIN_SAMPLE_TEXTS = 50
"""The fewest texts that a detector adapts to."""


def adaptation_sample(texts: Iterable[str]) -> list[str]:
    """Return the distinct texts with the smallest digests.

    The same texts give the same sample in any order, whether from a corpus, a file or a list.
    """
    kept: set[str] = set()
    for text in filter(None, texts):
        kept.add(text)
        if len(kept) > 100 * SAMPLE_TEXTS:  # Bounds the memory, and leaves the result the same.
            kept = set(heapq.nsmallest(SAMPLE_TEXTS, kept, key=text_digest))
    return heapq.nsmallest(SAMPLE_TEXTS, kept, key=text_digest)
