"""Drawing the stratified random sample whose labels correct a detector's shares.

The sampling unit is the distinct text, since one label serves all of a text's copies. The strata
are the combinations of the groups that the user asked for. Earlier random draws for the same
emotions are the earlier rounds of the same sample, which this one tops up.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..core.errors import UserError
from ..core.options import option
from ..corpora.attribute_cells import read_weights
from ..corpora.breakdowns import Breakdown
from . import statistics
from .precision import describe_expected_precision, describe_weighted_precision
from .queries import draws
from .queries.draws import Draw
from .queries.population import Population
from .request import DrawRequest
from .selection import Selection
from .statistics import SamplingFrame, are_certainty_units

_MIN_PROBABILITY = 1e-300  # Avoids 0 / 0 for a text that could not be drawn.


@dataclass(frozen=True)
class _SamplingUnits:
    """A corpus's distinct texts."""

    first_rows: np.ndarray
    """For each unit, the corpus's first row with its text."""
    text_ids: np.ndarray
    unit_of_item: np.ndarray
    """For each of the corpus's items, the index of its unit."""


def select_at_random(
    population: Population,
    request: DrawRequest,
    breakdowns: Sequence[Breakdown],
    earlier_draws: Sequence[Draw],
    random: np.random.Generator,
    separate_draws: Sequence[Draw] = (),
) -> Selection | None:
    """Draw the next round of a corpus's random sample.

    Args:
        population: The corpus's items.
        request: The request, with its emotions resolved.
        breakdowns: The groups to stratify by.
        earlier_draws: The corpus's draws that were not replaced, oldest first.
        random: The random number generator.
        separate_draws: Its other draws, such as the top-up samples of drift alerts. The texts that
            one of them covers are no longer new once its labels have come back.

    Returns:
        The selection, or None if every text that could be drawn has come back labelled.
    """
    earlier_rounds = [
        draw
        for draw in earlier_draws
        if draw.purpose == "estimate" and set(draw.emotions) == set(request.emotions)
    ]
    units = _distinct_texts(population)
    frame = _sampling_frame(units, breakdowns, earlier_rounds)
    if request.weight:
        _, item_weights = read_weights(population.version, request.weight)
        frame = replace(frame, weights=np.bincount(units.unit_of_item, item_weights))
    eligible = _eligible_units(frame, request.only_new)
    if request.only_new:
        is_covered = _are_covered(units, separate_draws, request.emotions)
        eligible = eligible[~is_covered[eligible]]
    if frame.is_labelled[eligible].all():
        return None

    drawn, probabilities = _draw_round(frame, eligible, request.size, random)
    drawn, certainty_unit_count = _put_certainty_units_first(drawn, frame, request.size)
    # Once every text is drawn, those that never came back fill the rest of the sheet.
    is_unanswered = frame.is_drawn & ~frame.is_labelled
    reissued = random.permutation(eligible[is_unanswered[eligible]])[: request.size - len(drawn)]
    on_sheet = np.concatenate([drawn, reissued])

    weights = _design_weights(frame, drawn, probabilities)[units.unit_of_item]
    messages = [
        *_describe_top_up(frame, earlier_rounds),
        *describe_expected_precision(weights, population, breakdowns),
    ]
    is_heavy = False
    if frame.weights is not None:
        is_heavy = statistics.are_heavy(frame.weights, frame.is_drawn.sum() + len(drawn))[on_sheet]
        messages.append(describe_weighted_precision(request.weight, frame.weights, probabilities))
    drawn_rows = units.first_rows[drawn].tolist()
    increases = pl.DataFrame(
        {"text_id": units.text_ids, "added": probabilities - frame.inclusion_probabilities}
    )
    return Selection(
        rows=units.first_rows[on_sheet],
        messages=messages,
        inclusion_probabilities=dict(zip(drawn_rows, probabilities[drawn].tolist(), strict=True)),
        probability_increases=increases.filter(pl.col("added") > 0),
        strata=frame.strata[on_sheet],
        certainty_unit_count=certainty_unit_count,
        is_heavy=is_heavy,
    )


def select_from_parts(
    population: Population, parts: Sequence[np.ndarray], size: int, random: np.random.Generator
) -> Selection:
    """Draw `size` texts from each of some parts of a corpus, independently of earlier draws.

    Each part is a mask of items. A text with copies in several parts belongs to the first.
    """
    units = _distinct_texts(population)
    frame = _sampling_frame(units, [], [])
    part_of_unit = np.full(len(units.text_ids), -1)
    for number, is_in_part in reversed(list(enumerate(parts))):
        part_of_unit[units.unit_of_item[is_in_part]] = number
    drawn, probabilities = np.zeros(0, int), np.zeros(len(units.text_ids))
    for number in np.unique(part_of_unit[part_of_unit >= 0]):
        eligible = np.flatnonzero(part_of_unit == number)
        of_part, part_probabilities = _draw_round(frame, eligible, size, random)
        drawn = np.concatenate([drawn, of_part])
        probabilities += part_probabilities
    drawn = random.permutation(drawn)  # So that annotators cannot tell the parts apart.
    rows = units.first_rows[drawn]
    increases = pl.DataFrame({"text_id": units.text_ids, "added": probabilities})
    return Selection(
        rows=rows,
        inclusion_probabilities=dict(
            zip(rows.tolist(), probabilities[drawn].tolist(), strict=True)
        ),
        probability_increases=increases.filter(pl.col("added") > 0),
        strata=part_of_unit[drawn],
    )


def _distinct_texts(population: Population) -> _SamplingUnits:
    """List the distinct texts in the corpus's order.

    In the order of their ids, a seed's draw would depend on what else the warehouse holds.
    """
    _, first_rows_by_id, id_rank_of_item = np.unique(
        population.text_ids, return_index=True, return_inverse=True
    )
    first_rows = np.sort(first_rows_by_id)
    unit_of_id_rank = np.argsort(np.argsort(first_rows_by_id))
    return _SamplingUnits(
        first_rows, population.text_ids[first_rows], unit_of_id_rank[id_rank_of_item]
    )


def _sampling_frame(
    units: _SamplingUnits, breakdowns: Sequence[Breakdown], earlier_rounds: Sequence[Draw]
) -> SamplingFrame:
    """Gather each unit's copies and stratum, and what the earlier rounds did with it."""
    probabilities = np.zeros(len(units.text_ids))
    for draw in earlier_rounds:
        probabilities += draws.load_probability_increases(draw, units.text_ids).at()
    return SamplingFrame(
        copies=np.bincount(units.unit_of_item),
        strata=_stratify(breakdowns, units.unit_of_item),
        inclusion_probabilities=np.minimum(probabilities, 1),
        is_drawn=np.isin(units.text_ids, draws.drawn_text_ids(earlier_rounds)),
        is_labelled=np.isin(units.text_ids, draws.answered_text_ids(earlier_rounds)),
    )


def _stratify(breakdowns: Sequence[Breakdown], unit_of_item: np.ndarray) -> np.ndarray:
    """Return each unit's stratum. A text with copies in several strata goes to the smallest."""
    cell_of_item = np.zeros(len(unit_of_item), np.int64)
    for breakdown in breakdowns:
        crossed = cell_of_item * len(breakdown.names) + breakdown.groups
        _, cell_of_item = np.unique(crossed, return_inverse=True)
    size_rank_of_cell = np.argsort(np.argsort(np.bincount(cell_of_item), kind="stable"))
    strata = np.full(unit_of_item.max() + 1, len(size_rank_of_cell))
    np.minimum.at(strata, unit_of_item, size_rank_of_cell[cell_of_item])
    return strata


def _eligible_units(frame: SamplingFrame, only_new: bool) -> np.ndarray:
    """Return the units to draw among.

    A unit is new if no earlier round could have drawn it, or if it is an undrawn certainty unit,
    as when an old text has gone viral since.
    """
    if not only_new:
        return np.arange(len(frame.copies))
    is_certainty_unit = are_certainty_units(frame.copies, frame.copies.sum(), frame.is_drawn.sum())
    is_new = (frame.inclusion_probabilities == 0) | (is_certainty_unit & ~frame.is_drawn)
    return np.flatnonzero(is_new)


def _are_covered(
    units: _SamplingUnits, separate_draws: Sequence[Draw], emotions: Sequence[str]
) -> np.ndarray:
    """Mark the units that an answered round for all these emotions could have drawn."""
    answered_rounds = {draw.round_id for draw in separate_draws if draw.answered_at}
    is_covered = np.zeros(len(units.text_ids), bool)
    for draw in separate_draws:
        if draw.id in answered_rounds and set(draw.emotions) >= set(emotions):
            is_covered |= draws.load_probability_increases(draw, units.text_ids).at() > 0
    return is_covered


def _draw_round(
    frame: SamplingFrame, eligible: np.ndarray, size: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the drawn units in random order, and every unit's new inclusion probability."""
    eligible_frame = frame.subset(eligible)
    uncovered_count = eligible_frame.uncovered_strata().sum()
    if uncovered_count > size:
        raise UserError(
            f"{uncovered_count:,} groups need a label, so {option('size')} must be at least that. "
            "About 30 for each give a rough share."
        )
    uniforms = random.random(len(eligible))
    drawn, eligible_probabilities = statistics.draw_stratified_sample(
        eligible_frame, size, uniforms
    )
    probabilities = frame.inclusion_probabilities.copy()
    probabilities[eligible] = eligible_probabilities
    return random.permutation(eligible[drawn]), probabilities


def _put_certainty_units_first(
    drawn: np.ndarray, frame: SamplingFrame, size: int
) -> tuple[np.ndarray, int]:
    """Return the drawn units with the certainty units first, and the number of those.

    If the sheet is left half done, no other label can make up for theirs.
    """
    sample_size = frame.is_drawn.sum() + size
    is_certainty_unit = are_certainty_units(frame.copies[drawn], frame.copies.sum(), sample_size)
    return drawn[np.argsort(~is_certainty_unit, kind="stable")], int(is_certainty_unit.sum())


def _design_weights(
    frame: SamplingFrame, drawn: np.ndarray, probabilities: np.ndarray
) -> np.ndarray:
    """Return the inverse inclusion probability of each unit in the sample, and 0 for the others."""
    is_in_sample = frame.is_drawn.copy()
    is_in_sample[drawn] = True
    return is_in_sample / np.maximum(probabilities, _MIN_PROBABILITY)


def _describe_top_up(frame: SamplingFrame, earlier_rounds: Sequence[Draw]) -> list[str]:
    if not earlier_rounds:
        return []
    drawn_count = len(draws.drawn_text_ids(earlier_rounds))
    labelled_count = frame.is_labelled.sum()
    return [f"They top up {drawn_count:,} drawn before, of which {labelled_count:,} are back."]
