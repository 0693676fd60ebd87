"""Stored predictions beside their labels, in the form that `scoring` takes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..core.labels import NEUTRAL
from ..core.repeats import are_first
from ..corpora.duplicates.numbering import first_alike, ranks
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from .queries.decisions import Decisions, Labels, read_decisions
from .statistics.outcomes import Outcomes, top_choices
from .statistics.resampling import Resamples, resample


def outcomes_of(version: CorpusVersion, labels: Labels, evaluation: Evaluation) -> Outcomes:
    """The emotions are sorted by name, so that the order in a file or a model decides nothing."""
    emotions, named = sorted(version.emotions), set()
    predicted, choices, kinds = [], [], []
    for said in read_decisions(evaluation, version.single_label):
        decided, top_choice = _decided(said, emotions, version.single_label)
        firsts, kind = _distinct_rows(decided, top_choice)
        kinds.append(kind + sum(map(len, predicted)))
        predicted.append(decided[firsts])
        choices.append(top_choice[firsts])
        named = set(said.emotions)
    top_choice = np.vstack(choices) if version.single_label else None
    unnamed, of_text = frozenset(emotions) - named, np.concatenate(kinds)
    return Outcomes(
        tuple(emotions), labels.gold, np.vstack(predicted), top_choice, unnamed, of_text
    )


def _decided(
    said: Decisions, emotions: list[str], single_label: bool
) -> tuple[np.ndarray, np.ndarray]:
    """What is predicted, and the top choice, which has no columns unless one label is asked."""
    named = np.isin(emotions, said.emotions)
    columns = [said.emotions.index(e) if e in said.emotions else 0 for e in emotions]
    scores = said.scores[:, columns] * named
    predicted = scores if said.guesses else said.predicted[:, columns] & named
    if not single_label:
        return predicted, scores[:, :0]
    top_choice = scores.copy() if said.guesses else top_choices(scores, predicted)
    if NEUTRAL in emotions and NEUTRAL not in said.emotions:
        # Finding no emotion is its way to say neutral.
        top_choice[:, emotions.index(NEUTRAL)] = said.readable & ~predicted.any(axis=1)
    return predicted, top_choice


def _distinct_rows(*arrays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each kind, and each row's kind."""
    rows = pl.DataFrame(np.hstack(arrays), orient="row")
    firsts = rows.with_row_index().select(pl.col("index").first().over(rows.columns)).to_series()
    return np.flatnonzero(are_first(firsts.to_numpy())), ranks(firsts.to_numpy())


def resampled(outcomes: Sequence[Outcomes], labels: Labels, seed: int = 0) -> list[Resamples]:
    # Numbered in the order of the shuffle, groups keep their weights when a file's rows are sorted.
    return resample(outcomes, first_alike(labels.groups), seed)
