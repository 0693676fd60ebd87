"""What a corpus's random draws imply for a measurement: inclusion probabilities, and looks.

A draw `--for estimate` stores a `Draw` for each sheet or link. The sheets of one call, one
for each annotator, form a *round*, and have the same `round_id`. Under that id it also stores how
much the round added to each text's probability of being drawn.
"""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby

import numpy as np
import polars as pl

from ..annotation.queries.draws import Draw, group_into_samples, load_probability_increases
from ..annotation.queries.population import Population
from ..annotation.statistics import find_skipped_rows
from ..core.chunked import chunk_slices


@dataclass
class DrawnSample:
    """The outcome of all random draws for one emotion. Each array has a row for each text."""

    is_answered: np.ndarray
    """Whether the text was drawn, and its label came back."""
    is_skipped: np.ndarray
    """Whether an annotator skipped it: it is blank, among rows that were filled in."""
    inclusion_probabilities: np.ndarray
    """The probability that it was drawn, and that an annotator reached its row."""


@dataclass
class _Responses:
    """The ids of the texts on the sheets of one round, by what became of them."""

    drawn: set[int] = field(default_factory=set)
    answered: set[int] = field(default_factory=set)
    skipped: set[int] = field(default_factory=set)

    @property
    def completed_fraction(self) -> float:
        """The fraction of the texts that an annotator got to, whether to answer or to skip them."""
        return len(self.answered | self.skipped) / len(self.drawn)


class RandomDraws:
    """The draws of a corpus that were made at random, to estimate shares.

    Attributes:
        draws: One for each sheet, oldest first.
        draws_with_skips: By id, those in which `drawn_sample` has found skipped texts.
    """

    def __init__(self, population: Population, draws: Sequence[Draw]) -> None:
        self.population = population
        self.draws = [draw for draw in draws if draw.purpose == "estimate"]
        self.draws_with_skips: dict[int, Draw] = {}
        self._added_probabilities = {
            draw.id: load_probability_increases(draw, population.text_ids)
            for draw in self.draws
            if draw.id == draw.round_id
        }

    def drawn_sample(self, emotion: str) -> DrawnSample:
        """Find the texts whose labels came back, and every text's inclusion probability.

        Rounds that top each other up form one sample, and their probabilities add. A sheet's rows
        are in random order, so one that is half done counts as a draw of half the size. Separate
        samples are independent:

            p(sample) = min(1, sum over its rounds of added probability * completed fraction)
            inclusion probability = 1 - product over samples of (1 - p(sample))
        """
        text_count = len(self.population.text_ids)
        is_answered = np.zeros(text_count, bool)
        is_skipped = np.zeros(text_count, bool)
        exclusion_probabilities = np.ones(text_count)
        for sample in group_into_samples(self.draws):
            completed_fractions = {}
            answered_later = _answered_when_reissued(sample, emotion)
            for round_id, sheets in groupby(sample, lambda draw: draw.round_id):
                responses = self._responses(list(sheets), emotion, answered_later)
                if responses.answered:
                    is_answered |= self.population.has_text(list(responses.answered))
                    is_skipped |= self.population.has_text(list(responses.skipped))
                    completed_fractions[round_id] = responses.completed_fraction
            for rows in chunk_slices(text_count):
                probabilities = sum(
                    self._added_probabilities[round_id].at(rows) * fraction
                    for round_id, fraction in completed_fractions.items()
                )
                exclusion_probabilities[rows] *= 1 - np.minimum(probabilities, 1)
        # In place, to save a float for each text.
        probabilities = np.subtract(1, exclusion_probabilities, out=exclusion_probabilities)
        return DrawnSample(is_answered, is_skipped, probabilities)

    def covered_before(self, time: datetime, emotion: str) -> np.ndarray:
        """Mark the texts that could have been in a round whose labels came back before this time."""
        is_covered = np.zeros(len(self.population.text_ids), bool)
        for answered_at, draw in self._answered_rounds():
            if answered_at < time and emotion in draw.emotions:
                is_covered |= self._covered_by(draw)
        return is_covered

    def count_looks(self, earlier_test_times: Sequence[datetime]) -> int:
        """Count the looks at the data: the stages of the growing sample at which it was tested.

        Testing again as labels arrive raises the chance of a false finding. A stage ends with each
        top-up, and with each tenth of a round that is labelled on the page. Tests within one stage
        are one look. The present run is included.
        """
        stage_ends = sorted([*self._top_up_times(), *self._times_of_tenths()])
        stages = {bisect(stage_ends, time) for time in earlier_test_times}
        stages.add(len(stage_ends))
        return len(stages)

    def _times_of_tenths(self) -> list[datetime]:
        """Return when the answers on the page passed each tenth of a round's texts."""
        times = []
        for _, sheets in groupby(self.draws, lambda draw: draw.round_id):
            answer_times = pl.concat(sheet.texts["answered_on_page_at"] for sheet in sheets)
            tenth = max(len(answer_times) // 10, 1)
            times += answer_times.drop_nulls().sort().gather_every(tenth, tenth - 1).to_list()
        return times

    def _top_up_times(self) -> list[datetime]:
        """Return when labels came back for each top-up: a round mostly among texts already covered."""
        covered_by_emotions: dict[frozenset[str], np.ndarray] = {}
        times = []
        for answered_at, draw in self._answered_rounds():
            is_covered = self._covered_by(draw)
            emotions = frozenset(draw.emotions)
            was_covered = covered_by_emotions.setdefault(emotions, np.zeros_like(is_covered))
            if 2 * (was_covered & is_covered).sum() > is_covered.sum():
                times.append(answered_at)
            was_covered |= is_covered
        return times

    def _covered_by(self, first_sheet: Draw) -> np.ndarray:
        """Mark the texts whose probability this sheet's round raised."""
        return self._added_probabilities[first_sheet.id].level_of_text > 0

    def _answered_rounds(self) -> list[tuple[datetime, Draw]]:
        """Return when each round's first labels came back, with its first sheet, earliest first."""
        times: dict[int, datetime] = {}
        for sheet in self.draws:
            if sheet.answered_at:
                earliest = times.get(sheet.round_id, sheet.answered_at)
                times[sheet.round_id] = min(sheet.answered_at, earliest)
        answered = [(times[sheet.id], sheet) for sheet in self.draws if sheet.id in times]
        return sorted(answered, key=lambda pair: pair[0])

    def _responses(
        self, sheets: Sequence[Draw], emotion: str, answered_later: list[int]
    ) -> _Responses:
        """Collect the responses on the sheets of one round, and record the sheets that have skips."""
        responses = _Responses()
        for sheet in sheets:
            text_ids = sheet.texts["text_id"].to_numpy()
            is_answered = sheet.texts["answered"].list.contains(emotion).to_numpy()
            # A text without a probability belongs to an earlier round.
            is_own = sheet.texts["chance"].is_not_null().to_numpy()
            is_answered = is_answered | (is_own & np.isin(text_ids, answered_later))
            responses.drawn.update(text_ids[is_own].tolist())
            responses.answered.update(text_ids[is_own & is_answered].tolist())
            is_skipped = sheet.texts["is_skipped"].to_numpy() & ~is_answered
            if is_answered.any():
                is_skipped |= find_skipped_rows(is_answered)
            is_skipped &= is_own
            if is_skipped.any():
                responses.skipped.update(text_ids[is_skipped].tolist())
                self.draws_with_skips[sheet.id] = sheet
        return responses


def _answered_when_reissued(sample: Sequence[Draw], emotion: str) -> list[int]:
    """Return the ids of the texts that got no label in their own round, but one in a later round."""
    texts = pl.concat(draw.texts for draw in sample)
    answered = texts.filter(pl.col("answered").list.contains(emotion))
    return answered.filter(pl.col("chance").is_null().all().over("text_id"))["text_id"].to_list()
