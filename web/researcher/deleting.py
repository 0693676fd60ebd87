"""Deleting a corpus or some of its texts, in two steps. It is no flow, as it removes runs too."""

from typing import TYPE_CHECKING

from starlette.datastructures import QueryParams
from starlette.responses import Response

from ...core.errors import UserError
from ...core.hashing import digest
from ...deletion.request import DeletionRequest
from ..rendering import render
from .fields import lines, stored_version

if TYPE_CHECKING:
    from ...deletion.procedure import Listing


class _OnlyListing(Exception):
    """Stops a deletion before it changes anything."""

    def __init__(self, listing: "Listing") -> None:
        self.listing = listing


def _request(form: QueryParams) -> DeletionRequest:
    corpus = stored_version(form.get("corpus")).corpus
    if form.get("kind") == "corpus":
        return DeletionRequest(kind="corpus", name=corpus)
    ids = sorted(set(lines(form, "ids")))
    if not ids:
        raise UserError("Give the ids of the texts to delete, one on each line.")
    return DeletionRequest(kind="texts", name=corpus, ids=tuple(ids))


def list_losses(form: QueryParams) -> Response:
    """Render what a deletion would remove and leave, with the button that confirms it."""
    from ...deletion.procedure import (
        delete,  # It loads the detectors, which most visits never need.
    )

    def stop(listing: "Listing") -> None:
        raise _OnlyListing(listing)

    request = _request(form)
    whole_files = "whole_files" in form
    try:
        delete(request, stop, whole_files)
    except _OnlyListing as stopped:
        listing = stopped.listing
        seen = digest(listing.deleted)
        return render(
            "deletion", request=request, listing=listing, seen=seen, whole_files=whole_files
        )
    return _deleted(request)  # An interrupted deletion of the same thing has now been finished.


def delete_confirmed(form: QueryParams) -> Response:
    """Carry out a deletion, unless it would now remove other things than the user was shown."""
    from ...deletion.procedure import delete

    def check_unchanged(listing: "Listing") -> None:
        if digest(listing.deleted) != form.get("seen"):
            raise UserError("The corpus has changed meanwhile. Nothing was deleted: start again.")

    request = _request(form)
    delete(request, check_unchanged, "whole_files" in form)
    return _deleted(request)


def _deleted(request: DeletionRequest) -> Response:
    return render("deletion", request=request, listing=None)
