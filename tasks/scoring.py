"""Scoring validated predictions and putting them on the leaderboard."""

from ..core.bootstrap import resample
from ..db import scores
from ..db.corpora import Version
from .runs import step


@step
def score(version: Version, n: int, ready: list[int | None]) -> None:
    """Publishes these evaluations, and renews the paired tests of their leaderboard."""
    evaluation_ids = [evaluation_id for evaluation_id in ready if evaluation_id]
    outcomes = [scores.load_outcomes(each, version.single_label) for each in evaluation_ids]
    resamples = resample(outcomes) if outcomes else []
    scores.publish(version, n, dict(zip(evaluation_ids, resamples, strict=True)))
