"""Queries from Python."""

import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any
from uuid import UUID

import polars as pl

from ..db.reader import check_distinct, read_only


def sql(query: str, parameters: Sequence[Any] | None = None) -> pl.DataFrame:
    """Run one query, read-only, and return its rows. Each `%s` in it stands for a parameter."""
    if isinstance(parameters, str):
        parameters = [parameters]
    with read_only(query, parameters) as (columns, rows):
        check_distinct(columns)
        cells = list(zip(*rows, strict=True)) or [()] * len(columns)
    return pl.DataFrame([_series(*each) for each in zip(columns, cells, strict=True)])


def _series(name: str, values: Iterable[Any]) -> pl.Series:
    return pl.Series(name, list(map(_plain, values)), strict=False)


def _plain(value: Any) -> Any:
    """Convert a value for polars. A JSON object stays JSON, as its keys may differ by row."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, Decimal):  # Such as the sum of whole numbers.
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    return str(value) if isinstance(value, UUID) else value
