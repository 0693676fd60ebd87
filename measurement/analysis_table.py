"""Storing what the view `analysis_table` needs to compute each text's pseudo-outcome.

The scores are in the warehouse already. So a run stores only each emotion's prediction formula and,
in blocks of 100 texts, the labels and design weights. A block whose texts are all covered and
unlabelled is left out, as nearly all of a large corpus are.
"""

import numpy as np
import polars as pl

from .statistics.pseudo_outcomes import PseudoOutcomes

BLOCK_SIZE = 100
"""The view has the same number."""


def analysis_rows(
    emotion: str, outcomes: PseudoOutcomes, mean_score: float
) -> dict[str, pl.DataFrame]:
    """Return an emotion's rows by table. `mean_score` stands in for an unreadable answer."""
    formula = {
        "emotion": emotion,
        "intercept": outcomes.intercept,
        "slope": outcomes.score_coefficient,
        "mean_score": mean_score,
    }
    sample = outcomes.sample
    blocks = np.unique(np.flatnonzero(sample.is_labelled | ~sample.is_covered) // BLOCK_SIZE)
    # The last block may be short, and repeats its last text.
    rows = np.minimum(blocks[:, None] * BLOCK_SIZE + np.arange(BLOCK_SIZE), len(sample.labels) - 1)
    design_weights = np.where(sample.is_covered, 0, np.nan)
    design_weights[outcomes.rows] = outcomes.design_weights
    labels = np.where(sample.is_labelled[rows], sample.labels[rows], np.nan)
    columns = {
        "block": blocks,
        "labels": _lists(labels),
        "design_weights": _lists(design_weights[rows]),
    }
    return {
        "analysis_formulas": pl.DataFrame([formula]),
        "analysis_blocks": pl.DataFrame(columns).with_columns(emotion=pl.lit(emotion)),
    }


def _lists(values: np.ndarray) -> pl.Series:
    return pl.Series(values.ravel(), nan_to_null=True).reshape(values.shape)
