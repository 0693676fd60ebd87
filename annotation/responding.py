"""The rules for what an annotator sends from the annotation page.

A form may arrive twice, late, or from a second tab. None of that may double or lose an answer.
"""

from typing import Annotated, Literal, get_args
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from .queries import responses
from .queries.responses import Batch

SkipReason = Literal["unclear", "language", "distressing", "other"]
SKIP_REASONS = get_args(SkipReason)
MAX_NOTE_CHARACTERS = 2000
Notice = Literal["replaced", "kept", "deleted", "undone"]
"""Why a form was not simply stored: another tab went first, or its text no longer exists."""


class InvalidChoice(ValueError):
    """An answer names a category that is not on offer, or not exactly one where one is needed."""


class Response(BaseModel):
    """An answer or a skip, as the page sends it."""

    key: UUID
    """Identifies the form, however often it is sent."""
    place: Annotated[int, Field(ge=1, lt=2**31)]
    """The text's place in the batch."""
    chosen: frozenset[str] = frozenset()
    """The emotions that are present."""
    skip_reason: SkipReason | None = None
    note: Annotated[str, Field(max_length=2 * MAX_NOTE_CHARACTERS)] = ""
    """A browser counts a line break once, and sends it as two characters."""


class Undo(BaseModel):
    """A request to take a response back, as the page sends it."""

    response: Annotated[int, Field(ge=1, lt=2**63)]


def respond(connection: Connection, batch: Batch, response: Response) -> Notice | None:
    """Store a response, unless it is stored already. A later answer replaces an earlier one."""
    is_skip = response.skip_reason is not None
    is_offered = response.chosen <= set(batch.codebook.emotions)
    if not is_skip and (not is_offered or (batch.single_label and len(response.chosen) != 1)):
        raise InvalidChoice
    note = response.note.replace("\0", "").replace("\r\n", "\n").strip() or None

    responses.lock_for_changes(connection, batch)
    earlier = responses.text_state(connection, batch, response.place, response.key)
    if not earlier:
        return "deleted"
    if earlier.is_resent:
        return None
    notice = None
    if earlier.is_answered:
        if is_skip:
            return "kept"
        if set(earlier.chosen) == response.chosen and note in (None, earlier.note):
            return None
        notice = "replaced"
    if earlier.response_id:
        responses.undo_response(connection, batch, earlier.response_id)
    responses.store_response(
        connection,
        batch,
        earlier.text_id,
        response.key,
        response.chosen,
        response.skip_reason,
        note or earlier.note,
    )
    return notice


def undo(connection: Connection, batch: Batch, response_id: int) -> Notice | None:
    """Take back one response of a batch. Doing so again changes nothing."""
    responses.lock_for_changes(connection, batch)
    return None if responses.undo_response(connection, batch, response_id) else "undone"


def revisit_skipped(connection: Connection, batch: Batch) -> None:
    """Show a batch's skipped texts again."""
    responses.lock_for_changes(connection, batch)
    responses.reopen_skipped(connection, batch)
