"""Comparing every feature of a new batch with the earlier batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from .features import Feature
from .statistics import Comparison, Summary, compare, significance_levels, summarise


@dataclass(frozen=True)
class BatchSummary:
    """A batch's features, and the direction of those that moved when it was new."""

    summaries: Mapping[Feature, Summary]
    directions: Mapping[Feature, int] = field(default_factory=dict)


def summarise_features(
    values: Mapping[Feature, np.ndarray], clusters: np.ndarray
) -> dict[Feature, Summary]:
    """Summarise each feature that enough of a batch's texts have a value for."""
    summaries = {feature: summarise(column, clusters) for feature, column in values.items()}
    return {feature: summary for feature, summary in summaries.items() if summary}


def compare_batches(
    new: Mapping[Feature, Summary], earlier: Sequence[BatchSummary]
) -> dict[Feature, Comparison]:
    """Test each feature of a new batch that an earlier batch has too."""
    score_count = sum(feature.kind == "score" for feature in new)
    score_level, text_level = significance_levels(score_count, len(new) - score_count)
    comparisons = {}
    for feature, summary in new.items():
        having = [batch for batch in earlier if feature in batch.summaries]
        if having:
            comparisons[feature] = compare(
                summary,
                [batch.summaries[feature] for batch in having],
                [batch.directions.get(feature, 0) for batch in having],
                score_level if feature.kind == "score" else text_level,
            )
    return comparisons
