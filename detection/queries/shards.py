"""Shards of a detection job. A lock in Postgres is the claim, so it ends with its holder."""

from collections.abc import Iterator
from typing import Literal

import polars as pl

from ...db.bulk import read_chunks

Order = Literal["sample_place", "position"]
"""What places count: the scored items, or all of them."""

# OFFSET 0 forces one index probe for each item, whatever the statistics say of a new detector.
_PENDING = """
FROM store.items AS i
WHERE i.version_id = %(version)s AND i.{0} >= %(start)s AND i.{0} < %(stop)s AND NOT EXISTS (
    SELECT FROM store.predictions AS p
    WHERE p.detector_id = %(detector)s AND p.text_id = i.text_id OFFSET 0
)
"""


def pending_by_shard(
    detector_id: int, version_id: int, places: range, order: Order, size: int
) -> dict[int, int]:
    """How many texts are still to do in each shard, which is a run of `size` of these places."""
    shard = f"(i.{order} - %(start)s) / %(size)s"
    sql = (
        f"SELECT {shard}, count(DISTINCT i.text_id) {_PENDING.format(order)} GROUP BY 1 ORDER BY 1"
    )
    ends = {"start": places.start, "stop": places.stop}
    schema = {"shard": pl.Int64, "texts": pl.Int64}
    chunks = read_chunks(sql, schema, detector=detector_id, version=version_id, size=size, **ends)
    return dict(pl.concat(chunks).rows())


def pending_texts(
    detector_id: int, version_id: int, places: range, order: Order
) -> Iterator[tuple[int, int]]:
    """The fold and the id of each text in a run of places that the detector has not seen."""
    sql = f"SELECT DISTINCT i.fold, i.text_id {_PENDING.format(order)} ORDER BY i.text_id"
    ends = {"start": places.start, "stop": places.stop}
    schema = {"fold": pl.Int16, "text_id": pl.Int64}
    for chunk in read_chunks(sql, schema, detector=detector_id, version=version_id, **ends):
        yield from chunk.iter_rows()
