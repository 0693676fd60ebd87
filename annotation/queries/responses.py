"""Reading and storing what an annotator does on the annotation page.

A *response* is an answer or a skip. An answer is stored as a sheet of one text, so its labels are
the same rows as those from a file, and have the same rules. The functions that change anything need
a transaction in which `lock_for_changes` was called.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, Row, text

from ...core.codebook import Codebook
from ...corpora.queries.added_labels import lock_sheets
from ...runs.queries.runs import TIDYING_LOCK
from ...workspace.files import PAGE_SCHEME
from ..codebooks import guidelines
from .links import token_digest

_BATCH = """
    SELECT draws.id, draws.corpus, annotator, purpose, draws.emotions, content, language, single_label,
           times_issued, is_revoked, expires_at <= now() AS is_expired
    FROM store.links JOIN store.draws ON draws.id = draw_id
    JOIN store.corpora ON name = draws.corpus
    JOIN store.corpus_versions AS versions ON versions.id = version_id
    LEFT JOIN store.codebooks ON codebooks.id = codebook_id
"""
_BATCH_BY_TOKEN = text(f"{_BATCH} WHERE token_digest = :digest")
_BATCH_BY_ID = text(f"{_BATCH} WHERE draws.id = :id")
_KEEP_DELETIONS_OUT = text(
    f"SELECT pg_try_advisory_xact_lock_shared(hashtextextended('{TIDYING_LOCK}', 0))"
)
# NOT IN becomes one hash table, whatever the statistics of these fast-growing tables say.
_POSITION = text("""
    WITH done AS (
        SELECT count(sheet_id) AS labelled, count(skip_reason) AS skipped, max(id) AS last_response_id
        FROM store.responses WHERE draw_id = :draw AND NOT is_undone
    ), pending AS (
        SELECT text_id, place FROM store.drawn_texts WHERE draw_id = :draw AND text_id NOT IN (
            SELECT text_id FROM store.responses WHERE draw_id = :draw AND NOT is_undone
        )
    ), next AS (SELECT * FROM pending ORDER BY place LIMIT 1)
    SELECT labelled, skipped, (SELECT count(*) FROM pending) AS remaining, last_response_id,
           place, next.text_id, text, undone.note, undone.chosen, undone.still_counts IS TRUE
    FROM done LEFT JOIN next ON true LEFT JOIN store.texts ON texts.id = next.text_id
    LEFT JOIN LATERAL (
        SELECT note, bool_or(is_in_a_version) OVER () AS still_counts,
               (SELECT array_remove(array_agg(CASE WHEN present THEN emotion END), NULL)
                FROM store.labels WHERE sheet_id = responses.sheet_id) AS chosen
        FROM store.responses WHERE draw_id = :draw AND text_id = next.text_id ORDER BY id DESC LIMIT 1
    ) AS undone ON true
""")
_TEXT_STATE = text("""
    SELECT drawn.text_id, responses.id AS response_id, sheet_id IS NOT NULL AS is_answered, note,
           ARRAY(SELECT emotion FROM store.labels WHERE sheet_id = responses.sheet_id AND present) AS chosen,
           EXISTS (SELECT FROM store.responses WHERE form_key = :key) AS is_resent
    FROM store.drawn_texts AS drawn
    LEFT JOIN store.responses
        ON (responses.draw_id, responses.text_id) = (drawn.draw_id, drawn.text_id) AND NOT is_undone
    WHERE drawn.draw_id = :draw AND place = :place
""")
_STORE_ANSWER = text("""
    WITH draw AS (
        SELECT * FROM store.draws WHERE id = :draw
    ), sheet AS (
        INSERT INTO store.sheets (corpus, path, digest, label_origin, is_review)
        SELECT corpus, sheet, '', 'human', purpose = 'review' FROM draw RETURNING id
    ), labels AS (
        INSERT INTO store.labels (corpus, sheet_id, text_id, annotator, emotion, present, codebook_id)
        SELECT corpus, sheet.id, :text, annotator, emotion,
               emotion = ANY (CAST(:chosen AS text[])), codebook_id
        FROM draw, sheet, unnest(emotions) AS emotion
    ), marked AS (
        UPDATE store.drawn_texts SET answered = emotions FROM draw WHERE draw_id = :draw AND text_id = :text
    ), first_answer AS (
        UPDATE store.draws SET answered_at = clock_timestamp() WHERE id = :draw AND answered_at IS NULL
    )
    INSERT INTO store.responses (form_key, draw_id, text_id, sheet_id, note)
    SELECT :key, :draw, :text, id, :note FROM sheet
""")
_STORE_SKIP = text("""
    INSERT INTO store.responses (form_key, draw_id, text_id, skip_reason, note)
    VALUES (:key, :draw, :text, :reason, :note)
""")
_UNDO = text("""
    WITH undone AS (
        UPDATE store.responses SET is_undone = true
        WHERE id = :response AND draw_id = :draw AND NOT is_undone RETURNING *
    ), withdrawn AS (
        UPDATE store.sheets SET is_withdrawn = true FROM undone
        WHERE sheets.id = sheet_id AND NOT is_in_a_version
    )
    SELECT text_id FROM undone
""")
# A text still counts as back if an earlier answer on the page does, or a file has labelled it.
_UNMARK_ANSWERED = text(f"""
    UPDATE store.drawn_texts SET answered = ARRAY(
        SELECT DISTINCT emotion FROM store.labels JOIN store.sheets ON sheets.id = sheet_id
        WHERE (labels.corpus, labels.text_id) = (:corpus, :text) AND emotion = ANY (answered)
          AND NOT is_withdrawn AND (
            NOT starts_with(path, '{PAGE_SCHEME}')
            OR sheet_id IN (SELECT sheet_id FROM store.responses WHERE draw_id = :draw AND text_id = :text)
          )
    ) WHERE draw_id = :draw AND text_id = :text
""")


@dataclass(frozen=True)
class Batch:
    """One annotator's part of a draw, as the page needs it."""

    draw_id: int
    corpus: str
    annotator: str
    is_review: bool
    codebook: Codebook
    """The guidelines, with exactly the draw's categories."""
    text_language: str
    single_label: bool
    has_had_link: bool
    is_revoked: bool
    is_expired: bool


@dataclass(frozen=True)
class Position:
    """How far an annotator is, and the next text. From `place` on, all are empty if none is left."""

    labelled: int
    skipped: int
    remaining: int
    last_response_id: int | None
    """What "undo" takes back."""
    place: int | None
    text_id: int | None
    text: str | None
    note: str | None
    """The note of the text's last response, if one was undone."""
    chosen: list[str] | None
    """The emotions that it found, if it was an answer."""
    still_counts: bool
    """Whether an undone answer on it is in a corpus version, and so counts until it is replaced."""


def batch_of_token(connection: Connection, token: str) -> Batch | None:
    """Return the batch that a token was last issued for, or None."""
    return _as_batch(connection.execute(_BATCH_BY_TOKEN, {"digest": token_digest(token)}).first())


def batch_of_draw(connection: Connection, draw_id: int) -> Batch | None:
    """Return the batch of a draw that is labelled on the page, or None."""
    return _as_batch(connection.execute(_BATCH_BY_ID, {"id": draw_id}).first())


def _as_batch(row: Row[Any] | None) -> Batch | None:
    if not row:
        return None
    stored = Codebook.model_validate(row.content) if row.content else None
    return Batch(
        draw_id=row.id,
        corpus=row.corpus,
        annotator=row.annotator,
        is_review=row.purpose == "review",
        codebook=guidelines(stored, row.emotions, row.language),
        text_language=row.language,
        single_label=row.single_label,
        has_had_link=row.times_issued > 0,
        is_revoked=row.is_revoked,
        is_expired=bool(row.is_expired),
    )


def keep_deletions_out(connection: Connection) -> bool:
    """Make deletions and renamings wait for this transaction. Return False if one is going on."""
    return connection.scalar(_KEEP_DELETIONS_OUT)


def lock_for_changes(connection: Connection, batch: Batch) -> None:
    """Wait until no other response or sheet of the batch's corpus is being stored."""
    lock_sheets(connection, batch.corpus)


def position_in(connection: Connection, batch: Batch) -> Position:
    """Return a batch's progress, and its first text without a response."""
    return Position(*connection.execute(_POSITION, {"draw": batch.draw_id}).one())


def text_state(connection: Connection, batch: Batch, place: int, key: UUID) -> Row[Any] | None:
    """Return the text at a place with any response to it, and whether this form is stored already."""
    parameters = {"draw": batch.draw_id, "place": place, "key": key}
    return connection.execute(_TEXT_STATE, parameters).first()


def store_response(
    connection: Connection,
    batch: Batch,
    text_id: int,
    key: UUID,
    chosen: Collection[str],
    skip_reason: str | None,
    note: str | None,
) -> None:
    """Store a skip, or else an answer in which the emotions that are not chosen are absent."""
    parameters = {"draw": batch.draw_id, "text": text_id, "key": key, "note": note}
    if skip_reason:
        connection.execute(_STORE_SKIP, parameters | {"reason": skip_reason})
    else:
        connection.execute(_STORE_ANSWER, parameters | {"chosen": list(chosen)})


def undo_response(connection: Connection, batch: Batch, response_id: int) -> bool:
    """Open a response's text again, and withdraw its labels unless a corpus version has them.

    Returns:
        Whether the batch had this response, and it was not undone already.
    """
    parameters = {"draw": batch.draw_id, "corpus": batch.corpus, "response": response_id}
    text_id = connection.scalar(_UNDO, parameters)
    if text_id:
        connection.execute(_UNMARK_ANSWERED, parameters | {"text": text_id})
    return bool(text_id)


def reopen_skipped(connection: Connection, batch: Batch) -> None:
    """Open the skipped texts of a batch again."""
    sql = "UPDATE store.responses SET is_undone = true WHERE draw_id = :draw AND sheet_id IS NULL"
    connection.execute(text(sql), {"draw": batch.draw_id})


def votes_and_notes(
    connection: Connection, corpus: str, text_id: int
) -> tuple[Sequence[Row[Any]], Sequence[Row[Any]]]:
    """Return the added votes on a text (emotion, annotator, present, review), and the notes on it."""
    votes = """
    SELECT emotion, annotator, present, review FROM store.live_votes
    WHERE corpus = :corpus AND text_id = :text ORDER BY annotator
    """
    notes = """
    SELECT annotator, note FROM store.responses JOIN store.draws ON draws.id = draw_id
    WHERE corpus = :corpus AND text_id = :text AND note IS NOT NULL AND NOT is_undone ORDER BY annotator
    """
    parameters = {"corpus": corpus, "text": text_id}
    return (
        connection.execute(text(votes), parameters).all(),
        connection.execute(text(notes), parameters).all(),
    )
