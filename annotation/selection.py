"""The texts that a draw has selected, before they are assigned to annotators."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl


@dataclass(frozen=True)
class Selection:
    """The texts to label. The fields after `doubtful_labels` are set for a random sample only."""

    rows: np.ndarray
    """The corpus's rows, counted from 0, in the order in which the sheet lists them."""
    messages: list[str] = field(default_factory=list)
    """Sentences for the user on how they were selected."""
    doubtful_labels: list[dict[str, Any]] = field(default_factory=list)
    """For a review, the label that put each text on the sheet."""
    inclusion_probabilities: dict[int, float] = field(default_factory=dict)
    """The inclusion probability of each row that is drawn for the first time."""
    probability_increases: pl.DataFrame = field(default_factory=pl.DataFrame)
    """text_id and added, for each text whose inclusion probability rose, drawn or not."""
    strata: np.ndarray | None = None
    """The stratum of each of `rows`."""
    certainty_unit_count: int = 0
    """How many of the first rows have so many copies that no other text can stand in for them."""
    is_heavy: np.ndarray | bool = False
    """Whether each of `rows` has so much of the weight that one annotator should not decide it."""
