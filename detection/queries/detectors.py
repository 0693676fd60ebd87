"""Detector identities and their trainings."""

from typing import Any
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.dialects.postgresql import insert

from ...core.hashing import digest
from ...db import tables
from ...db.connection import query, transaction


def register_detector(
    resolved: dict[str, Any], *, guesses: bool = False, per_item: bool = False
) -> tuple[int, str]:
    """Store a detector with exactly these fields if it is new, and return its id and identity.

    Args:
        resolved: All that decides its predictions. The identity is the hash of this.
        guesses: Whether its scores are the probabilities of a random guess.
        per_item: Whether it predicts for items and not for texts, as imported predictions do.
    """
    detectors = tables.detectors
    identity = digest(resolved)
    row = insert(detectors).values(
        identity=identity,
        spec=resolved,
        emotions=resolved["emotions"],
        guesses=guesses,
        per_item=per_item,
    )
    with transaction() as connection:
        connection.execute(row.on_conflict_do_nothing())
        id_query = select(detectors.c.id).where(detectors.c.identity == identity)
        return connection.execute(id_query).scalar_one(), identity


def of_kind(kind: str) -> list[tuple[int, str, dict[str, Any]]]:
    """Return the id, the identity and the fields of each detector of a kind, oldest first."""
    sql = "SELECT id, identity, spec FROM store.detectors WHERE spec ->> 'kind' = :kind ORDER BY id"
    return [(row.id, row.identity, row.spec) for row in query(sql, kind=kind)]


def identity_and_spec(detector_id: int) -> tuple[str, dict[str, Any]]:
    """Return a stored detector's identity, and the fields that were hashed into it."""
    (row,) = query("SELECT identity, spec FROM store.detectors WHERE id = :id", id=detector_id)
    return row.identity, row.spec


def model_emotions(detector_id: int) -> list[str]:
    """Return the emotions that a detector's model predicts, before any grouping."""
    sql = """
        SELECT model.emotions FROM store.detectors AS own, store.detectors AS model
        WHERE own.id = :id AND NOT model.spec ? 'grouped'
          AND model.spec - '{emotions,implementation}'::text[]
              = own.spec - '{emotions,implementation,grouped}'::text[]
          AND (model.id = own.id OR own.spec ? 'grouped' AND model.id < own.id)
        ORDER BY model.id DESC LIMIT 1
    """
    return query(sql, id=detector_id)[0].emotions


def set_implementation(detector_id: int, implementation: int) -> None:
    """Record which implementation made a detector's stored predictions. Its identity stays."""
    query(
        """
        UPDATE store.detectors
        SET spec = spec || jsonb_build_object('implementation', CAST(:number AS int)) WHERE id = :id
        """,
        id=detector_id,
        number=implementation,
    )


def is_trained(detector_id: int, part: str) -> bool:
    """Return whether the training of one of a detector's models is recorded."""
    sql = "SELECT 1 FROM store.trainings WHERE detector_id = :id AND part = :part"
    return bool(query(sql, id=detector_id, part=part))


def store_training(
    detector_id: int, part: str, version_id: int, run_id: UUID | None, **facts: Any
) -> None:
    """Record a model's training with its texts, seconds and details, unless it is recorded."""
    row = insert(tables.trainings).values(
        detector_id=detector_id, part=part, version_id=version_id, run_id=run_id, **facts
    )
    with transaction() as connection:
        connection.execute(row.on_conflict_do_nothing())
