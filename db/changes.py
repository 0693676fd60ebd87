"""Each new result against the one before it under the same name."""

from dataclasses import asdict
from typing import Any

from sqlalchemy.dialects.postgresql import insert

from ..core.bootstrap import Resamples
from ..core.statistics import paired_differences
from . import tables
from .connection import query, transaction
from .scores import stored_resamples


def record_change(evaluation_id: int) -> dict[str, Any] | None:
    """Stores and returns the evaluation's row of `run_changes`. Samples have none."""
    pairs = query(
        """
        SELECT before.evaluation_id AS id, before.version = now.version AS paired
        FROM leaderboard_history AS now JOIN leaderboard_history AS before USING (corpus, detector)
        WHERE now.evaluation_id = :id AND before.published_at < now.published_at
          AND NOT now.sampled AND NOT before.sampled
        ORDER BY before.published_at DESC LIMIT 1
        """,
        id=evaluation_id,
    )
    if not pairs:
        return None
    previous_id, paired = pairs[0]
    with transaction() as connection:
        found = stored_resamples(connection, [evaluation_id, previous_id])
        before = found[previous_id]
        if not paired:  # Other texts: the two sets of resamples must not move together.
            before = Resamples(
                before.emotions, before.counts[[0, *range(len(before.counts) - 1, 0, -1)]]
            )
        if not (
            differences := paired_differences(found[evaluation_id], before, single_label=False)
        ):
            return None
        keys = {"evaluation_id": evaluation_id, "previous_id": previous_id, "paired": paired}
        connection.execute(
            insert(tables.changes).values(keys | asdict(differences[0])).on_conflict_do_nothing()
        )
    return dict(
        query("SELECT * FROM run_changes WHERE evaluation_id = :id", id=evaluation_id)[0]._mapping
    )
