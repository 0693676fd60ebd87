"""The option `control`: an attribute that differences, trends and changes are adjusted for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.errors import UserError
from ..core.requests import DateOrder
from ..corpora.attribute_cells import distinct_cells
from ..corpora.attributes import AS_CATEGORIES, AS_LOGARITHM, NO_VALUE, BreakdownAttribute
from ..corpora.breakdowns import Breakdown, build_breakdown
from ..corpora.numbers import check_no_stray_values, parse_numbers, why_not_numbers
from ..corpora.queries.attributes import attribute_names
from ..corpora.queries.versions import CorpusVersion
from .statistics.least_squares import Covariate, number_cells

MAX_TERMS = 200
MAX_DESIGN_SIZE = 50_000_000
"""The most numbers in the dense design matrix, which has a row for each cell."""


class Term(NamedTuple):
    """What a coefficient compares. Both fields are None for the slope of a number."""

    value: str | None
    reference: str | None


@dataclass(frozen=True)
class Control:
    """An attribute, coded for a regression."""

    name: str
    """As the option is written, such as `source`, `date:month` or `likes:log`."""
    columns: tuple[str, ...]
    """The attributes that were read."""
    covariate: Covariate
    terms: list[Term]


def load_control(version: CorpusVersion, given: str, order: DateOrder | None) -> Control:
    """Code an attribute as a number if all its values are numbers, and else as categories."""
    attributes = attribute_names(version)
    given = given.strip()
    is_logarithm = given.lower().endswith(AS_LOGARITHM) and given not in attributes
    given = given[: -len(AS_LOGARITHM)] if is_logarithm else given
    by = BreakdownAttribute.parse(given, attributes, version.corpus)
    is_categorical = (
        by.period
        or by.crossed_parts(attributes)
        or by.attribute.endswith(AS_CATEGORIES)
        or by.attribute == version.group_column
    )
    if is_categorical and is_logarithm:
        raise UserError(f"{by} is read as categories, so it has no logarithm.")
    if is_categorical:
        return _as_categories(build_breakdown(version, by, order))

    cells, codes = distinct_cells(version, by.attribute)
    numbers = parse_numbers(cells, by.attribute)
    if numbers is not None:
        return _as_number(by.attribute, numbers.to_numpy(), codes, is_logarithm)
    if is_logarithm:
        raise UserError(f"{by} has no logarithm. {why_not_numbers(cells)}")
    check_no_stray_values(cells, by.attribute)
    if len(cells) > MAX_TERMS:
        raise UserError(
            f"The control {by} has {len(cells):,} categories, over the limit of {MAX_TERMS}. "
            f"If it holds dates, write {by}:month."
        )
    return _as_categories(build_breakdown(version, by, order))


def _as_categories(breakdown: Breakdown) -> Control:
    """Give each category but the largest an indicator."""
    names = breakdown.names
    if len(names) < 2:
        raise UserError(f"The control {breakdown.by} is the same for all texts.")
    reference = int(np.bincount(breakdown.groups).argmax())
    indicators = np.delete(np.eye(len(names)), reference, axis=1)
    terms = [Term(name, names[reference]) for code, name in enumerate(names) if code != reference]
    covariate = Covariate(breakdown.groups, indicators, reference)
    return Control(str(breakdown.by), breakdown.columns, covariate, terms)


def _as_number(name: str, numbers: np.ndarray, codes: np.ndarray, is_logarithm: bool) -> Control:
    """Centre the distinct numbers. Texts without one get an indicator, and so stay in the fit."""
    is_missing = np.isnan(numbers)
    if not np.ptp(numbers[~is_missing]):
        raise UserError(f"The control {name} is the same number wherever it has one.")
    if is_logarithm:
        if np.nanmin(numbers) < 0:
            raise UserError(f"{name} has negative values, so it has no logarithm.")
        numbers = np.log2(1 + numbers)
    centred = np.nan_to_num(numbers - np.nanmean(numbers[codes]))
    columns, terms = [centred], [Term(None, None)]
    if is_missing.any():
        columns.append(is_missing)
        terms.append(Term(NO_VALUE, None))
    covariate = Covariate(codes, np.column_stack(columns), reference=None)
    return Control(name + AS_LOGARITHM * is_logarithm, (name,), covariate, terms)


def controls_for(breakdown: Breakdown, controls: Sequence[Control]) -> list[Control]:
    """Return the distinct controls, without those of the breakdown's own attributes.

    Raises:
        UserError: The regression would be too large.
    """
    by_name = {each.name: each for each in controls if set(each.columns) - set(breakdown.columns)}
    kept = list(by_name.values())
    term_count = sum(len(each.terms) for each in kept)
    fix = "Take fewer controls, or a longer period."
    if term_count > MAX_TERMS:
        raise UserError(
            f"The controls have {term_count:,} terms, over the limit of {MAX_TERMS}. {fix}"
        )
    if term_count * len(breakdown.groups) > MAX_DESIGN_SIZE:
        cell_count = number_cells(breakdown.groups, [each.covariate for each in kept]).max() + 1
        if term_count * int(cell_count) > MAX_DESIGN_SIZE:
            raise UserError(
                f"By {breakdown.by}, the controls have {term_count} terms and {cell_count:,} "
                f"combinations of values. Their product is over the limit of {MAX_DESIGN_SIZE:,}. {fix}"
            )
    return kept
