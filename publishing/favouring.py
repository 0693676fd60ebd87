"""Which detector the labels favour for measuring."""

import numpy as np

from ..core.corpus import NOT_ANNOTATED
from ..core.study_spec import BASELINES
from ..db.corpora import Version
from ..db.evaluations import Evaluation
from ..db.population import found_by, population_of
from ..db.shares import scored_evaluations
from ..scoring.shares import explained_share


def by_merit(version: Version) -> list[tuple[Evaluation, float]]:
    """The leaderboard's detectors, best first, each with the mean share of the labels' variance that
    its scores explain. That is what narrows an interval, and F1 is not."""
    labelled, merits = population_of(version, only_labelled=True), []
    for evaluation in scored_evaluations(version.id):
        if evaluation.detector not in BASELINES and evaluation.n == version.labelled_texts:
            found, total = found_by(evaluation, version.emotions, only_labelled=True), 0.0
            for emotion in found.emotions:
                scores, labels = found.scores(emotion), labelled.gold(emotion)
                rows = labels != NOT_ANNOTATED
                total += explained_share(np.nan_to_num(scores[rows]), labels[rows])
            merits.append((evaluation, total / len(version.emotions)))
    return sorted(merits, key=lambda each: -each[1])
