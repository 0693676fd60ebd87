"""Issuing and revoking the annotators' links. No flow does it, so that no run records a token."""

from starlette.datastructures import QueryParams
from starlette.responses import Response

from ...annotation.queries.links import issue_link, revoke_links
from ...core.link_lifetime import MAX_LINK_DAYS
from ..annotator.addresses import link_url, page_url, reach_note
from ..rendering import render
from .fields import whole_number


def issue(form: QueryParams) -> Response:
    """Make and show a link for each of `batches`, written as ID:TIMES_ISSUED with spaces between."""
    days = whole_number(form.get("days"), 1, MAX_LINK_DAYS)
    batches = [batch.partition(":") for batch in form.get("batches", "").split()]
    base_url = page_url()
    issued = [
        issue_link(whole_number(draw_id), days, whole_number(times_issued))
        for draw_id, _, times_issued in batches
    ]
    links = [(link, link_url(base_url, link)) for link in issued]
    return render("links", links=links, reach_note=reach_note())


def revoke(form: QueryParams) -> Response:
    """Make one batch's link stop working."""
    revoke_links([whole_number(form.get("batch"))])
    return render("links", links=[], reach_note="")
