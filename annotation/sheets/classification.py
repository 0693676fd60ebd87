"""Classifying a returned file: new or added before, votes or a review, and of which draws.

Files get renamed, sorted, cut and pasted together, so the answers rest mainly on a file's texts.
"""

from collections.abc import Mapping, Sequence

import polars as pl

from ...core.errors import UserError
from ...core.labels import normalize_name
from ...core.options import option
from ...workspace import files
from ..queries.draws import Draw, group_into_samples
from .records import StoredSheet


def last_digest_at(path: str, stored_sheets: Sequence[StoredSheet]) -> str | None:
    """Return the digest of the last sheet that was added from this path, or None."""
    return next((sheet.digest for sheet in reversed(stored_sheets) if sheet.path == path), None)


def was_added(
    path: str, digest: str, annotator: str | None, stored_sheets: Sequence[StoredSheet]
) -> bool:
    """Return whether a file is as it was when last added, or is a copy of an added sheet.

    A copy of another annotator's sheet is new, since two people may give the same answers.
    """
    last_digest = last_digest_at(path, stored_sheets)
    if last_digest:
        return last_digest == digest
    copies = [sheet for sheet in stored_sheets if sheet.digest == digest]
    return any(_may_be_by(annotator, sheet) for sheet in copies)


def _may_be_by(annotator: str | None, sheet: StoredSheet) -> bool:
    if not annotator or not sheet.annotators:
        return True
    return normalize_name(annotator) in map(normalize_name, sheet.annotators)


def infer_is_review(
    text_ids: Sequence[int],
    path: str,
    earlier_draws: Sequence[Draw],
    history: pl.DataFrame,
    file_name: str,
) -> bool:
    """Infer whether a sheet is a review, from its draw and from how the file was last added.

    Args:
        text_ids: The sheet's texts, in its order.
        path: The file's location.
        earlier_draws: The corpus's draws, oldest first.
        history: All stored answers on these texts.
        file_name: The file's name in messages.

    Raises:
        UserError: The two sources disagree, or neither tells. A review overrules the votes, so a
            guess could change labels.
    """
    by_draws = _is_review_by_draws(text_ids, path, earlier_draws)
    by_history = _is_review_by_history(text_ids, path, history)
    verdicts = {verdict for verdict in (by_draws, by_history) if verdict is not None}
    if len(verdicts) == 1:
        return verdicts.pop()
    raise UserError(
        f"{file_name} may be a review, or one annotator's votes. Nothing was added.\n"
        f"Pass {option('review', True)} if its answers are to overrule the votes, or else "
        f"{option('review', False)}."
    )


def _is_review_by_history(text_ids: Sequence[int], path: str, history: pl.DataFrame) -> bool | None:
    """Return the role of the last sheet from this path, if it had most of these texts."""
    from_path = history.filter(path=path)
    last_sheet = from_path.filter(pl.col("sheet_id") == pl.col("sheet_id").max())
    if 2 * last_sheet["text_id"].n_unique() > len(text_ids):
        return last_sheet["is_review"][0]
    return None


def _is_review_by_draws(
    text_ids: Sequence[int], path: str, earlier_draws: Sequence[Draw]
) -> bool | None:
    """Return whether the sheet was drawn for a review, or None if the draws do not tell."""
    on_sheet = set(text_ids)
    reviews = [draw for draw in earlier_draws if draw.purpose == "review"]
    if not any(_has_most_of(on_sheet, draw) for draw in reviews):
        return False

    same_texts = [draw for draw in earlier_draws if draw.text_ids == on_sheet]
    same_order = [draw for draw in same_texts if draw.texts["text_id"].to_list() == list(text_ids)]
    same_path = [
        draw
        for draw in earlier_draws
        if on_sheet <= draw.text_ids and files.location(draw.sheet_path) == path
    ]
    for candidates in (same_texts, same_order, same_path[-1:]):
        verdicts = {draw.purpose == "review" for draw in candidates}
        if len(verdicts) == 1:
            return verdicts.pop()
    return None


def _has_most_of(text_ids: set[int], draw: Draw) -> bool:
    """Return whether the draw has more than half of these texts."""
    return 2 * len(draw.text_ids & text_ids) > len(text_ids)


def find_answered_draws(
    texts_by_annotator: Mapping[str, set[int]], earlier_draws: Sequence[Draw], is_review: bool
) -> dict[int, set[int]]:
    """Find the draws that a file answers.

    Args:
        texts_by_annotator: The ids of the texts in each annotator's rows of the file.
        earlier_draws: The corpus's draws, oldest first.
        is_review: Whether the file is a review. Only a review answers a draw for a review.

    Returns:
        For the id of each such draw, the ids of its texts that the file brings back.
    """
    candidates = [draw for draw in earlier_draws if (draw.purpose == "review") == is_review]
    texts_by_draw: dict[int, set[int]] = {}
    for annotator, on_sheet in texts_by_annotator.items():
        unclaimed = set(on_sheet)
        for draw in _matching_draws(on_sheet, annotator, candidates):
            # A text that several annotators got is back only on the sheet that fits best.
            answered = draw.text_ids & (unclaimed if draw.annotator else on_sheet)
            texts_by_draw.setdefault(draw.id, set()).update(answered)
            unclaimed -= answered
    return {draw_id: text_ids for draw_id, text_ids in texts_by_draw.items() if text_ids}


def _matching_draws(on_sheet: set[int], annotator: str, candidates: Sequence[Draw]) -> list[Draw]:
    """Return the draws whose sheet this is, whole, in part or pasted together, best fit first.

    Sharing a few texts with a draw is not enough. A text that is in the file for another reason
    must not pass for one that came back from a random sample.
    """

    def coverage(draw: Draw) -> float:
        return len(draw.text_ids & on_sheet) / max(len(draw.text_ids), 1)

    def fit(draw: Draw) -> tuple[float, bool]:
        is_assignee = normalize_name(draw.annotator or "") == normalize_name(annotator)
        return coverage(draw), is_assignee

    def best_fit(series: Sequence[Draw]) -> tuple[float, bool]:
        return max(map(fit, series))

    containing = [
        series for series in group_into_samples(candidates) if on_sheet <= _texts_in(series)
    ]
    if containing:
        matching = max(reversed(containing), key=best_fit)  # The latest wins a tie.
    else:
        matching = [
            draw for draw in candidates if coverage(draw) >= 0.5 or _has_most_of(on_sheet, draw)
        ]
    return sorted(matching, key=fit, reverse=True)


def _texts_in(series: Sequence[Draw]) -> set[int]:
    return set().union(*(draw.text_ids for draw in series))
