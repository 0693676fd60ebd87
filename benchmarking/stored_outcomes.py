"""Loading stored predictions and their labels as the `Outcomes` that the statistics take."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..core.equal_rows import is_first_of_group
from ..core.labels import NEUTRAL
from ..core.ranks import dense_ranks, first_occurrences
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from .queries.decisions import Decisions, Labels, read_decisions
from .statistics.outcomes import Outcomes, top_choices
from .statistics.resampling import Resamples, resample


def load_outcomes(version: CorpusVersion, labels: Labels, evaluation: Evaluation) -> Outcomes:
    """Load an evaluation's predictions, and pair them with the labels.

    The emotions are sorted by name, so that their order in a file or a model affects no result. To
    save memory, the texts of a block that have the same decisions share one row.
    """
    emotions = sorted(version.emotions)
    named: set[str] = set()
    predicted_blocks = []
    top_choice_blocks = []
    row_blocks = []
    rows_so_far = 0
    order = np.argsort(labels.rows)  # Stored rows are read far faster in the corpus's order.
    for decisions in read_decisions(version, evaluation, labels.rows[order]):
        predicted, top_choice = _align_decisions(decisions, emotions, version.single_label)
        distinct, row_of_text = _distinct_rows(predicted, top_choice)
        predicted_blocks.append(predicted[distinct])
        top_choice_blocks.append(top_choice[distinct])
        row_blocks.append(row_of_text + rows_so_far)
        rows_so_far += len(distinct)
        named = set(decisions.emotions)
    decision_rows = np.empty(len(order), np.int32)
    decision_rows[order] = np.concatenate(row_blocks)
    return Outcomes(
        emotions=tuple(emotions),
        gold=labels.gold,
        predicted=np.vstack(predicted_blocks),
        top_choice=np.vstack(top_choice_blocks) if version.single_label else None,
        unpredictable=frozenset(emotions) - named,
        decision_rows=decision_rows,
    )


def _align_decisions(
    decisions: Decisions, emotions: list[str], single_label: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the predictions and top choices with a column for each of the corpus's emotions.

    On a multi-label corpus, the top choices have no columns.
    """
    is_named = np.isin(emotions, decisions.emotions)
    # An emotion that the detector lacks takes any column, which `is_named` then blanks.
    columns = [
        decisions.emotions.index(emotion) if emotion in decisions.emotions else 0
        for emotion in emotions
    ]
    scores = decisions.scores[:, columns] * is_named
    predicted = scores if decisions.guesses else decisions.predicted[:, columns] & is_named
    if not single_label:
        return predicted, scores[:, :0]
    top_choice = scores.copy() if decisions.guesses else top_choices(scores, predicted)
    if NEUTRAL in emotions and NEUTRAL not in decisions.emotions:
        # A detector without a neutral class chooses it by predicting no emotion.
        top_choice[:, emotions.index(NEUTRAL)] = decisions.readable & ~predicted.any(axis=1)
    return predicted, top_choice


def _distinct_rows(*arrays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the index of each distinct row's first occurrence, and each row's place among those."""
    rows = pl.DataFrame(np.hstack(arrays), orient="row")
    first_equal_row = pl.col("index").first().over(rows.columns)
    firsts = rows.with_row_index().select(first_equal_row).to_series().to_numpy()
    return np.flatnonzero(is_first_of_group(firsts)), dense_ranks(firsts)


def resample_outcomes(
    outcomes: Sequence[Outcomes], labels: Labels, seed: int = 0
) -> list[Resamples]:
    """Resample detectors over the corpus's groups of texts."""
    # Numbered in the order of the shuffle, groups keep their weights when a file's rows are sorted.
    return resample(outcomes, first_occurrences(labels.groups), seed)
