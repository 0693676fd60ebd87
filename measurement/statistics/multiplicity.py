"""Correcting a run's share tests for their number, and the level at which a share's move is announced."""

import numpy as np
import polars as pl

from ...core.statistics import LEVEL, holm

WEEKS_A_YEAR = 52


def corrected(tests: pl.DataFrame, looks: int) -> tuple[pl.DataFrame, int]:
    """Adds the corrected `p_value`, so that a run makes any false claim at most 5% of the time.

    Holm's correction covers the primary tests: each emotion's omnibus test and trend, for every
    attribute. The pairs under an omnibus test share its Bonferroni level, by Holm's correction among
    them, and are significant only if it is.

    Args:
        tests: `breakdown`, `emotion`, `kind` (omnibus, trend or pair), and `p_uncorrected`, which is
            null where there is no test.
        looks: How often the sample has been tested as it grew. Each p-value is multiplied by it.

    Returns:
        The tests, and the number of primary ones.
    """
    p, is_pair, family = pl.col("p_uncorrected"), pl.col("kind") == "pair", ("breakdown", "emotion")
    primary = tests.select((p.is_not_null() & ~is_pair).sum()).item()
    tests = tests.with_columns(
        primary=pl.when(~is_pair).then(p).map_batches(_holm, pl.Float64),
        within=pl.when(is_pair).then(p).map_batches(_holm, pl.Float64).over(family),
    )
    omnibus = pl.col("primary").filter(pl.col("kind") == "omnibus").first().over(family)
    is_the_omnibus = pl.col("within").count().over(family) == 1
    of_pair = pl.when(is_the_omnibus).then(pl.max_horizontal(omnibus, p))
    of_pair = of_pair.otherwise(pl.max_horizontal(omnibus, pl.col("within") * primary))
    p_value = pl.when(p.is_null()).then(None).when(is_pair).then(of_pair).otherwise("primary")
    return tests.with_columns(p_value=(p_value * looks).clip(0, 1)).drop(
        "primary", "within"
    ), primary


def _holm(p_values: pl.Series) -> pl.Series:
    found, tested = np.full(len(p_values), np.nan), p_values.is_not_null().to_numpy()
    found[tested] = holm(p_values.drop_nulls().to_list())
    return pl.Series(found, nan_to_null=True)


def are_moves(p_values: np.ndarray, earlier_runs: int) -> np.ndarray:
    """Which of a run's comparisons of new texts with old ones to announce.

    Each of a year's first 52 runs gets a 52nd of 5%. Later runs get less and less, in all at most 5%
    more. `earlier_runs` are those of the past year that made such a comparison.
    """
    level = LEVEL / WEEKS_A_YEAR * min(1, WEEKS_A_YEAR / (earlier_runs + 1)) ** 2
    return np.array(holm(p_values.tolist())) < level
