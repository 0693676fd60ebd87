"""Stored semantic frames."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from ..db import tables
from ..db.bulk import copy_frame
from ..db.connection import lock_until_commit, query, transaction
from .request import FrameRequest
from .result import Frame


def reuse_frames(identity: str) -> bool:
    """Makes these frames the current ones again, if they are stored."""
    sql = "UPDATE store.frames SET requested_at = now() WHERE identity = :identity RETURNING id"
    return bool(query(sql, identity=identity))


def store_frames(
    identity: str,
    version_id: int,
    request: FrameRequest,
    frames: Sequence[Frame],
    used_wordnet: bool,
    run_id: UUID | None,
) -> None:
    with transaction() as connection:
        lock_until_commit(connection, f"frames {identity}")
        if connection.scalar(tables.frames.select().where(tables.frames.c.identity == identity)):
            return
        for frame in frames:
            facts: dict[str, Any] = {
                name: value for name, value in vars(frame).items() if isinstance(value, int)
            }
            row = tables.frames.insert().values(
                identity=identity,
                version_id=version_id,
                word=frame.lemma,
                attribute=request.by or "",
                value=frame.group,
                used_wordnet=used_wordnet,
                request=request.model_dump(),
                run_id=run_id,
                **facts,
            )
            frame_id = connection.execute(row.returning(tables.frames.c.id)).scalar_one()
            for part in ("nodes", "edges", "emotions"):
                if len(rows := getattr(frame, part)):
                    copy_frame(
                        connection, f"store.frame_{part}", rows.with_columns(frame_id=frame_id)
                    )


def frames_with(identity: str) -> Sequence[Any]:
    sql = """
    SELECT v.* FROM frames AS v JOIN store.frames AS f ON f.id = v.frame_id
    WHERE f.identity = :identity ORDER BY v.value
    """
    return query(sql, identity=identity)


def frame_part(frame_id: int, part: str) -> list[dict[str, Any]]:
    table = tables.metadata.tables[f"store.frame_{part}"]
    with transaction() as connection:
        rows = connection.execute(table.select().where(table.c.frame_id == frame_id)).mappings()
        return [{name: value for name, value in row.items() if name != "frame_id"} for row in rows]
