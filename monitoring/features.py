"""The features that are compared between batches, with a value for each text."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from ..core.words import word_counts
from ..corpora.languages import known_word_shares


@dataclass(frozen=True)
class Feature:
    """A detector's score for an emotion, the texts' length, or how well they fit their language."""

    kind: Literal["score", "length", "language"]
    emotion: str = ""

    def shown(self, mean: float) -> float:
        """Return a mean in the unit that users see. Lengths are averaged as logarithms."""
        return float(np.exp(mean)) if self.kind == "length" else mean


def text_features(texts: pl.Series, language: str) -> dict[Feature, np.ndarray]:
    """Return each text's log length in words and, if the language has a dictionary, its share in it."""
    features = {Feature("length"): np.log(word_counts(texts).to_numpy().clip(1))}
    shares = known_word_shares(texts, language)
    return features if shares is None else features | {Feature("language"): shares}
