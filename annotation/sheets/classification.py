"""What a file that came back is: new or added before, votes or a review, and of which draws."""

from collections.abc import Mapping, Sequence

import polars as pl

from ...core.errors import UserError
from ...core.labels import normalize_name
from ...workspace import files
from ..queries.draws import Draw, series_of
from .records import StoredSheet


def last_digest(path: str, stored: Sequence[StoredSheet]) -> str | None:
    return next((sheet.digest for sheet in reversed(stored) if sheet.path == path), None)


def was_added(path: str, digest: str, annotator: str | None, stored: Sequence[StoredSheet]) -> bool:
    """Whether the file is as it was when last added, or is a copy of one of this annotator's."""
    if last := last_digest(path, stored):
        return last == digest
    return any(
        not (annotator and sheet.annotators)
        or normalize_name(str(annotator)) in map(normalize_name, sheet.annotators)
        for sheet in stored
        if sheet.digest == digest
    )


def is_review(
    text_ids: Sequence[int], path: str, earlier: Sequence[Draw], history: pl.DataFrame, name: str
) -> bool:
    """Whether a sheet with these texts, in this order, is a review.

    That follows from the draw that it answers, and from what the file was last added as. A review
    overrules the votes, so a sheet that could be either is refused.
    """
    last = history.filter(path=path).filter(pl.col("sheet_id") == pl.col("sheet_id").max())
    was_review = {last["is_review"][0]} if 2 * last["text_id"].n_unique() > len(text_ids) else set()
    by_its_draw = _answers_a_review(text_ids, path, earlier)
    if len(readings := by_its_draw | was_review) == 1:
        return readings.pop()
    raise UserError(
        f"{name} may be a review, or one annotator's votes. Nothing was added.\n"
        "Pass --review if its answers are to overrule the votes, or else --no-review."
    )


def _answers_a_review(text_ids: Sequence[int], path: str, earlier: Sequence[Draw]) -> set[bool]:
    """The one answer, or none if the draws do not tell."""
    on_it = set(text_ids)
    if not any(d.purpose == "review" and 2 * len(d.text_ids & on_it) > len(on_it) for d in earlier):
        return {False}
    whole = [draw for draw in earlier if draw.text_ids == on_it]
    for candidates in (
        whole,
        [draw for draw in whole if draw.texts["text_id"].to_list() == list(text_ids)],
        [d for d in earlier if on_it <= d.text_ids and files.location(d.sheet) == path][-1:],
    ):
        if len(readings := {draw.purpose == "review" for draw in candidates}) == 1:
            return readings
    return set()


def draws_answered(
    texts_by_annotator: Mapping[str, set[int]], earlier: Sequence[Draw], as_review: bool
) -> dict[int, set[int]]:
    """By their ids, the draws that a file answers, each with those of its texts that the file has."""
    earlier, found = [draw for draw in earlier if (draw.purpose == "review") == as_review], {}
    for annotator, on_it in texts_by_annotator.items():
        left = set(on_it)
        for draw in _sheets_in(on_it, annotator, earlier):
            # A text that several annotators got is back only on this one's sheet.
            own = draw.text_ids & (left if draw.annotator else on_it)
            found.setdefault(draw.id, set()).update(own)
            left -= own
    return {draw_id: text_ids for draw_id, text_ids in found.items() if text_ids}


def _sheets_in(on_it: set[int], annotator: str, earlier: Sequence[Draw]) -> list[Draw]:
    """The draws whose sheet this is, whole, in part or pasted together with others, the best fit
    first. A text that is on it for another reason must not pass for one that came back at random.
    """

    def fit(draw: Draw) -> tuple[float, bool]:
        part = len(draw.text_ids & on_it) / max(len(draw.text_ids), 1)
        return part, normalize_name(draw.annotator or "") == normalize_name(annotator)

    holding = [
        each for each in series_of(earlier) if on_it <= set().union(*(d.text_ids for d in each))
    ]
    if holding:
        found = max(reversed(holding), key=lambda each: max(map(fit, each)))
    else:
        found = [d for d in earlier if fit(d)[0] >= 0.5 or 2 * len(d.text_ids & on_it) > len(on_it)]
    return sorted(found, key=fit, reverse=True)
