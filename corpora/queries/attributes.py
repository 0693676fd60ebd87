"""Reading the attributes of a corpus version's items."""

from collections.abc import Iterator

import polars as pl

from ...db.bulk import read_chunks
from ...db.connection import query
from .versions import CorpusVersion


def attribute_names(version: CorpusVersion) -> list[str]:
    """Return the sorted names of a version's attributes, with `split` if it has splits."""
    sql = "SELECT attributes, split FROM store.items WHERE version_id = :id AND position = 1"
    ((attributes, split),) = query(sql, id=version.id)
    names = set(attributes)
    if split:
        names.add("split")
    return sorted(names)


def attribute_values(version: CorpusVersion, name: str) -> Iterator[pl.Series]:
    """Yield an attribute's value for every item, in order and a chunk at a time."""
    sql = f"""
    SELECT position, coalesce(attributes ->> %(name)s::text, CASE WHEN %(name)s = 'split' THEN split END)
    FROM store.items WHERE {items_clause(only_labelled=False)}
    """
    schema = {"position": pl.Int64, "value": pl.String}
    return (chunk["value"] for chunk in read_chunks(sql, schema, id=version.id, name=name))


def items_clause(only_labelled: bool) -> str:
    """Return the SQL after WHERE that selects the items of the version `%(id)s` in order.

    With `only_labelled`, it selects the scored items that have labels.
    """
    labelled = "AND sample_place > 0" if only_labelled else ""
    return f"version_id = %(id)s {labelled} ORDER BY position"
