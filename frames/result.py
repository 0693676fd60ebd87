"""A word's semantic frame in one group of texts."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Frame:
    group: str
    lemma: str
    texts: int
    texts_with_word: int
    unfiltered_links: int
    nodes: pl.DataFrame
    """word, valence, strength"""
    edges: pl.DataFrame
    """source, target, weight, expected_weight, synonym, valence"""
    emotions: pl.DataFrame
    """scope (frame or text), emotion, words, z"""
