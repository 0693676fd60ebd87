"""Reading the attributes of a corpus version's items."""

from collections.abc import Iterator

import polars as pl

from ...db.bulk import read_chunks
from ...db.connection import query
from .versions import CorpusVersion


def attribute_names(version: CorpusVersion) -> list[str]:
    sql = "SELECT attributes, split FROM store.items WHERE version_id = :id AND position = 1"
    ((attributes, split),) = query(sql, id=version.id)
    return sorted({*attributes, *["split"] * bool(split)})


def attribute_values(version: CorpusVersion, name: str) -> Iterator[pl.Series]:
    """Of all items in order, a chunk at a time."""
    sql = f"""
    SELECT position, coalesce(attributes ->> %(name)s::text, CASE WHEN %(name)s = 'split' THEN split END)
    FROM store.items WHERE {items_clause(only_labelled=False)}
    """
    schema = {"position": pl.Int64, "value": pl.String}
    return (chunk["value"] for chunk in read_chunks(sql, schema, id=version.id, name=name))


def items_clause(only_labelled: bool) -> str:
    return f"version_id = %(id)s {'AND sample_place > 0' * only_labelled} ORDER BY position"
