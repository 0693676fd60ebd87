"""Assigning a draw's texts to annotators.

If each annotator labelled a different group, a difference between the annotators would pass for
one between the groups. So texts are assigned at random within each stratum, and some go to several
annotators, which lets `measure` estimate how the annotators differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ..core.errors import UserError
from .queries import labels
from .queries.draws import Draw
from .queries.population import Population
from .request import DrawRequest
from .selection import Selection
from .statistics import assign_at_random

_MIN_LINKING_TEXTS = 10
_MAX_LINKING_TEXTS = 30
_DRAWN_TEXTS_PER_LINKING_TEXT = 5


@dataclass(frozen=True)
class Assignment:
    """Who labels which texts."""

    rows_by_annotator: dict[str | None, np.ndarray] = field(default_factory=dict)
    """The corpus's rows on each annotator's sheet, in order. None stands for an unnamed annotator.

    An annotator who gets no text is left out.
    """
    messages: list[str] = field(default_factory=list)
    """Sentences for the user on how the texts were assigned."""


def assign_texts(
    selection: Selection,
    population: Population,
    request: DrawRequest,
    earlier_draws: Sequence[Draw],
    random: np.random.Generator,
) -> Assignment:
    """Divide the selected texts among the request's annotators, keeping the selection's order.

    All annotators get the overlap, the certainty units and the heavy texts. In a random sample, a
    new annotator also gets linking texts: some that others have labelled, at random places on the
    sheet.
    """
    rows = selection.rows
    annotators = request.annotators
    if not annotators:
        return Assignment({None: rows})

    strata = np.zeros(len(rows), int) if selection.strata is None else selection.strata
    is_certainty_unit = np.arange(len(rows)) < selection.certainty_unit_count
    is_assigned = assign_at_random(
        strata,
        len(annotators),
        request.overlap or 0,
        is_certainty_unit | selection.is_heavy,
        random,
    )
    sheets = {name: rows[mask] for name, mask in zip(annotators, is_assigned, strict=True)}
    messages = []
    if len(annotators) > 1:
        shared_count = is_assigned.all(axis=0).sum()
        messages.append(
            f"They are dealt at random, and all annotators get {shared_count:,} of them."
        )

    linking = _linking_rows_by_newcomer(selection, population, request, earlier_draws, random)
    for name, linking_rows in linking.items():
        # The certainty units stay at the top.
        first_place = selection.certainty_unit_count
        places = random.integers(first_place, len(sheets[name]) + 1, len(linking_rows))
        sheets[name] = np.insert(sheets[name], places, linking_rows)
        messages.append(
            f"{name} is new, and also gets {len(linking_rows)} texts that others have labelled."
        )
    return Assignment(_without_empty_sheets(sheets), messages)


def _linking_rows_by_newcomer(
    selection: Selection,
    population: Population,
    request: DrawRequest,
    earlier_draws: Sequence[Draw],
    random: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Draw labelled texts for the annotators who have no vote yet. All get the same ones."""
    if request.purpose != "estimate":
        return {}
    voters = labels.voters_by_text(population.version, request.emotions)
    newcomers = [name for name in request.annotators if name not in voters["annotator"]]
    labelled_rows = _labelled_rows(population, voters, earlier_draws, request.emotions)
    candidates = np.setdiff1d(labelled_rows, selection.rows)
    if not newcomers or not len(candidates):
        return {}
    proportional_count = request.size // _DRAWN_TEXTS_PER_LINKING_TEXT
    count = int(np.clip(proportional_count, _MIN_LINKING_TEXTS, _MAX_LINKING_TEXTS))
    return dict.fromkeys(newcomers, random.permutation(candidates)[:count])


def assign_overlap(
    population: Population,
    request: DrawRequest,
    earlier_draws: Sequence[Draw],
    random: np.random.Generator,
) -> Assignment:
    """Draw among the labelled texts, and give each annotator those that lack their vote."""
    voters = labels.voters_by_text(population.version, request.emotions)
    rows = _labelled_rows(population, voters, earlier_draws, request.emotions)
    if not len(rows):
        raise UserError(f"{population.version.corpus} has no labelled text for a second annotator.")

    lacks_vote = {}
    for name in request.annotators:
        voted_text_ids = voters.filter(annotator=name)["text_id"].to_numpy()
        lacks_vote[name] = ~population.has_text(voted_text_ids)[rows]
    lacks_some_vote = np.any(list(lacks_vote.values()), axis=0)
    drawn = random.permutation(np.flatnonzero(lacks_some_vote))[: request.size]
    sheets = {name: rows[drawn[mask[drawn]]] for name, mask in lacks_vote.items()}
    message = (
        "They have labels from others, which the sheets hide. "
        "The new ones show how the annotators differ."
    )
    return Assignment(_without_empty_sheets(sheets), [message])


def _labelled_rows(
    population: Population,
    voters: pl.DataFrame,
    earlier_draws: Sequence[Draw],
    emotions: Sequence[str],
) -> np.ndarray:
    """Return the first row of each labelled text, in the corpus's order.

    If any text of a random sample is back, only those are returned, since they count in shares.
    """
    text_ids = [
        draw.answered_texts["text_id"]
        for draw in earlier_draws
        if draw.purpose == "estimate" and set(draw.emotions) & set(emotions)
    ]
    if not any(map(len, text_ids)):
        text_ids = [voters["text_id"]]
    return np.sort(population.first_rows(pl.concat(text_ids).to_numpy()))


def _without_empty_sheets(sheets: dict[str, np.ndarray]) -> dict[str | None, np.ndarray]:
    return {name: rows for name, rows in sheets.items() if len(rows)}
