"""Scoring evaluations, and testing them against each other on a corpus version's leaderboards."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from itertools import combinations

import numpy as np

from ..core.statistics import holm
from ..corpora.duplicates.leaks import find_leaks
from ..corpora.queries.versions import CorpusVersion
from ..db.connection import advisory_lock
from .queries.decisions import read_labels
from .queries.leaks import store_leaks, training_version_ids
from .queries.scores import Board, Rows, Scores, outdated_boards, store_board
from .statistics import intervals, metrics
from .statistics.differences import paired_differences
from .statistics.outcomes import Outcomes, confusion
from .statistics.resampling import Resamples
from .stored_outcomes import load_outcomes, resample_outcomes

_OVERALL = ""  # The `emotion` of a stored score that is over all emotions.


def publish(version: CorpusVersion, valid_ids: Sequence[int] = ()) -> None:
    """Put the evaluations with these ids on their leaderboards, and update changed boards."""
    with advisory_lock(f"leaderboard {version.id}"):
        for board in outdated_boards(version.id, valid_ids):
            _update_board(version, board)


def _update_board(version: CorpusVersion, board: Board) -> None:
    """Score a board's unscored evaluations, and compare all of its members again."""
    leaks_by_unscored_id = _record_leaks(version, board)
    evaluations = {evaluation.id: evaluation for evaluation in (*board.members, *board.unscored)}
    if not board.n or not evaluations:
        no_scores = dict.fromkeys(leaks_by_unscored_id, Scores())
        store_board(version.id, board, no_scores, differences=[], subset_scores=[])
        return
    labels = read_labels(version, board.n)
    outcomes = [load_outcomes(version, labels, evaluation) for evaluation in evaluations.values()]
    resamples = dict(zip(evaluations, resample_outcomes(outcomes, labels), strict=True))
    new_scores = {
        evaluation_id: _scores(resamples[evaluation_id], ~np.isin(labels.text_ids, text_ids))
        for evaluation_id, text_ids in leaks_by_unscored_id.items()
    }
    members = {member.id: resamples[member.id] for member in board.members}
    store_board(version.id, board, new_scores, _differences(members), _subset_scores(members))


def _record_leaks(version: CorpusVersion, board: Board) -> dict[int, np.ndarray]:
    """Find and store the leaks of each unscored evaluation, and return their text ids by its id."""
    cached_find_leaks = cache(find_leaks)  # Detectors often share their training data.
    leaks_by_unscored_id = {}
    for evaluation in board.unscored:
        declared = tuple(evaluation.declared_versions or ())
        leaks = cached_find_leaks(version.id, training_version_ids(evaluation), declared)
        leaks_by_unscored_id[evaluation.id] = store_leaks(evaluation, leaks)
    return leaks_by_unscored_id


def _scores(resamples: Resamples, is_unleaked: np.ndarray) -> Scores:
    """Compute all that is stored of one evaluation, given a mask of the texts that did not leak."""
    outcomes = resamples.outcomes
    estimates = {_OVERALL: intervals.overall(resamples, outcomes.predictable)}
    estimates |= intervals.by_emotion(resamples)
    unleaked = outcomes if is_unleaked.all() else outcomes.subset(is_unleaked)
    return Scores(
        groups=int(resamples.groups.max()) + 1,
        macro_f1_without_leaks=metrics.point_estimate("macro_f1", unleaked),
        emotion_counts=[row for row in _emotion_counts(resamples) if row["emotion"] in estimates],
        confusion_counts=_confusion_counts(outcomes),
        scores=[
            {"emotion": emotion} | asdict(estimate)
            for emotion, emotion_estimates in estimates.items()
            for estimate in emotion_estimates
        ],
    )


def _emotion_counts(resamples: Resamples) -> Rows:
    counts = metrics.as_counts(resamples.totals)
    return [
        {
            "emotion": emotion,
            "tp": float(counts.tp[index]),
            "fp": float(counts.fp[index]),
            "fn": float(counts.fn[index]),
            "tn": float(counts.tn[index]),
            "positive_groups": int(resamples.positive_groups[index]),
        }
        for index, emotion in enumerate(resamples.outcomes.emotions)
    ]


def _confusion_counts(outcomes: Outcomes) -> Rows:
    if outcomes.top_choice is None:
        return []
    return [
        {"gold": gold, "predicted": choice or "", "texts": texts}
        for (gold, choice), texts in confusion(outcomes).items()
    ]


def _differences(members: dict[int, Resamples]) -> Rows:
    """Test every pair of members, with Holm's (1979) correction over each metric's pairs."""
    rows: Rows = [
        {"evaluation_a": a, "evaluation_b": b} | asdict(difference)
        for a, b in combinations(members, 2)
        for difference in paired_differences(members[a], members[b])
    ]
    for metric in metrics.COMPARED:
        family = [row for row in rows if row["metric"] == metric]
        corrected = holm([row["p_uncorrected"] for row in family])
        for row, p_value in zip(family, corrected, strict=True):
            row["p_value"] = p_value
    return rows


def _subset_scores(members: dict[int, Resamples]) -> Rows:
    """Score the members on each member's set of emotions, if they can predict all of that set."""
    predictable = {
        evaluation_id: frozenset(resamples.outcomes.emotions) - resamples.outcomes.unpredictable
        for evaluation_id, resamples in members.items()
    }
    rows = []
    for emotions in set(predictable.values()):
        for evaluation_id, resamples in members.items():
            if not emotions <= predictable[evaluation_id]:
                continue
            keys = {"evaluation_id": evaluation_id, "emotions": sorted(emotions)}
            estimates = intervals.overall(resamples, emotions & set(resamples.outcomes.predictable))
            rows += [keys | asdict(estimate) for estimate in estimates]
    return rows
