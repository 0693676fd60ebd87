"""The texts that a detector adapts to."""

import heapq
from collections.abc import Iterable

from ..core.hashing import text_digest

SAMPLE_TEXTS = 500
LEAST_SAMPLE_TEXTS = 50


def sample_of(texts: Iterable[str]) -> list[str]:
    """The same for the same texts, in any order, and from a corpus, a file or a list."""
    kept: set[str] = set()
    for text in filter(None, texts):
        kept.add(text)
        if len(kept) > 100 * SAMPLE_TEXTS:
            kept = set(heapq.nsmallest(SAMPLE_TEXTS, kept, key=text_digest))
    return heapq.nsmallest(SAMPLE_TEXTS, kept, key=text_digest)
