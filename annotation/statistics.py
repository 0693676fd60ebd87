"""The sampling design, as pure functions on arrays.

Texts are drawn by stratified sampling, with a probability proportional to their size: their number
of copies, and their weight if they have one. A sample can be topped up in later rounds. Each text's
inclusion probability, over all rounds so far, stays known, so that `measure` can weight each label
by its inverse.
"""

import heapq
from dataclasses import dataclass

import numpy as np

_MIN_CERTAINTY_COPIES = 5
_MIN_CERTAINTY_EXPECTED_DRAWS = 3
_MIN_LONG_GAP_ROWS = 10
_MIN_LONG_GAP_FRACTION = 0.1
_WEIGHT_TO_COPIES = 3
"""A quarter of a draw for a weight goes by copies, so that it serves unweighted shares too."""
_SIZES_PER_DOUBLING = 8
"""Sizes are rounded to this grid, since the warehouse has a row for each distinct probability."""


@dataclass(frozen=True)
class SamplingFrame:
    """The sampling frame before a round. Each array has a row for each distinct text."""

    copies: np.ndarray
    """The number of the corpus's items that have the text."""
    strata: np.ndarray
    """The text's stratum, numbered from 0."""
    inclusion_probabilities: np.ndarray
    """The probability that one of the earlier rounds drew the text."""
    is_drawn: np.ndarray
    """Whether an earlier round did draw it."""
    is_labelled: np.ndarray
    """Whether it was drawn, and came back with a label."""
    weights: np.ndarray | None = None
    """The total weight of the text's copies, such as their likes. None without a weight."""

    def sizes(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the measure of size of each of these texts, among these texts. It is at least 1."""
        copies = self.copies[rows]
        if self.weights is None or not self.weights[rows].any():
            return copies
        weights = self.weights[rows]
        sizes = copies + _WEIGHT_TO_COPIES * copies.sum() * weights / weights.sum()
        return np.exp2(np.round(np.log2(sizes) * _SIZES_PER_DOUBLING) / _SIZES_PER_DOUBLING)

    def subset(self, rows: np.ndarray) -> "SamplingFrame":
        """Return the frame of these rows only, with their strata renumbered from 0."""
        _, strata = np.unique(self.strata[rows], return_inverse=True)
        return SamplingFrame(
            self.copies[rows],
            strata,
            self.inclusion_probabilities[rows],
            self.is_drawn[rows],
            self.is_labelled[rows],
            None if self.weights is None else self.weights[rows],
        )

    def stratum_totals(self, values: np.ndarray) -> np.ndarray:
        """Sum a value for each text within each stratum."""
        return np.bincount(self.strata, values)

    def uncovered_strata(self) -> np.ndarray:
        """Return whether each stratum must get a text in this round.

        It must if it has undrawn texts, and either no label yet or some text whose inclusion
        probability is 0. Otherwise part of it would be represented by no label.
        """
        has_no_label = self.stratum_totals(self.is_labelled) == 0
        has_excluded_texts = self.stratum_totals(self.inclusion_probabilities == 0) > 0
        has_undrawn_texts = self.stratum_totals(~self.is_drawn) > 0
        return (has_no_label | has_excluded_texts) & has_undrawn_texts


def allocate_to_strata(pool: SamplingFrame, size: int) -> np.ndarray:
    """Divide a round among the strata by square-root allocation.

    A stratum's labels, the earlier ones included, grow with the square root of its total
    size. Small strata thus get enough, and the overall estimate loses little precision. Each
    uncovered stratum gets one text first. The rest go one at a time, by the Sainte-Laguë method.

    Args:
        pool: The sampling frame.
        size: The number of texts to draw. It must be at least the number of uncovered strata.

    Returns:
        The number of texts to draw in each stratum, which is at most its number of undrawn ones.
    """
    weights = np.sqrt(pool.stratum_totals(pool.sizes()))
    undrawn = pool.stratum_totals(~pool.is_drawn)
    labelled = pool.stratum_totals(pool.is_labelled)
    allocation = pool.uncovered_strata().astype(int)

    def queue_entry(stratum: int) -> tuple[float, int]:
        return (labelled[stratum] + allocation[stratum] + 0.5) / weights[stratum], stratum

    open_strata = np.flatnonzero(allocation < undrawn).tolist()
    queue = sorted(map(queue_entry, open_strata))  # A sorted list is a heap.
    remaining = min(size, int(undrawn.sum())) - allocation.sum()
    for _ in range(remaining):
        _, stratum = heapq.heappop(queue)
        allocation[stratum] += 1
        if allocation[stratum] < undrawn[stratum]:
            heapq.heappush(queue, queue_entry(stratum))
    return allocation


def draw_stratified_sample(
    pool: SamplingFrame, size: int, uniforms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Draw one round of a stratified sample, by Pareto sampling (Rosén, 1997) in each stratum.

    Pareto sampling draws a fixed number of texts without replacement, and meets their target
    inclusion probabilities to a close approximation.

    Args:
        pool: The sampling frame. Texts that are drawn already are not drawn again.
        size: The number of texts to draw, if so many are left.
        uniforms: For each text, a random number that is uniform between 0 and 1.

    Returns:
        The rows that are drawn, and every row's inclusion probability after this round.
    """
    probabilities = pool.inclusion_probabilities.astype(float)
    drawn = [np.array([], int)]
    by_stratum = np.argsort(pool.strata, kind="stable")
    stratum_rows = np.split(by_stratum, np.cumsum(np.bincount(pool.strata))[:-1])
    for rows, count in zip(stratum_rows, allocate_to_strata(pool, size), strict=True):
        if not count:
            continue
        before = pool.inclusion_probabilities[rows]
        is_undrawn = ~pool.is_drawn[rows]
        after = _raise_probabilities(before, pool.sizes(rows), is_undrawn, count)
        probabilities[rows] = after

        candidates = rows[is_undrawn]
        conditional = _conditional_probabilities(before[is_undrawn], after[is_undrawn])
        ranking = _pareto_ranking(conditional, uniforms[candidates])
        drawn.append(candidates[ranking[:count]])
    return np.concatenate(drawn), probabilities


def _raise_probabilities(
    before: np.ndarray, sizes: np.ndarray, is_undrawn: np.ndarray, count: int
) -> np.ndarray:
    """Return a stratum's inclusion probabilities after a round that draws `count` more texts.

    Each becomes `rate * size`, but never less than before, and never more than 1. So the lowest
    rise first, and texts that were added after the last round catch up with the others. The rate
    is the one at which the undrawn texts' probabilities in this round sum to `count`.
    """

    def probabilities_at(rate: float) -> np.ndarray:
        return np.clip(rate * sizes, before, 1)

    def excess_size(rate: float) -> float:
        after = probabilities_at(rate)
        return _conditional_probabilities(before[is_undrawn], after[is_undrawn]).sum() - count

    if count >= is_undrawn.sum():
        return probabilities_at(1.0)
    from scipy import optimize  # Slow to import, and `measure` needs only the rest of this module.

    rate = optimize.brentq(excess_size, 0, 1, xtol=1e-15)
    return probabilities_at(rate)  # pyright: ignore[reportArgumentType]


def _conditional_probabilities(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return the probability that this round draws a text, given that no earlier one did."""
    return np.divide(after - before, 1 - before, out=np.ones(len(after)), where=before < 1)


def _pareto_ranking(probabilities: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Sort texts by the odds of their random number over the odds of their probability."""
    with np.errstate(divide="ignore"):  # A probability of 0 ranks last.
        odds_ratios = uniforms / (1 - uniforms) * (1 - probabilities) / probabilities
    return np.argsort(odds_ratios)


def are_certainty_units(copies: np.ndarray, item_count: int, sample_size: int) -> np.ndarray:
    """Return whether each text is a certainty unit: one with too many copies to be left out.

    A simple random sample of the items would be expected to draw such a text several times. So it
    weighs as much as several labels, and no other text can stand in for it.

    Args:
        copies: The number of items that have each text.
        item_count: The number of items in the corpus.
        sample_size: The number of texts in the sample, over all rounds.
    """
    has_many_copies = copies >= _MIN_CERTAINTY_COPIES
    is_expected_often = copies * sample_size >= _MIN_CERTAINTY_EXPECTED_DRAWS * item_count
    return has_many_copies & is_expected_often


def are_heavy(weights: np.ndarray, sample_size: int) -> np.ndarray:
    """Return whether each text's weight alone is that of several labels of the sample."""
    return weights * sample_size >= _MIN_CERTAINTY_EXPECTED_DRAWS * weights.sum()


def find_skipped_rows(is_done: np.ndarray) -> np.ndarray:
    """Return whether the annotator skipped each row of a sheet, perhaps because of its text.

    A sheet's rows are in random order. If an annotator stops early, or leaves a long run of rows
    to someone else, the labelled rows are still a random sample. A short gap between labelled rows
    is different: those texts may have been left for being hard, so they are not missing at random.

    Args:
        is_done: Whether each row has a label, in the order in which the sheet was written.
    """
    gap_numbers = np.cumsum(is_done)  # Consecutive blank rows share a number.
    gap_lengths = np.bincount(gap_numbers, ~is_done)[gap_numbers]
    is_long_gap = gap_lengths >= max(_MIN_LONG_GAP_ROWS, _MIN_LONG_GAP_FRACTION * len(is_done))
    is_before_last_label = gap_numbers < gap_numbers[-1]
    return ~is_done & ~is_long_gap & is_before_last_label


def assign_at_random(
    strata: np.ndarray,
    annotator_count: int,
    overlap: float,
    is_always_shared: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """Assign texts to annotators at random, evenly within each stratum.

    The texts are shuffled within their strata. A systematic sample along that order goes to all
    annotators, and the other texts go to each annotator in turn.

    Args:
        strata: Each text's stratum.
        annotator_count: The number of annotators.
        overlap: The fraction of the texts that all annotators get.
        is_always_shared: Whether all annotators get a text in any case.
        random: The random number generator.

    Returns:
        Whether each annotator gets each text, with the shape (annotator, text).
    """
    order = np.lexsort((random.random(len(strata)), strata))
    random_start = random.random()
    shared_so_far = np.floor(np.arange(len(order) + 1) * overlap + random_start)
    is_shared = is_always_shared.copy()
    is_shared[order] |= np.diff(shared_so_far) > 0

    is_assigned = np.tile(is_shared, (annotator_count, 1))
    unshared = order[~is_shared[order]]
    turns = np.resize(random.permutation(annotator_count), len(unshared))
    is_assigned[turns, unshared] = True
    return is_assigned


def rank_by_uncertainty(scores: np.ndarray) -> np.ndarray:
    """Rank texts for active learning, by uncertainty sampling.

    A score's uncertainty is the Bernoulli variance p(1 - p). Each emotion's uncertainties are
    scaled to sum to 1, so that a rare emotion weighs as much as a common one, as in macro-F1.

    Args:
        scores: A detector's scores, with the shape (text, emotion).

    Returns:
        The rows, with the most uncertain first.
    """
    probabilities = np.clip(scores, 0, 1)
    variances = probabilities * (1 - probabilities)
    emotion_totals = variances.sum(axis=0)
    scaled = variances / np.where(emotion_totals > 0, emotion_totals, 1)
    return np.argsort(-scaled.sum(axis=1), kind="stable")
