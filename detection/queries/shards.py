"""The texts of a corpus that a detector has not seen. A shard is a range of a corpus's items."""

from collections.abc import Iterator
from typing import Literal

import polars as pl

from ...db.bulk import read_chunks

PlaceColumn = Literal["sample_place", "position"]
"""The column that numbers the items: `sample_place` the scored ones, `position` all of them."""

# OFFSET 0 forces one index probe for each item, whatever the statistics say of a new detector.
_PENDING = """
FROM store.items AS i
WHERE i.version_id = %(version)s AND i.{0} >= %(start)s AND i.{0} < %(stop)s AND NOT EXISTS (
    SELECT FROM store.predictions AS p
    WHERE p.detector_id = %(detector)s AND p.text_id = i.text_id OFFSET 0
)
"""


def pending_by_shard(
    detector_id: int, version_id: int, places: range, column: PlaceColumn, size: int
) -> dict[int, int]:
    """Count the texts without a prediction in each shard, which is `size` consecutive places."""
    shard = f"(i.{column} - %(start)s) / %(size)s"
    sql = (
        f"SELECT {shard}, count(DISTINCT i.text_id) {_PENDING.format(column)} GROUP BY 1 ORDER BY 1"
    )
    bounds = {"start": places.start, "stop": places.stop}
    schema = {"shard": pl.Int64, "texts": pl.Int64}
    chunks = read_chunks(sql, schema, detector=detector_id, version=version_id, size=size, **bounds)
    return dict(pl.concat(chunks).rows())


def pending_texts(
    detector_id: int, version_id: int, places: range, column: PlaceColumn
) -> Iterator[tuple[int, int]]:
    """Yield the fold and the id of each text in a range of places that has no prediction."""
    sql = f"SELECT DISTINCT i.fold, i.text_id {_PENDING.format(column)} ORDER BY i.text_id"
    bounds = {"start": places.start, "stop": places.stop}
    schema = {"fold": pl.Int16, "text_id": pl.Int64}
    for chunk in read_chunks(sql, schema, detector=detector_id, version=version_id, **bounds):
        yield from chunk.iter_rows()
