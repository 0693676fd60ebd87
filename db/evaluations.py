"""An evaluation is one detector on one corpus version, or on a sample of it."""

from dataclasses import dataclass
from uuid import UUID

from .connection import query


@dataclass(frozen=True)
class Evaluation:
    id: int
    version_id: int
    detector: str
    detector_id: int
    n: int
    status: str
    reason: str | None


_COLUMNS = "id, version_id, detector, detector_id, n, status, reason"


def request_evaluation(
    version_id: int, detector: str, detector_id: int, n: int, run_id: UUID | None
) -> Evaluation:
    """Finds or makes the evaluation. Once published, it is the one that its name stands for."""
    rows = query(
        f"""
        INSERT INTO store.evaluations (version_id, detector, detector_id, n, status, run_id)
        VALUES (:version, :name, :detector, :n, 'pending', :run)
        ON CONFLICT (version_id, detector, detector_id, n)
        DO UPDATE SET requested_at = clock_timestamp()
        RETURNING {_COLUMNS}
        """,
        version=version_id,
        name=detector,
        detector=detector_id,
        n=n,
        run=run_id,
    )
    return Evaluation(*rows[0])


def get_evaluation(evaluation_id: int) -> Evaluation:
    sql = f"SELECT {_COLUMNS} FROM store.evaluations WHERE id = :id"
    return Evaluation(*query(sql, id=evaluation_id)[0])


def hold_back(evaluation_id: int, status: str, reason: str | None) -> None:
    """Says why an evaluation is not on the leaderboard."""
    query(
        """
        UPDATE store.evaluations SET status = :status, reason = :reason
        WHERE id = :id AND status <> 'published'
        """,
        id=evaluation_id,
        status=status,
        reason=reason,
    )
