"""Reading the cells of an attribute, or of a dotted path into one, for every item of a corpus."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from ..core.chunked import factorize
from ..core.errors import UserError, suggest_choices
from .attributes import BreakdownAttribute
from .dates import without_time
from .dotted_paths import check_are_keys, paths_in, split_at_column, text_at
from .numbers import parse_numbers, why_not_numbers
from .queries.attributes import attribute_names, attribute_values
from .queries.versions import CorpusVersion

_SAMPLED_CELLS = 100


def distinct_cells(
    version: CorpusVersion, name: str, by_day: bool = False
) -> tuple[pl.Series, np.ndarray]:
    """Return the first cell with each distinct value, and each item's index into them.

    Args:
        version: The corpus version.
        name: The exact name of an attribute, or a dotted path into one.
        by_day: Whether the cells are dates, of which those of one day count as one value.
    """
    attributes = attribute_names(version)
    if name not in attributes and not split_at_column(name, attributes):
        choices = suggest_choices(name, attributes)
        raise UserError(f"{version.corpus} has no attribute '{name}'. {choices}")
    first_cells: dict[str | None, str | None] = {}

    def key_chunks() -> Iterator[pl.Series]:
        for cells in _read_cells(version, name, attributes):
            keys = without_time(cells) if by_day else cells
            is_first = keys.is_first_distinct()
            for key, cell in zip(keys.filter(is_first), cells.filter(is_first), strict=True):
                first_cells.setdefault(key, cell)
            yield keys

    _, codes = factorize(key_chunks())
    values = pl.Series(list(first_cells.values()), dtype=pl.String)
    check_are_keys(version.corpus, name, values.head(_SAMPLED_CELLS))
    return values, codes


def read_weights(version: CorpusVersion, given: str) -> tuple[str, np.ndarray]:
    """Return the exact name of the attribute that is to weight the items, and each item's weight.

    Raises:
        UserError: An item's weight is missing, negative or no number, or all are 0.
    """
    name = str(BreakdownAttribute.parse(given.strip(), attribute_names(version), version.corpus))
    cells, codes = distinct_cells(version, name)
    numbers = parse_numbers(cells, name)
    if numbers is None:
        raise UserError(f"{name} cannot be a weight. {why_not_numbers(cells)}")
    weights = numbers.to_numpy()[codes]
    missing_count = int(np.isnan(weights).sum())
    if missing_count:
        raise UserError(
            f"{name} is missing for {missing_count:,} of {len(weights):,} texts. Write 0 there if "
            "that is what it means, or leave those texts out of the corpus."
        )
    if weights.min() < 0 or not weights.any():
        cause = f"has the negative value {weights.min():g}" if weights.any() else "is always 0"
        raise UserError(f"{name} cannot be a weight, as it {cause}.")
    return name, weights


def _read_cells(
    version: CorpusVersion, name: str, attributes: Sequence[str]
) -> Iterator[pl.Series]:
    """Yield, in chunks, an attribute's cells or the values at a dotted path into its records."""
    attribute_and_path = None if name in attributes else split_at_column(name, attributes)
    if not attribute_and_path:
        yield from attribute_values(version, name)
        return
    attribute, path = attribute_and_path
    has_values = False
    suggestions = []
    for records in attribute_values(version, attribute):
        cells = pl.Series([text_at(record, path) for record in records], dtype=pl.String)
        has_values |= cells.count() > 0
        if not suggestions:
            suggestions = paths_in(attribute, records.drop_nulls().head(_SAMPLED_CELLS))
        yield cells
    if not has_values:
        choices = suggest_choices(name, suggestions or attributes)
        raise UserError(f"{version.corpus} has no attribute '{name}'. {choices}")
