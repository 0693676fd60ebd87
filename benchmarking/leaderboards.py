"""Scoring a corpus version's leaderboards."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from itertools import combinations

import numpy as np

from ..core.statistics import holm
from ..corpora.duplicates.leaks import find_leaks
from ..corpora.queries.versions import CorpusVersion
from ..db.connection import exclusive
from .queries.decisions import read_labels
from .queries.leaks import store_leaks, teacher_versions
from .queries.scores import Board, Rows, Scores, outdated_boards, store_board
from .statistics import intervals, metrics
from .statistics.differences import paired_differences
from .statistics.outcomes import confusion
from .statistics.resampling import Resamples
from .stored_outcomes import outcomes_of, resampled


def publish(version: CorpusVersion, ready: Sequence[int] = ()) -> None:
    """Puts these evaluations on their leaderboards, and renews every board that has changed."""
    with exclusive(f"leaderboard {version.id}"):
        for board in outdated_boards(version.id, ready):
            _renew(version, board)


def _renew(version: CorpusVersion, board: Board) -> None:
    leaks_from = cache(find_leaks)
    leaked = {
        each.id: store_leaks(
            each,
            leaks_from(version.id, teacher_versions(each), tuple(each.declared_versions or ())),
        )
        for each in board.unscored
    }
    needed = {each.id: each for each in (*board.members, *board.unscored)}
    if not board.n or not needed:
        store_board(version.id, board, dict.fromkeys(leaked, Scores()), [], [])
        return
    labels = read_labels(version, board.n)
    outcomes = [outcomes_of(version, labels, each) for each in needed.values()]
    resamples = dict(zip(needed, resampled(outcomes, labels), strict=True))
    own = {
        key: _scores(resamples[key], clean=~np.isin(labels.text_ids, text_ids))
        for key, text_ids in leaked.items()
    }
    members = {each.id: resamples[each.id] for each in board.members}
    store_board(version.id, board, own, _differences(members), _subset_scores(members))


def _scores(resamples: Resamples, clean: np.ndarray) -> Scores:
    outcomes = resamples.outcomes
    estimates = {"": intervals.overall(resamples, outcomes.named)} | intervals.by_emotion(resamples)
    cells = zip(
        outcomes.emotions,
        *resamples.totals[:4].tolist(),
        resamples.positive_groups.tolist(),
        strict=True,
    )
    columns = ("emotion", "tp", "fp", "fn", "tn", "positive_groups")
    matrix = confusion(outcomes) if outcomes.top_choice is not None else {}
    return Scores(
        groups=int(resamples.groups.max()) + 1,
        macro_f1_without_leaks=metrics.point(
            "macro_f1", outcomes if clean.all() else outcomes.subset(clean)
        ),
        emotion_counts=[
            dict(zip(columns, row, strict=True)) for row in cells if row[0] in estimates
        ],
        confusion_counts=[
            {"gold": gold, "predicted": choice or "", "texts": texts}
            for (gold, choice), texts in matrix.items()
        ],
        scores=[
            {"emotion": emotion} | asdict(estimate)
            for emotion, found in estimates.items()
            for estimate in found
        ],
    )


def _differences(members: dict[int, Resamples]) -> Rows:
    """Every pair, with Holm's correction over all of them for each metric."""
    rows: Rows = [
        {"evaluation_a": a, "evaluation_b": b} | asdict(difference)
        for a, b in combinations(members, 2)
        for difference in paired_differences(members[a], members[b])
    ]
    for metric in metrics.COMPARED:
        family = [row for row in rows if row["metric"] == metric]
        for row, p_value in zip(family, holm([r["p_uncorrected"] for r in family]), strict=True):
            row["p_value"] = p_value
    return rows


def _subset_scores(members: dict[int, Resamples]) -> Rows:
    """For each set of emotions that some member names, the scores on it of all that name it."""
    names = {key: set(r.outcomes.emotions) - r.outcomes.unnamed for key, r in members.items()}
    return [
        {"evaluation_id": key, "emotions": sorted(emotions)} | asdict(estimate)
        for emotions in set(map(frozenset, names.values()))
        for key, resamples in members.items()
        if emotions <= names[key]
        for estimate in intervals.overall(resamples, emotions & set(resamples.outcomes.named))
    ]
