"""Controlling false alarms over many tests: those of one run, and the drift tests of a year."""

import numpy as np
import polars as pl

from ...core.statistics import SIGNIFICANCE_LEVEL, holm

_WEEKS_PER_YEAR = 52


def correct_p_values(tests: pl.DataFrame, looks: int) -> tuple[pl.DataFrame, int]:
    """Correct a run's p-values, so that it makes any false claim at most 5% of the time.

    The *primary* tests are each emotion's omnibus test, trend and changes at events, for every
    attribute. They get Holm's (1979) correction together. An omnibus test is the gatekeeper of its
    pairs, which share its Bonferroni level:

        p of a pair = max(p of the omnibus test, primary tests * Holm's p among its pairs)

    A lone pair is the same test as its omnibus test, and needs no further correction. Last, every
    p-value is multiplied by the number of looks, which is Bonferroni's correction.

    Args:
        tests: A row for each test, with `breakdown`, `within`, `emotion`, `kind` and
            `p_uncorrected`, which is null if no test is supported.
        looks: How often the same texts have been tested as their sample grew, this run included.

    Returns:
        The tests with a column `p_value`, and the number of primary tests.
    """
    uncorrected = pl.col("p_uncorrected")
    is_pair = pl.col("kind") == "pair"
    family = ("breakdown", "within", "emotion")
    primary_count = tests.select((uncorrected.is_not_null() & ~is_pair).sum()).item()
    tests = tests.with_columns(
        p_primary=pl.when(~is_pair).then(uncorrected).map_batches(_holm, pl.Float64),
        p_in_family=pl.when(is_pair).then(uncorrected).map_batches(_holm, pl.Float64).over(family),
    )

    p_omnibus = pl.col("p_primary").filter(pl.col("kind") == "omnibus").first().over(family)
    is_lone_pair = pl.col("p_in_family").count().over(family) == 1
    p_value = (
        pl.when(uncorrected.is_null())
        .then(None)
        .when(is_pair & is_lone_pair)
        .then(pl.max_horizontal(p_omnibus, uncorrected))
        .when(is_pair)
        .then(pl.max_horizontal(p_omnibus, pl.col("p_in_family") * primary_count))
        .otherwise(pl.col("p_primary"))
    )
    tests = tests.with_columns(p_value=(p_value * looks).clip(0, 1))
    return tests.drop("p_primary", "p_in_family"), primary_count


def correct_with_hypotheses(tests: pl.DataFrame, looks: int) -> tuple[pl.DataFrame, int, int]:
    """Correct the tests of the user's hypotheses among themselves, and the others over all tests.

    Args:
        tests: As for `correct_p_values`, with `is_exploratory`, which is false for a hypothesis.
        looks: As for `correct_p_values`.

    Returns:
        The tests with a column `p_value`, the number of primary tests, and that of the hypotheses'.
    """
    is_hypothesis = pl.col("is_exploratory").eq_missing(False)
    over_all, primary_count = correct_p_values(tests, looks)
    hypotheses, hypothesis_count = correct_p_values(tests.filter(is_hypothesis), looks)
    return pl.concat([hypotheses, over_all.filter(~is_hypothesis)]), primary_count, hypothesis_count


def _holm(p_values: pl.Series) -> pl.Series:
    """Apply Holm's correction to the p-values that are not null."""
    corrected = np.full(len(p_values), np.nan)
    corrected[p_values.is_not_null().to_numpy()] = holm(p_values.drop_nulls().to_list())
    return pl.Series(corrected, nan_to_null=True)


def significant_drifts(p_values: np.ndarray, earlier_runs: int) -> np.ndarray:
    """Decide which of a run's drift tests are significant, by spending alpha over a year.

    Holm's correction applies within the run. The k-th run of a year has the level

        5% / 52 * min(1, 52 / k)^2

    So a year's first 52 runs spend 5% together, and all later ones at most 5% more.

    Args:
        p_values: The uncorrected p-values of the run's comparisons of new texts with old ones.
        earlier_runs: How many runs of the past year made such a comparison.

    Returns:
        Whether each test is significant.
    """
    run_number = earlier_runs + 1
    level = SIGNIFICANCE_LEVEL / _WEEKS_PER_YEAR * min(1, _WEEKS_PER_YEAR / run_number) ** 2
    return np.array(holm(p_values.tolist())) < level
