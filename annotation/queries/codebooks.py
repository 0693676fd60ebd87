"""Reading and storing a corpus's codebooks. Each distinct content is a version."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from ...core.codebook import Codebook
from ...db import tables
from ...db.connection import query


@dataclass(frozen=True)
class DrawCodebook:
    """The codebook that a draw's annotators follow."""

    content: Codebook
    is_built_in: bool
    """Whether the user gave none. The sheets' headers are then the names in the warehouse."""


def latest_codebook(corpus: str) -> DrawCodebook | None:
    """Return the codebook of the corpus's latest draw that has one, or None."""
    sql = "SELECT content, is_built_in FROM store.current_codebooks WHERE corpus = :corpus"
    for content, is_built_in in query(sql, corpus=corpus):
        return DrawCodebook(Codebook.model_validate(content), is_built_in)
    return None


def store_codebook(connection: Connection, corpus: str, codebook: DrawCodebook) -> tuple[int, int]:
    """Return the id and the version of a codebook, after storing it if it is new.

    The caller holds the lock on draws.
    """
    table = tables.codebooks
    content: dict[str, Any] = codebook.content.model_dump(mode="json")
    stored = connection.execute(select(table).filter_by(corpus=corpus).order_by("version")).all()
    for row in stored:
        if row.content == content:
            is_built_in = row.is_built_in and codebook.is_built_in
            connection.execute(table.update().filter_by(id=row.id).values(is_built_in=is_built_in))
            return row.id, row.version
    version = len(stored) + 1
    insert = table.insert().values(
        corpus=corpus,
        version=version,
        content=content,
        emotions=list(codebook.content.emotions),
        is_built_in=codebook.is_built_in,
    )
    return connection.execute(insert.returning(table.c.id)).scalar_one(), version


def mixed_definitions(corpus: str) -> dict[str, list[tuple[list[int], int]]]:
    """Find the emotions whose labels in force were given under different guidelines.

    Returns:
        For each such emotion, each of its wordings: the codebook's versions that have it, and the
        number of texts. No version stands for added labels whose codebook is unknown.
    """
    sql = """
    SELECT emotion, versions, texts FROM store.definitions_in_use
    WHERE corpus = :corpus AND definitions > 1 ORDER BY emotion, versions
    """
    mixed: dict[str, list[tuple[list[int], int]]] = {}
    for emotion, versions, texts in query(sql, corpus=corpus):
        mixed.setdefault(emotion, []).append((versions, texts))
    return mixed
