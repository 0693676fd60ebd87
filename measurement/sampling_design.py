"""Which of a corpus's labels may correct a share, and the chance that each text had of one."""

from bisect import bisect
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from itertools import groupby

import numpy as np
import polars as pl

from ..annotation.queries import draws
from ..annotation.queries.draws import Draw
from ..annotation.queries.population import Population, earliest_texts_around, learned_texts
from ..annotation.statistics import is_viral, passed_over
from ..benchmarking.queries.leaks import teacher_versions
from ..core.chunked import blocks
from ..core.labels import NOT_ANNOTATED
from ..detection.queries.evaluations import Evaluation
from .statistics.adjusted_shares import comparable_shares
from .statistics.differences import share_differences
from .statistics.partition import Partition, filled
from .statistics.shares import LabelledSample, estimate_shares
from .votes import LabelVotes

_NOT_BY_CHANCE = 0.001


class SamplingDesign:
    def __init__(self, population: Population, evaluation: Evaluation, random_labels: bool) -> None:
        self.population, self.evaluation, self.random_labels = population, evaluation, random_labels
        self.draws = draws.draws_of(population.version.corpus)
        self.random_draws = [draw for draw in self.draws if draw.purpose == "estimate"]
        asked = (emotion for draw in self.draws for emotion in draw.emotions)
        self.emotions = population.version.emotions or list(dict.fromkeys(asked))
        self.ballots = LabelVotes(population)
        self.raised = {
            draw.id: draws.added_chances(draw, population.text_ids)
            for draw in self.random_draws
            if draw.id == draw.first_id
        }
        self.skipping_sheets: set[str] = set()
        """Those in which rows were passed over."""
        self.has_learned = False
        """Whether the detector learned from labels that count."""
        self.lacks_viral_text = False

    def evidence(self, emotion: str, known: np.ndarray, scores: np.ndarray) -> LabelledSample:
        """It takes `scores` for its own, and changes them."""
        counts, skipped, chances = self._drawn(emotion)
        is_learned = counts & self._learned[1]
        if self.random_labels and not self.is_contradicted:
            declared, among = ~np.isnan(known) & ~self._came_from_draws, self._declared_among
            part = declared.sum() / among.sum()
            for rows in blocks(len(chances)):
                chances[rows] = 1 - (1 - chances[rows]) * (1 - among[rows] * part)
            counts, is_learned = counts | declared, is_learned | (declared & self._learned[0])
        else:
            # A text may have gone viral since the draw. It stands for itself alone, or is unknown.
            viral = self._viral(labels=len(np.unique(self.population.text_ids[counts])))
            self.lacks_viral_text |= bool((viral & ~counts).any())
            chances[viral] = counts[viral]
        self.has_learned |= bool(is_learned.any())
        scores[is_learned] = np.nan
        return LabelledSample(np.where(counts, known, np.nan), chances, scores, skipped & ~counts)

    def _viral(self, labels: int) -> np.ndarray:
        ids, copies = self.population.text_ids, self._copies
        return filled(len(ids), lambda at: is_viral(copies[at].astype(int), len(ids), labels), bool)

    def _drawn(self, emotion: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each item: whether its label came back from a random draw, whether it was passed over
        there, and the chance of either.
        """
        counts, skipped = np.zeros((2, len(self._copies)), bool)
        missed = np.ones(len(counts))
        for series in draws.series_of(self.random_draws):
            reached = {}
            for first_id, sheets in groupby(series, lambda draw: draw.first_id):
                done, passed, drawn = self._outcomes(list(sheets), emotion)
                if done:
                    counts |= self.population.among([*done])
                    skipped |= self.population.among([*passed])
                    reached[first_id] = len(done | passed) / len(drawn)
            for rows in blocks(len(missed)):
                chances = sum(self.raised[key].at(rows) * part for key, part in reached.items())
                missed[rows] *= 1 - np.minimum(chances, 1)
        return counts, skipped, np.subtract(1, missed, out=missed)

    def _outcomes(
        self, sheets: Sequence[Draw], emotion: str
    ) -> tuple[set[int], set[int], set[int]]:
        """Of one draw's sheets: the texts that are back, those that were passed over, and all of them."""
        done, passed, drawn = set(), set(), set()
        for sheet in sheets:
            ids, is_back = (
                sheet.texts["text_id"].to_numpy(),
                sheet.texts["answered"].list.contains(emotion).to_numpy(),
            )
            # A text without a chance belongs to an earlier draw.
            is_new = sheet.texts["chance"].is_not_null().to_numpy()
            drawn.update(ids[is_new].tolist())
            done.update(ids[is_new & is_back].tolist())
            if is_back.any() and (is_passed := passed_over(is_back) & is_new).any():
                passed.update(ids[is_passed].tolist())
                self.skipping_sheets.add(sheet.sheet)
        return done, passed, drawn

    def _answered(self) -> list[tuple[datetime, Draw]]:
        """The first sheet of each random draw that has labels back, with the time of those, in order."""
        times: dict[int, datetime] = {}
        for draw in self.random_draws:
            if draw.answered_at:
                times[draw.first_id] = min(
                    draw.answered_at, times.get(draw.first_id, draw.answered_at)
                )
        found = [(times[draw.id], draw) for draw in self.random_draws if draw.id in times]
        return sorted(found, key=lambda each: each[0])

    def reached_before(self, time: datetime, emotion: str) -> np.ndarray:
        """Whether each item had a chance in a sample from which labels had come back by then."""
        reached = np.zeros(len(self.population.text_ids), bool)
        for answered_at, draw in self._answered():
            if answered_at < time and emotion in draw.emotions:
                reached |= self.raised[draw.id].of_text > 0
        return reached

    def looks(self, times_of_tests: Sequence[datetime]) -> int:
        """How often the same texts will have been tested, with a top-up between each look and the next."""
        reached: dict[frozenset[str], np.ndarray] = {}
        top_ups = []
        for answered_at, draw in self._answered():
            own = self.raised[draw.id].of_text > 0
            before = reached.setdefault(frozenset(draw.emotions), np.zeros(len(own), bool))
            if 2 * (before & own).sum() > own.sum():
                top_ups.append(answered_at)
            before |= own
        return len({len(top_ups), *(bisect(top_ups, time) for time in times_of_tests)})

    @cached_property
    def is_contradicted(self) -> bool:
        """Whether the labels that are said to be random differ from the drawn ones beyond chance."""
        whole, population = np.zeros(len(self._copies), np.int8), self.population
        for emotion in population.version.emotions if self.random_draws else ():
            known, (counts, skipped, chances) = self.ballots.of(emotion)[0], self._drawn(emotion)
            declared = ~np.isnan(known) & ~self._came_from_draws
            if counts.any() and declared.any() and declared.mean() < 1:
                labels = np.where([counts, declared], known, np.nan).ravel()
                both = LabelledSample(
                    labels,
                    np.concatenate([chances * self._declared_among, self._declared_among]),
                    np.zeros(len(labels)),
                    np.concatenate([skipped, whole == 1]),
                )
                sides = Partition(
                    np.concatenate([whole, whole + 1]), np.tile(population.duplicates, 2), None
                )
                shares = comparable_shares(estimate_shares(both, sides), both, None, sides)
                tested = share_differences(shares, np.array([0]), np.array([1]))
                if tested.p_value[0] < _NOT_BY_CHANCE:
                    return True
        return False

    @cached_property
    def _copies(self) -> np.ndarray:
        copies = np.bincount(self.population.text_ids)
        return copies.astype(np.min_scalar_type(copies.max()))[self.population.text_ids]

    def has_undrawn_labels(self) -> bool:
        return bool(self._undrawn_labelled.any())

    @cached_property
    def _undrawn_labelled(self) -> np.ndarray:
        is_labelled = np.zeros(len(self.population.text_ids), bool)
        for emotion in self.population.version.emotions:
            is_labelled |= self.population.gold(emotion) != NOT_ANNOTATED
        return is_labelled & ~self._came_from_draws

    @cached_property
    def _declared_among(self) -> np.ndarray:
        ids, version = self.population.text_ids, self.population.version
        earliest = earliest_texts_around(version, ids[self._undrawn_labelled])
        return self.population.among(earliest) if len(earliest) else np.ones(len(ids), bool)

    def _among(self, texts: pl.DataFrame) -> np.ndarray:
        return self.population.among(texts["text_id"].to_numpy())

    @cached_property
    def _came_from_draws(self) -> np.ndarray:
        found = np.zeros(len(self.population.text_ids), bool)
        for draw in self.draws:
            if draw.purpose in ("estimate", "training"):
                found |= self._among(draw.came_back)
        return found

    @cached_property
    def _learned(self) -> np.ndarray:
        """Two rows: whether the detector learned from an item, unless by cross-validation; and
        whether it may have done so because the item was drawn. An earlier model is blind to a draw.
        """
        declared = self.evaluation.declared_versions or ()
        since = learned_texts([*teacher_versions(self.evaluation), *declared])
        after_the_draw = [
            text_id
            for draw in self.random_draws
            for text_id in draw.texts["text_id"]
            if text_id in since and since[text_id] > draw.drawn_at
        ]
        return np.array([self.population.among(ids) for ids in ([*since], after_the_draw)])


def fill_whole_groups(evidence: LabelledSample, known: np.ndarray, is_whole: np.ndarray) -> None:
    """Where every text of a group has a label, it does not matter how they were chosen."""
    np.copyto(evidence.labels, known, where=is_whole)
    evidence.chances[is_whole], evidence.scores[is_whole] = 1, np.nan
    if evidence.skipped is not None:
        evidence.skipped[is_whole] = False
