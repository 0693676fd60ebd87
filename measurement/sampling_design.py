"""Which of a corpus's labels are a random sample, and each text's inclusion probability.

A label may correct a share in three cases:

1. Its text was drawn at random by `sample --for estimate`. See `random_draws`.
2. It is *declared* random: `sample` did not draw it, but the request has `random_labels`.
3. Its group is a *census*, in which every text has a label.

Other labels, such as those of texts that were chosen for training, would bias the share.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..annotation.queries.draws import load_draws
from ..annotation.queries.population import (
    Population,
    earliest_population_containing,
    training_text_times,
)
from ..annotation.statistics import are_certainty_units
from ..benchmarking.queries.leaks import training_version_ids
from ..core.chunked import chunk_slices
from ..core.labels import NOT_ANNOTATED
from ..core.ranks import sorted_distinct
from ..detection.queries.evaluations import Evaluation
from .random_draws import DrawnSample, RandomDraws
from .request import MeasureRequest
from .statistics.adjusted_shares import adjust_shares
from .statistics.differences import share_differences
from .statistics.partition import Partition
from .statistics.shares import LabelledSample, estimate_shares
from .votes import LabelReader

_CONTRADICTION_LEVEL = 0.001
"""Declared labels are left out if their share differs from the drawn labels' at this level."""


@dataclass(frozen=True)
class _TrainingOverlap:
    """For each text, whether the detector was trained on its label. Cross-fitting does not count."""

    ever: np.ndarray
    after_draw: np.ndarray
    """Whether its training corpus was stored after the text was drawn. An earlier model cannot
    depend on the draw."""


class SamplingDesign:
    """How a corpus version's labels were sampled. It builds the estimator's input for each emotion.

    Attributes:
        draws: All of the corpus's draws, for any purpose.
        random_draws: Those that were made to estimate shares.
        emotions: The corpus's emotions or, before it has labels, those on its sheets.
        label_reader: Reads all labels, whether or not their texts were drawn at random.
        is_trained_on_sample: Whether `build_labelled_sample` has met a label that the detector
            learned.
        has_unlabelled_viral_text: Whether `build_labelled_sample` has met a viral text without a
            label.
    """

    def __init__(
        self, request: MeasureRequest, population: Population, evaluation: Evaluation
    ) -> None:
        self.request = request
        self.population = population
        self.evaluation = evaluation
        version = population.version
        self.draws = load_draws(version.corpus, until_sheet_id=version.last_sheet_id or 0)
        self.random_draws = RandomDraws(population, self.draws)
        sheet_emotions = dict.fromkeys(emotion for draw in self.draws for emotion in draw.emotions)
        self.emotions = population.version.emotions or list(sheet_emotions)
        self.label_reader = LabelReader(population)
        self.is_trained_on_sample = False
        self.has_unlabelled_viral_text = False

    def build_labelled_sample(
        self, emotion: str, labels: np.ndarray, scores: np.ndarray
    ) -> LabelledSample:
        """Keep the labels that are a random sample, and find every text's inclusion probability.

        This covers drawn and declared labels, and `with_census` adds the third case. It also sets
        `is_trained_on_sample` and `has_unlabelled_viral_text`, for the caveats.

        Args:
            emotion: The emotion to measure.
            labels: Each text's label or NaN, whether or not the text was drawn at random.
            scores: The detector's scores. To save memory they are changed in place: a score becomes
                NaN if the detector was trained on the text's label.
        """
        drawn = self.random_draws.drawn_sample(emotion)
        is_sampled = drawn.is_answered
        probabilities = drawn.inclusion_probabilities
        is_trained_on = is_sampled & self._training_overlap.after_draw
        if self.request.random_labels and not self.is_declaration_contradicted:
            is_declared = self._is_declared(labels)
            self._add_declared_sample(probabilities, sample_size=is_declared.sum())
            is_sampled = is_sampled | is_declared
            is_trained_on |= is_declared & self._training_overlap.ever
        else:
            self._make_viral_texts_self_representing(probabilities, is_sampled)
        self.is_trained_on_sample |= bool(is_trained_on.any())
        scores[is_trained_on] = np.nan
        return LabelledSample(
            labels=np.where(is_sampled, labels, np.nan),
            inclusion_probabilities=probabilities,
            scores=scores,
            is_skipped=drawn.is_skipped & ~is_sampled,
        )

    # Viral texts.

    def _make_viral_texts_self_representing(
        self, probabilities: np.ndarray, is_sampled: np.ndarray
    ) -> None:
        """Set a viral text's probability to 1 if it has a label, and to 0 if not, in place.

        A text may have gone viral after the draw. Its inverse probability would then multiply all
        its copies, so it represents only itself.
        """
        text_ids = self.population.text_ids
        label_count = len(sorted_distinct(text_ids[is_sampled]))
        possible_counts = np.arange(int(self._copy_counts.max()) + 1)
        viral_counts = possible_counts[
            are_certainty_units(possible_counts, len(text_ids), label_count)
        ]
        if not len(viral_counts):
            return
        viral = self._copy_counts >= int(viral_counts[0])
        probabilities[viral] = is_sampled[viral]
        self.has_unlabelled_viral_text |= bool((viral & ~is_sampled).any())

    @cached_property
    def _copy_counts(self) -> np.ndarray:
        """For each text, how often it occurs in the corpus, in the smallest type that fits."""
        text_ids = self.population.text_ids
        counts = np.zeros(text_ids.max() + 1, np.uint32)  # Half the size of `np.bincount`'s.
        np.add.at(counts, text_ids, np.uint32(1))
        return counts.astype(np.min_scalar_type(counts.max()))[text_ids]

    # Declared labels.

    def has_undrawn_labels(self) -> bool:
        """Return whether the corpus has labels that could be declared a random sample."""
        return bool(self._has_undrawn_label.any())

    @cached_property
    def is_declaration_contradicted(self) -> bool:
        """Whether the declared labels differ significantly from the drawn ones, in any emotion."""
        if not self.random_draws.draws:
            return False
        for emotion in self.population.version.emotions:
            labels = self.label_reader.for_emotion(emotion).labels
            drawn = self.random_draws.drawn_sample(emotion)
            is_declared = self._is_declared(labels)
            if not drawn.is_answered.any() or not is_declared.any() or is_declared.all():
                continue
            if self._compare_drawn_with_declared(labels, drawn, is_declared) < _CONTRADICTION_LEVEL:
                return True
        return False

    def _compare_drawn_with_declared(
        self, labels: np.ndarray, drawn: DrawnSample, is_declared: np.ndarray
    ) -> float:
        """Return the p-value for the difference between the two samples' shares.

        The corpus is stacked on itself: group 0 has the drawn labels, and group 1 the declared ones.
        """
        text_count = len(labels)
        in_population = self._is_in_declared_population
        drawn_probabilities = drawn.inclusion_probabilities * in_population
        sample = LabelledSample(
            labels=np.where([drawn.is_answered, is_declared], labels, np.nan).ravel(),
            inclusion_probabilities=np.concatenate([drawn_probabilities, in_population]),
            scores=np.zeros(2 * text_count),
            is_skipped=np.concatenate([drawn.is_skipped, np.zeros(text_count, bool)]),
        )
        groups = np.repeat(np.array([0, 1], np.int8), text_count)
        partition = Partition(groups, np.tile(self.population.duplicate_groups, 2), authors=None)
        shares = adjust_shares(estimate_shares(sample, partition), sample, None, partition)
        return share_differences(shares, np.array([0]), np.array([1])).p_value[0]

    def _add_declared_sample(self, probabilities: np.ndarray, sample_size: int) -> None:
        """Raise the probabilities in place, as if the declared labels were a simple random sample.

        That sample is of the declared population, and is independent of the draws.
        """
        in_population = self._is_in_declared_population
        sampling_fraction = sample_size / in_population.sum()
        for rows in chunk_slices(len(probabilities)):
            exclusion = (1 - probabilities[rows]) * (1 - in_population[rows] * sampling_fraction)
            probabilities[rows] = 1 - exclusion

    def _is_declared(self, labels: np.ndarray) -> np.ndarray:
        return ~np.isnan(labels) & ~self._is_labelled_by_a_draw

    @cached_property
    def _is_in_declared_population(self) -> np.ndarray:
        """Whether each text could have been in the declared sample.

        Those are the texts of the first version that has all the declared ones, and no later texts.
        """
        population = self.population
        labelled_ids = population.text_ids[self._has_undrawn_label]
        population_ids = earliest_population_containing(population.version, labelled_ids)
        if not len(population_ids):
            return np.ones(len(population.text_ids), bool)
        return population.has_text(population_ids)

    @cached_property
    def _has_undrawn_label(self) -> np.ndarray:
        has_label = np.zeros(len(self.population.text_ids), bool)
        for emotion in self.population.version.emotions:
            has_label |= self.population.gold(emotion) != NOT_ANNOTATED
        return has_label & ~self._is_labelled_by_a_draw

    @cached_property
    def _is_labelled_by_a_draw(self) -> np.ndarray:
        """Whether each text got its label on a sheet for estimating or for training."""
        is_labelled = np.zeros(len(self.population.text_ids), bool)
        for draw in self.draws:
            if draw.purpose in ("estimate", "training"):
                is_labelled |= self.population.has_text(draw.answered_texts["text_id"].to_numpy())
        return is_labelled

    # Labels that the detector was trained on.

    @cached_property
    def _training_overlap(self) -> _TrainingOverlap:
        declared_versions = self.evaluation.declared_versions or ()
        version_times = training_text_times(
            [*training_version_ids(self.evaluation), *declared_versions]
        )
        after_draw = [
            text_id
            for draw in self.random_draws.draws
            for text_id in draw.texts["text_id"]
            if text_id in version_times and version_times[text_id] > draw.drawn_at
        ]
        return _TrainingOverlap(
            ever=self.population.has_text(list(version_times)),
            after_draw=self.population.has_text(after_draw),
        )


def census_of(labels: np.ndarray) -> LabelledSample:
    """Return the sample of a corpus in which every text has a label, and no score is needed."""
    # A broadcast constant takes no memory.
    ones, nans = (np.broadcast_to(value, len(labels)) for value in (1.0, np.nan))
    return LabelledSample(labels, inclusion_probabilities=ones, scores=nans)


def with_census(
    sample: LabelledSample, labels: np.ndarray, partition: Partition
) -> tuple[LabelledSample, np.ndarray]:
    """Put the groups in which every text has a label into the sample whole.

    There it does not matter how the texts were chosen, and the share is the mean of the labels.

    Args:
        sample: The drawn and declared labels. It is not changed.
        labels: Each text's label or NaN, whether or not the text was drawn at random.
        partition: The groups.

    Returns:
        The sample for these groups, and whether each of them is a census.
    """
    is_census = partition.count_by_group(np.isnan(labels)) == 0
    if not is_census.any():
        return sample, is_census
    if is_census.all():
        return census_of(labels), is_census
    in_census = is_census[partition.groups]
    enlarged = LabelledSample(
        labels=np.where(in_census, labels, sample.labels),
        inclusion_probabilities=np.where(in_census, 1, sample.inclusion_probabilities),
        scores=np.where(in_census, np.nan, sample.scores),
        is_skipped=None if sample.is_skipped is None else sample.is_skipped & ~in_census,
    )
    return enlarged, is_census
