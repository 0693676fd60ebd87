"""Which detector the labels favour for measuring."""

import numpy as np

from ..annotation.queries.population import load_population, stored_predictions
from ..core.detections import BASELINES
from ..core.labels import NOT_ANNOTATED
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation, scored_evaluations
from .statistics.shares import explained_share


def rank_detectors(version: CorpusVersion) -> list[tuple[Evaluation, float]]:
    """The leaderboard's detectors, best first, each with the mean share of the labels' variance that
    its scores explain. That is what narrows an interval, and F1 is not.
    """
    labelled, merits = load_population(version, only_labelled=True), []
    for evaluation in scored_evaluations(version.id):
        if evaluation.detector not in BASELINES and evaluation.n == version.labelled_texts:
            found, total = stored_predictions(evaluation, version.emotions, only_labelled=True), 0.0
            for emotion in found.emotions:
                scores, labels = found.scores(emotion), labelled.gold(emotion)
                rows = labels != NOT_ANNOTATED
                total += explained_share(np.nan_to_num(scores[rows]), labels[rows])
            merits.append((evaluation, total / len(version.emotions)))
    return sorted(merits, key=lambda each: -each[1])
