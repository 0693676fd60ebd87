"""Dealing the texts of a draw to annotators, so that their differences can be told from the groups'."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..core.errors import UserError
from .queries import labels
from .queries.draws import Draw
from .queries.population import Population
from .request import SampleRequest
from .sampling import Choice
from .statistics import deal

_FEWEST_LINKING_TEXTS, _MOST_LINKING_TEXTS = 10, 30
Assignment = dict[str | None, np.ndarray]
"""The corpus's rows on each annotator's sheet, in its order. None is the one sheet without a name."""


def dealt(
    choice: Choice,
    population: Population,
    request: SampleRequest,
    earlier: Sequence[Draw],
    random: np.random.Generator,
) -> tuple[Assignment, list[str]]:
    """Returns the sheets' rows, and sentences on how they were dealt."""
    rows, names = choice.rows, request.annotators
    if not names:
        return {None: rows}, []
    strata = np.zeros(len(rows), int) if choice.strata is None else choice.strata
    is_viral = np.arange(len(rows)) < choice.viral
    gets = deal(strata, len(names), request.overlap or 0, is_viral, random)
    assignment: Assignment = {name: rows[own] for name, own in zip(names, gets, strict=True)}
    said = [
        f"They are dealt at random, and all annotators get {gets.all(axis=0).sum():,} of them."
    ] * (len(names) > 1)

    votes = labels.voters(population.version, request.emotions)
    labelled = _labelled_rows(population, votes, earlier, request.emotions)
    newcomers = [name for name in names if name not in votes["annotator"]]
    if (
        request.purpose == "estimate"
        and newcomers
        and len(labelled := np.setdiff1d(labelled, rows))
    ):
        count = int(np.clip(request.size // 5, _FEWEST_LINKING_TEXTS, _MOST_LINKING_TEXTS))
        linking = random.permutation(labelled)[:count]
        for name in newcomers:
            places = random.integers(choice.viral, len(assignment[name]) + 1, len(linking))
            assignment[name] = np.insert(assignment[name], places, linking)
            said.append(
                f"{name} is new, and also gets {len(linking)} texts that others have labelled."
            )
    return {name: own for name, own in assignment.items() if len(own)}, said


def for_overlap(
    population: Population,
    request: SampleRequest,
    earlier: Sequence[Draw],
    random: np.random.Generator,
) -> tuple[Assignment, list[str]]:
    """Draws among the labelled texts, and gives each annotator those that lack their vote."""
    votes = labels.voters(population.version, request.emotions)
    rows = _labelled_rows(population, votes, earlier, request.emotions)
    if not len(rows):
        raise UserError(f"{population.version.corpus} has no labelled text for a second annotator.")
    lacks = np.array(
        [
            ~population.among(votes.filter(annotator=name)["text_id"].to_numpy())[rows]
            for name in request.annotators
        ]
    )
    chosen = random.permutation(np.flatnonzero(lacks.any(axis=0)))[: request.size]
    assignment: Assignment = {
        name: rows[chosen[own[chosen]]] for name, own in zip(request.annotators, lacks, strict=True)
    }
    said = "They have labels from others, which the sheets hide. The new ones show how the annotators differ."
    return {name: own for name, own in assignment.items() if len(own)}, [said]


def _labelled_rows(
    population: Population, votes: pl.DataFrame, earlier: Sequence[Draw], emotions: Sequence[str]
) -> np.ndarray:
    """A row for each labelled text. Of the random samples only, if any is back, as those count in shares."""
    drawn = [
        d.came_back["text_id"]
        for d in earlier
        if d.purpose == "estimate" and {*d.emotions} & {*emotions}
    ]
    if not any(map(len, drawn)):
        drawn = [votes["text_id"]]
    return np.sort(population.first_rows(pl.concat(drawn).to_numpy()))
