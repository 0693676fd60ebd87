"""Selecting texts on purpose: to train a detector on, or to review their labels.

These texts have no inclusion probabilities, so they are no part of the random sample.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Row

from ..core.labels import NOT_ANNOTATED
from ..detection.queries.evaluations import Evaluation
from .queries import draws, labels
from .queries.draws import Draw
from .queries.population import Population, load_predictions
from .request import DrawRequest
from .selection import Selection
from .statistics import rank_by_uncertainty


def select_for_training(
    population: Population,
    request: DrawRequest,
    guide: Evaluation | None,
    earlier_draws: Sequence[Draw],
    random: np.random.Generator,
) -> Selection:
    """Select unlabelled texts by active learning, no two of them near-duplicates.

    Args:
        population: The corpus's items.
        request: The request, with its emotions resolved.
        guide: The predictions whose most uncertain texts are taken. Without them, any texts are.
        earlier_draws: The corpus's draws that were not replaced.
        random: The random number generator.
    """
    candidates = _training_candidates(population, request.emotions, earlier_draws)
    ranked = random.permutation(candidates)
    if guide:
        ranked = _rank_by_uncertainty(ranked, population, guide, request.emotions)
    _, first_of_each_group = np.unique(population.duplicate_groups[ranked], return_index=True)
    selected = ranked[np.sort(first_of_each_group)[: request.size]]

    kind = f"those that {guide.detector} is least sure of" if guide else "a first mixed lot"
    message = f"They are {kind}. Their labels teach detectors, and correct no share."
    return Selection(random.permutation(selected), [message])


def _training_candidates(
    population: Population, emotions: Sequence[str], earlier_draws: Sequence[Draw]
) -> np.ndarray:
    """Return the rows that are not labelled, drawn or held out, nor near-duplicates of such."""
    covering_draws = [draw for draw in earlier_draws if set(draw.emotions) >= set(emotions)]
    is_excluded = _has_all_labels(population, emotions)
    is_excluded |= np.isin(population.text_ids, draws.drawn_text_ids(covering_draws))
    if population.version.scored_split:
        is_excluded |= population.is_scored
    excluded_groups = population.duplicate_groups[is_excluded]
    return np.flatnonzero(~np.isin(population.duplicate_groups, excluded_groups))


def _has_all_labels(population: Population, emotions: Sequence[str]) -> np.ndarray:
    """Return whether each item has a label for every one of these emotions."""
    item_count = len(population.text_ids)
    if not set(emotions) <= set(population.version.emotions):
        return np.zeros(item_count, bool)
    has_all = np.ones(item_count, bool)
    for emotion in emotions:
        has_all &= population.gold(emotion) != NOT_ANNOTATED
    return has_all


def _rank_by_uncertainty(
    rows: np.ndarray, population: Population, guide: Evaluation, emotions: Sequence[str]
) -> np.ndarray:
    """Sort rows with the guide's most uncertain first, and drop those that it has not scored."""
    predictions = load_predictions(guide, emotions)
    by_emotion = np.array([predictions.scores(emotion) for emotion in predictions.emotions])
    # The reshape keeps a row for each item if the guide has none of the emotions.
    scores = by_emotion.reshape(-1, len(population.text_ids)).T
    scored_rows = rows[np.isfinite(scores[rows]).all(axis=1)]
    return scored_rows[rank_by_uncertainty(scores[scored_rows])]


def has_enough_disputes(request: DrawRequest, corpus: str) -> bool:
    """Return whether a review needs no guide: it takes only disputes, or they are enough."""
    if request.only_disputed:
        return True
    return len(labels.disputed_labels(corpus, request.emotions, request.size)) == request.size


def select_for_review(
    population: Population,
    request: DrawRequest,
    guide: Evaluation | None,
    random: np.random.Generator,
) -> Selection:
    """Select the texts on which annotators disagree, then those whose labels the guide doubts.

    Each of the two parts is shuffled, so that the order tells the reviewer nothing more.
    """
    corpus = population.version.corpus
    disputed = labels.disputed_labels(corpus, request.emotions, request.size)
    doubtful = _doubtful_labels(corpus, request, guide, disputed) if guide else []
    parts = [
        random.permutation(population.first_rows([label.text_id for label in part]))
        for part in (disputed, doubtful)
    ]

    messages = []
    if disputed:
        messages.append(f"The annotators disagree on the first {len(disputed):,}.")
    if guide and doubtful:
        subject = "The others" if disputed else "They"
        messages.append(f"{subject} have the labels that {guide.detector} doubts most.")
    messages.append("The reviewer's answers will overrule the votes.")

    table = [
        _table_row(label, votes=f"{label.votes_for} for, {label.votes_against} against")
        for label in disputed
    ]
    table += [_table_row(label, present=label.present, score=label.score) for label in doubtful]
    return Selection(np.concatenate(parts), messages, doubtful_labels=table)


def _doubtful_labels(
    corpus: str, request: DrawRequest, guide: Evaluation, disputed: Sequence[Row[Any]]
) -> list[Row[Any]]:
    """Return the labels that the guide doubts most, to fill the room that the disputes leave."""
    disputed_ids = {label.text_id for label in disputed}
    limit = request.size + len(disputed)
    doubtful = labels.doubtful_labels(corpus, guide.detector, request.emotions, limit)
    undisputed = [label for label in doubtful if label.text_id not in disputed_ids]
    return undisputed[: request.size - len(disputed)]


def _table_row(
    label: Row[Any],
    votes: str | None = None,
    present: bool | None = None,
    score: float | None = None,
) -> dict[str, Any]:
    """Return a row of the table that shows the user why each text is to be reviewed."""
    return {
        "item_id": label.item_id,
        "emotion": label.emotion,
        "votes": votes,
        "present": present,
        "score": score,
        "text": label.text,
    }
