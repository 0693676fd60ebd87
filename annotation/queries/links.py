"""The annotators' private links. A link opens one draw, and only its token's hash is stored."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Row

from ...core.errors import UserError, suggest_choices
from ...core.labels import normalize_name
from ...db.connection import query

_TOKEN_BYTES = 16


@dataclass(frozen=True)
class IssuedLink:
    """A link that was just made. Its token cannot be found out later."""

    annotator: str
    draw_id: int
    token: str
    expires_at: datetime


def token_digest(token: str) -> bytes:
    """Return what is stored of a token. A token is random, so a plain hash cannot be reversed."""
    return hashlib.sha256(token.encode()).digest()


def issue_link(draw_id: int, days: int, times_issued: int | None = None) -> IssuedLink:
    """Make a new link for a draw. Its earlier link stops working.

    Args:
        draw_id: A draw that is labelled on the page.
        days: For how long the link works.
        times_issued: How many links the caller believes that it has had. An outdated page must not
            replace a link that was sent since.
    """
    token = secrets.token_hex(_TOKEN_BYTES)
    sql = """
    UPDATE store.links SET token_digest = :digest, times_issued = times_issued + 1, is_revoked = false,
                           expires_at = now() + make_interval(days => :days)
    FROM store.draws
    WHERE id = draw_id AND id = :id AND times_issued = coalesce(:times_issued, times_issued)
    RETURNING annotator, expires_at
    """
    rows = query(sql, id=draw_id, digest=token_digest(token), days=days, times_issued=times_issued)
    if not rows:
        raise UserError("That link has changed meanwhile, and was left as it is. Reload the page.")
    return IssuedLink(rows[0].annotator, draw_id, token, rows[0].expires_at)


def revoke_links(draw_ids: Sequence[int]) -> None:
    """Make these draws' links stop working. Their answers stay."""
    query("UPDATE store.links SET is_revoked = true WHERE draw_id = ANY (:ids)", ids=list(draw_ids))


def batches_of(corpus: str) -> Sequence[Row[Any]]:
    """Return a corpus's rows of the view `annotation_progress`, oldest first, with `times_issued`."""
    sql = """
    SELECT progress.*, times_issued FROM annotation_progress AS progress
    LEFT JOIN store.links ON draw_id = batch WHERE corpus = :corpus ORDER BY batch
    """
    return query(sql, corpus=corpus)


def batches_with_links(corpus: str, annotator: str) -> list[Row[Any]]:
    """Return an annotator's batches on the page, and refuse a name that has none."""
    on_page = [batch for batch in batches_of(corpus) if batch.link]
    own = [each for each in on_page if normalize_name(each.annotator) == normalize_name(annotator)]
    if not own:
        choices = suggest_choices(annotator, sorted({batch.annotator for batch in on_page}))
        raise UserError(f"'{annotator}' has no link to {corpus}. {choices}".strip())
    return own
