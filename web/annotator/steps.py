"""One step on the annotation page: store what was sent, and render the next text."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import yaml
from pydantic import ValidationError
from sqlalchemy import Connection, Row
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from ...annotation import responding
from ...annotation.queries import responses
from ...annotation.queries.responses import Batch
from ...core.codebook import annotator_language, question_in
from ...core.errors import UserError
from ...db.connection import OUTAGES, transaction
from ..rendering import render

_CATEGORY_KEYS = "123456789abcdefghijklmopqrtvwxyz"  # 0, n, s and u have other uses.


@cache
def _words() -> dict[str, list[str]]:
    return yaml.safe_load(Path(__file__).with_name("words.yaml").read_bytes())


def _say(language: str, key: str, /, **values: Any) -> str:
    english, portuguese = _words()[key]
    return (portuguese if language == "pt" else english).format(**values)


def _in_language(language: str) -> dict[str, Any]:
    return {"language": language, "say": partial(_say, language)}


def browser_language(request: Request) -> str:
    """Return the language to use while the batch, and so its codebook, is unknown."""
    return annotator_language(request.headers.get("accept-language", "")[:2].lower())


def empty_page(request: Request, static: str) -> Response:
    """Return the page without a text, which its script then asks for. `static` is its files' path."""
    return render("annotator", static=static, **_in_language(browser_language(request)))


def take_step(
    find_batch: Callable[[Connection], Batch | None],
    form: QueryParams,
    language: str,
    is_adjudication: bool = False,
) -> Response:
    """Carry out a form's action, and return the next part of the page once that is committed.

    Args:
        find_batch: Returns the batch that the sender may see, or None.
        form: What the page sent. Without an action, the present text is shown.
        language: The language of the message if there is no such batch.
        is_adjudication: Whether the sender is the researcher, who needs no link and sees the votes.

    Returns:
        Status 503 tells the page to send the form again.
    """
    try:
        with transaction() as connection:
            if not responses.keep_deletions_out(connection):
                return PlainTextResponse("A deletion or a renaming is going on.", 503)
            batch = find_batch(connection)
            if not batch:
                return _refuse_link("unknown", form, language)
            if (batch.is_revoked or batch.is_expired) and not is_adjudication:
                reason = "revoked" if batch.is_revoked else "expired"
                return _refuse_link(reason, form, batch.codebook.language or language)
            notice = _act(connection, batch, form)
            values = _page_values(connection, batch, is_adjudication)
    except (ValidationError, responding.InvalidChoice):
        return PlainTextResponse("That is not a form of this page.", 400)
    except (*OUTAGES, UserError):
        return PlainTextResponse("The database cannot be reached.", 503)
    return render("annotator_text", notice=notice, **values)


def _refuse_link(reason: str, form: QueryParams, language: str) -> Response:
    values = _in_language(language)
    return render("annotator_refusal", 403, reason=reason, was_sent="action" in form, **values)


def _act(connection: Connection, batch: Batch, form: QueryParams) -> responding.Notice | None:
    match form.get("action"):
        case "respond":
            fields = {**form, "chosen": form.getlist("chosen")}
            response = responding.Response.model_validate(fields)
            return responding.respond(connection, batch, response)
        case "undo":
            undo = responding.Undo.model_validate(dict(form))
            return responding.undo(connection, batch, undo.response)
        case "revisit":
            responding.revisit_skipped(connection, batch)
    return None


def _settled_as_present(votes: Sequence[Row[Any]]) -> list[str]:
    """Return the emotions that an earlier review found or, without one, that all annotators did."""
    findings = [
        (vote.emotion, vote.present if vote.review is None else vote.review) for vote in votes
    ]
    denied = {emotion for emotion, is_present in findings if not is_present}
    return list({emotion for emotion, _ in findings} - denied)


def _page_values(connection: Connection, batch: Batch, is_adjudication: bool) -> dict[str, Any]:
    language = batch.codebook.language or "en"
    position = responses.position_in(connection, batch)
    votes, notes = [], []
    chosen = position.chosen
    if is_adjudication and position.text_id:
        votes, notes = responses.votes_and_notes(connection, batch.corpus, position.text_id)
        if chosen is None:
            chosen = _settled_as_present(votes) or None
    return _in_language(language) | {
        "batch": batch,
        "position": position,
        "question": question_in(batch.codebook.question, language),
        "chosen": chosen,
        "keys": _CATEGORY_KEYS,
        "form_key": uuid4(),
        "skip_reasons": responding.SKIP_REASONS,
        "max_note": responding.MAX_NOTE_CHARACTERS,
        "votes": votes,
        "notes": notes,
        "is_adjudication": is_adjudication,
    }
