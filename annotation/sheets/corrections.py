"""Comparing a sheet's votes with the answers that were added before.

An annotator's later answer replaces their earlier one. But a file that is saved again, or copied,
still holds answers that other sheets have corrected since. So only the cells that differ from the
sheet's previous copies are new. The others are stored as *repeats*, which replace nothing.
"""

from collections.abc import Sequence

import polars as pl

from ...core.errors import UserError
from ...core.options import option
from ..request import AddLabelsRequest
from .filled import FilledSheet
from .records import UNNAMED, ReturnedSheet, StoredSheet

_VOTE_KEY = ["text_id", "annotator", "emotion"]
_LABEL_KEY = ["text_id", "emotion"]
_TOLERATED_EDITS = 1
_TOLERATED_EDIT_FRACTION = 0.05


def compare_with_history(
    votes: pl.DataFrame,
    sheet: ReturnedSheet,
    stored_sheets: Sequence[StoredSheet],
    history: pl.DataFrame,
    undo_corrections: bool,
) -> pl.DataFrame:
    """Join each of a sheet's votes to the stored answer in force, and mark the repeats.

    Args:
        votes: text_id, annotator, emotion and present.
        sheet: The sheet that they are on.
        stored_sheets: The corpus's stored sheets, oldest first.
        history: All stored answers on these texts, as `label_history` gives them.
        undo_corrections: Whether to take every vote as new.

    Returns:
        The votes, with more columns. `stored_path` and `stored_origin` say where the answer in
        force came from, and `differs` whether the vote contradicts it. `is_repeat` marks a vote
        that leaves it in force.
    """
    history = history.filter(is_review=sheet.is_review)
    votes = _join_answers_in_force(votes, history, sheet.is_review)

    copies = [] if undo_corrections else _previous_copies(votes, sheet, stored_sheets, history)
    is_unchanged = pl.lit(False)
    if copies:
        answers = [history.filter(sheet_id=copy.id) for copy in copies]
        on_copy = pl.concat(answers).unique(_VOTE_KEY, keep="first")
        on_copy = on_copy.select(*_VOTE_KEY, copy_present="present")
        votes = votes.join(on_copy, _VOTE_KEY, how="left", maintain_order="left")
        is_unchanged = pl.col("present").eq_missing(pl.col("copy_present"))
        if not copies[0].is_complete:
            # The copy's answers that a later sheet replaced are lost, so the later sheet stands.
            is_unchanged |= (pl.col("stored_sheet_id") > copies[0].id).fill_null(False)

    differs = (pl.col("present") != pl.col("stored_present")).fill_null(False)
    # An unchanged answer counts as new only if the sheet states another origin for it.
    is_same_answer = ~differs & (pl.col("present") == pl.col("own_present"))
    states_origin = sheet.label_origin != "unstated"
    corrects_origin = is_same_answer & (pl.col("own_origin") != sheet.label_origin) & states_origin
    is_repeat = is_unchanged & pl.col("own_present").is_not_null() & ~corrects_origin
    return votes.with_columns(differs=differs, is_repeat=is_repeat)


def _join_answers_in_force(
    votes: pl.DataFrame, history: pl.DataFrame, is_review: bool
) -> pl.DataFrame:
    """Add the answer that each vote would replace (`stored_*`), and its annotator's (`own_*`).

    The two differ only for a review, which replaces the latest review, whoever gave that.
    """
    effective = history.filter(is_repeat=False).sort("sheet_id")
    key = _LABEL_KEY if is_review else _VOTE_KEY
    in_force = effective.unique(key, keep="last").select(
        *key,
        stored_sheet_id="sheet_id",
        stored_present="present",
        stored_path="path",
        stored_origin="label_origin",
    )
    own = effective.unique(_VOTE_KEY, keep="last").select(
        *_VOTE_KEY, own_present="present", own_origin="label_origin"
    )
    votes = votes.join(in_force, key, how="left", maintain_order="left")
    return votes.join(own, _VOTE_KEY, how="left", maintain_order="left")


def _previous_copies(
    votes: pl.DataFrame,
    sheet: ReturnedSheet,
    stored_sheets: Sequence[StoredSheet],
    history: pl.DataFrame,
) -> list[StoredSheet]:
    """Return the stored sheets that this one is a later version of. The first with a cell counts.

    First comes the last sheet from the same path, or else with the same bytes. Then come those from
    other paths that have most of their cells in this one, as when sheets are renamed or pasted
    together. They are ranked by their number of equal answers, so that a sheet comes before a
    short list of corrections to it.
    """
    shared_counts, difference_counts = _compare_by_sheet(votes, history, _VOTE_KEY)
    same_role = [
        old
        for old in reversed(stored_sheets)
        if old.is_review == sheet.is_review and not old.is_from_page
    ]
    related = [old for old in same_role if old.id in shared_counts or not old.is_complete]
    same_path = [old for old in related if old.path == sheet.path]
    same_bytes = [old for old in related if old.digest == sheet.digest]
    contained = [
        old
        for old in same_role
        if old.path != sheet.path and 2 * shared_counts.get(old.id, 0) > old.answer_count
    ]
    contained.sort(key=lambda old: difference_counts[old.id] - shared_counts[old.id])
    return [*(same_path or same_bytes)[:1], *contained]


def _compare_by_sheet(
    votes: pl.DataFrame, history: pl.DataFrame, key: list[str]
) -> tuple[dict[int, int], dict[int, int]]:
    """Count, by sheet id, the stored answers that share a vote's key, and those that differ."""
    pairs = history.join(votes, key, suffix="_now")
    differs = pl.col("present") != pl.col("present_now")
    counts = pairs.group_by("sheet_id").agg(pl.len(), differs.sum()).rows()
    shared_counts = {sheet_id: count for sheet_id, count, _ in counts}
    difference_counts = {sheet_id: count for sheet_id, _, count in counts}
    return shared_counts, difference_counts


def find_misassigned_sheets(
    votes: pl.DataFrame,
    sheet: ReturnedSheet,
    stored_sheets: Sequence[StoredSheet],
    history: pl.DataFrame,
) -> list[StoredSheet]:
    """Return the earlier versions of this file that were added under another name or role.

    The role is whether a sheet is a review. A file at the same path may have been someone else's
    sheet, so a version under another name must also have nearly the same answers.

    A data frame has no path by which to find its earlier versions. So it must have been added with
    exactly these answers, since another annotator's may be nearly the same. Its other versions are
    the frames with nearly the same answers under that same name and role.
    """
    cells = votes.unique(_LABEL_KEY)
    shared_counts, difference_counts = _compare_by_sheet(cells, history, _LABEL_KEY)
    annotators = set(votes["annotator"])

    def is_nearly_equal(old: StoredSheet) -> bool:
        tolerance = max(_TOLERATED_EDITS, _TOLERATED_EDIT_FRACTION * old.answer_count)
        return difference_counts[old.id] <= tolerance

    def attribution(old: StoredSheet) -> tuple[set[str], bool]:
        return set(old.annotators), old.is_review

    candidates = [
        old
        for old in stored_sheets
        if shared_counts.get(old.id) == old.answer_count
        and attribution(old) != (annotators, sheet.is_review)
    ]
    if not sheet.is_frame:
        return [
            old
            for old in candidates
            if old.path == sheet.path or old.digest == sheet.digest
            if set(old.annotators) == annotators or is_nearly_equal(old)
        ]

    frames = [old for old in candidates if old.is_frame and is_nearly_equal(old)]
    equal = [
        old for old in frames if old.answer_count == len(votes) and not difference_counts[old.id]
    ]
    if not equal:
        return []
    return [old for old in frames if attribution(old) == attribution(equal[-1])]


def check_replacements(
    votes: pl.DataFrame,
    sheet: FilledSheet,
    stored_sheets: Sequence[StoredSheet],
    history: pl.DataFrame,
    request: AddLabelsRequest,
) -> None:
    """Refuse a sheet if it is unclear whose answers it is meant to replace.

    Args:
        votes: The sheet's votes, as `compare_with_history` returns them.
        sheet: The sheet.
        stored_sheets: The corpus's stored sheets.
        history: The stored answers on the sheet's texts, without those that it withdraws.
        request: The request, whose options may settle the doubt.
    """
    if request.undo_corrections is None and not request.only_new:
        _check_undoes_no_correction(votes, sheet, stored_sheets)
    replacing = votes.filter("differs", is_repeat=False)
    if sheet.record.label_origin == "model":
        _check_replaces_no_person(replacing, sheet)
    if request.annotator:
        return
    if (votes["annotator"] == UNNAMED).all():
        _check_was_unnamed_before(history, sheet)
    if not sheet.record.is_review:
        _check_is_not_a_second_person(replacing, sheet)


def _check_undoes_no_correction(
    votes: pl.DataFrame, sheet: FilledSheet, stored_sheets: Sequence[StoredSheet]
) -> None:
    """Refuse a new file with answers from before a correction: an old copy, or a change of mind."""
    outdated = votes.filter("differs", "is_repeat")
    is_new_path = all(old.path != sheet.record.path for old in stored_sheets)
    if len(outdated) and is_new_path:
        raise UserError(
            f"{sheet.name} has {len(outdated):,} answers as they were before the corrections in "
            f"{outdated['stored_path'][0]}. Nothing was added.\n"
            f"If it goes back on those, pass {option('undo_corrections', True)}. "
            f"If it is an old copy, {option('undo_corrections', False)}."
        )


def _check_replaces_no_person(replacing: pl.DataFrame, sheet: FilledSheet) -> None:
    """Refuse a model's answers in place of answers that are not known to be a model's."""
    by_people = replacing.filter(pl.col("stored_origin") != "model")
    if len(by_people):
        raise UserError(
            f"{sheet.name} is a model's, and would replace {len(by_people):,} answers that people "
            f"gave in {by_people['stored_path'][0]}. Nothing was added.\n"
            f"Give the model a name of its own: {option('annotator', 'NAME')}."
        )


def _check_was_unnamed_before(history: pl.DataFrame, sheet: FilledSheet) -> None:
    """Refuse a file without a name that was last added with one: its votes would count twice."""
    from_path = history.filter(path=sheet.record.path, is_review=sheet.record.is_review)
    last_names = from_path.filter(pl.col("sheet_id") == pl.col("sheet_id").max())["annotator"]
    if len(last_names) and UNNAMED not in last_names:
        raise UserError(
            f"{sheet.name} was last added as the work of {last_names[0]}. Nothing was added.\n"
            f"Say whose it is now: {option('annotator', 'NAME')}."
        )


def _check_is_not_a_second_person(replacing: pl.DataFrame, sheet: FilledSheet) -> None:
    """Refuse a second file without a name, which may be a correction or another person's work."""
    if sheet.answered_draws:
        # Only the texts that had come back for the same draws suggest a second copy of a sheet.
        back = [
            text_id for draw in sheet.answered_draws for text_id in draw.answered_texts["text_id"]
        ]
        replacing = replacing.filter(pl.col("text_id").is_in(back))
    conflicts = replacing.filter(
        pl.col("annotator") == UNNAMED, pl.col("stored_path") != sheet.record.path
    )
    if len(conflicts):
        raise UserError(
            f"{sheet.name} differs in {len(conflicts):,} answers from "
            f"{conflicts['stored_path'][0]}, and was not added.\n"
            f"For a second person, pass {option('annotator', 'NAME')}. "
            f"For corrections, {option('annotator', UNNAMED)}."
        )
