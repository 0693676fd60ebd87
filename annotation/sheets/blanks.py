"""Refusing a sheet whose blank cells may not mean what they would be read as.

By default a blank gives no answer. But many people write only the 1s, and mean 0 by a blank. With
the option `blanks`, a blank is a 0. But then rows that nobody read would become texts without an
emotion. Either mistake would bias every share.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ...core.options import option
from ...corpora.table import Table, is_blank

_MIN_SKIPPED_ROWS = 3
_SIGNIFICANCE_LEVEL = 0.01


def check_blanks_are_not_zeros(table: Table, flags: np.ndarray) -> None:
    """Refuse a sheet whose annotator seems to have left out the 0s.

    Args:
        table: The sheet.
        flags: PRESENT, ABSENT or NOT_ANNOTATED, with the shape (row, emotion).
    """
    flags = flags[:, (flags != NOT_ANNOTATED).any(axis=0)]  # An untouched column gives no hint.
    is_suspect = (
        _omits_zeros_beside_ones(flags)
        | _omits_zeros_of_a_column(flags)
        | _omits_neutral_rows(flags)
    )
    if is_suspect.any():
        table.fail(
            pl.Series(is_suspect),
            "its blanks may stand for 0s.\n"
            f"Say what a blank means: {option('blanks', 'absent')} if every row was read, "
            f"or {option('blanks', 'unannotated')}.",
        )


def _is_answered(flags: np.ndarray) -> np.ndarray:
    return (flags != NOT_ANNOTATED).any(axis=1)


def _omits_zeros_beside_ones(flags: np.ndarray) -> np.ndarray:
    """Mark the rows of only 1s and blanks, if they outnumber the rows with both 0s and blanks."""
    has_blank = (flags == NOT_ANNOTATED).any(axis=1)
    has_zero = (flags == ABSENT).any(axis=1)
    has_only_ones = _is_answered(flags) & has_blank & ~has_zero
    return has_only_ones & (has_only_ones.sum() > (has_blank & has_zero).sum())


def _omits_zeros_of_a_column(flags: np.ndarray) -> np.ndarray:
    """Mark the rows with a blank in a column that has no 0.

    A wholly blank row is marked only if the sheet has no 0 at all.
    """
    is_zero = flags == ABSENT
    columns_without_zero = flags[:, ~is_zero.any(axis=0)]
    has_blank_there = (columns_without_zero == NOT_ANNOTATED).any(axis=1)
    return has_blank_there & (_is_answered(flags) | ~is_zero.any())


def _omits_neutral_rows(flags: np.ndarray) -> np.ndarray:
    """Mark the blank rows before the last answer, if there are several and each answer has a 1."""
    is_answered = _is_answered(flags)
    has_answer_below = np.cumsum(is_answered[::-1])[::-1] > 0
    is_skipped = ~is_answered & has_answer_below
    has_no_neutral_row = (flags == PRESENT).any(axis=1)[is_answered].all()
    return is_skipped & has_no_neutral_row & (is_skipped.sum() >= _MIN_SKIPPED_ROWS)


def check_all_rows_were_read(table: Table, columns: Sequence[str]) -> None:
    """Refuse a sheet whose longest run of empty rows is too long to be texts without an emotion.

    The rate of empty rows is estimated from the rest of the sheet, with add-one smoothing. The run
    is too long if, at that rate, hardly any run of its length would be expected.
    """
    is_empty = np.all([is_blank(table.frame[column]) for column in columns], axis=0)
    run_numbers = np.cumsum(~is_empty)  # Consecutive empty rows share a number.
    longest_run = np.bincount(run_numbers, is_empty).argmax()
    is_in_run = is_empty & (run_numbers == longest_run)

    empty_rate = (is_empty[~is_in_run].sum() + 1) / ((~is_in_run).sum() + 2)
    possible_starts = run_numbers[-1] + 1
    expected_runs = empty_rate ** is_in_run.sum() * possible_starts
    if expected_runs < _SIGNIFICANCE_LEVEL or is_empty.all():
        table.fail(
            pl.Series(is_in_run),
            "so many empty rows in a row look as if nobody got to them.\n"
            "Remove the rows that were not read, and write 0s in those that were.",
        )
