"""The warehouse queries of semantic frames: the texts that they need, and the stored frames."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from ..corpora.queries.contents import open_version
from ..corpora.queries.versions import CorpusVersion
from ..db import tables
from ..db.bulk import copy_frame
from ..db.connection import lock_until_commit, query, transaction
from .frame import Frame
from .request import FrameSpec


def texts_with_attributes(version: CorpusVersion) -> Iterator[Any]:
    """Yield the text, split and attributes (as JSON text) of each item in order, without labels."""
    with open_version(version) as contents:
        for chunk in contents.items("text", "split", "attributes"):
            yield from chunk.iter_rows()


def reuse_frames(identity: str) -> bool:
    """Make the frames with this identity the current ones again. Return whether any are stored."""
    sql = "UPDATE store.frames SET requested_at = now() WHERE identity = :identity RETURNING id"
    return bool(query(sql, identity=identity))


def store_frames(
    identity: str,
    version_id: int,
    request: FrameSpec,
    frames: Sequence[Frame],
    used_wordnet: bool,
    run_id: UUID | None,
) -> None:
    """Store the frames of one request, unless a concurrent run has stored them first."""
    with transaction() as connection:
        lock_until_commit(connection, f"frames {identity}")
        if connection.scalar(tables.frames.select().where(tables.frames.c.identity == identity)):
            return
        for frame in frames:
            insert = tables.frames.insert().values(
                identity=identity,
                version_id=version_id,
                word=frame.lemma,
                attribute=request.by or "",
                value=frame.group,
                used_wordnet=used_wordnet,
                request=request.model_dump(),
                run_id=run_id,
                texts=frame.texts,
                texts_with_word=frame.texts_with_word,
                unfiltered_links=frame.unfiltered_links,
            )
            frame_id = connection.execute(insert.returning(tables.frames.c.id)).scalar_one()
            parts = {"nodes": frame.nodes, "edges": frame.edges, "emotions": frame.emotions}
            for part, rows in parts.items():
                if len(rows):
                    copy_frame(
                        connection, f"store.frame_{part}", rows.with_columns(frame_id=frame_id)
                    )


def frames_with_identity(identity: str) -> Sequence[Any]:
    """Return the rows of the view `frames` for one request, in the order of their groups."""
    sql = """
    SELECT v.* FROM frames AS v JOIN store.frames AS f ON f.id = v.frame_id
    WHERE f.identity = :identity ORDER BY v.value
    """
    return query(sql, identity=identity)


def frame_part(frame_id: int, part: str) -> list[dict[str, Any]]:
    """Return the rows of a frame's "nodes", "edges" or "emotions"."""
    table = tables.metadata.tables[f"store.frame_{part}"]
    with transaction() as connection:
        rows = connection.execute(table.select().where(table.c.frame_id == frame_id)).mappings()
        return [{name: value for name, value in row.items() if name != "frame_id"} for row in rows]
