"""Stored predictions beside their labels, in the form that `scoring` takes."""

from collections.abc import Sequence

import numpy as np

from ..core.labels import NEUTRAL
from ..db.corpora import Version
from ..db.decisions import Labels, read_decisions
from ..db.evaluations import Evaluation
from ..scoring.groups import joined
from ..scoring.outcomes import Outcomes, top_choices
from ..scoring.resampling import Resamples, resample


def outcomes_of(version: Version, labels: Labels, evaluation: Evaluation) -> Outcomes:
    """The emotions are sorted by name, so that the order in a file or a model decides nothing."""
    emotions, said = sorted(version.emotions), read_decisions(evaluation, version.single_label)
    named = np.isin(emotions, said.emotions)
    columns = [said.emotions.index(e) if e in said.emotions else 0 for e in emotions]
    scores = said.scores[:, columns] * named
    predicted = scores if said.guesses else said.predicted[:, columns] & named
    top_choice, unnamed = None, frozenset(emotions) - set(said.emotions)
    if version.single_label:
        top_choice = scores if said.guesses else top_choices(scores, predicted)
        if NEUTRAL in unnamed:  # Finding no emotion is its way to say neutral.
            top_choice = top_choice.copy()
            top_choice[:, emotions.index(NEUTRAL)] = said.readable & ~predicted.any(axis=1)
    gold = labels.gold[:, np.argsort(version.emotions)]
    return Outcomes(tuple(emotions), gold, predicted, top_choice, unnamed)


def resampled(outcomes: Sequence[Outcomes], labels: Labels, seed: int = 0) -> list[Resamples]:
    # Numbered in the order of the shuffle, groups keep their weights when a file's rows are sorted.
    return resample(outcomes, joined(labels.groups), seed)
