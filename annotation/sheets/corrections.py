"""How the answers on a sheet relate to those that were added before.

A file that is saved again, or copied, still holds answers that other sheets have corrected since.
So only the cells that differ from the sheet's previous copy are new.
"""

from collections.abc import Sequence

import polars as pl

from ...core.errors import UserError
from .records import UNNAMED, ReturnedSheet, StoredSheet

_CELL = ["text_id", "annotator", "emotion"]
_FEW_EDITS, _FEW_EDITS_PART = 1, 0.05


def compared_with_history(
    votes: pl.DataFrame,
    sheet: ReturnedSheet,
    earlier: Sequence[StoredSheet],
    history: pl.DataFrame,
    undo_corrections: bool,
) -> pl.DataFrame:
    """Adds to each of a sheet's votes the stored answer that it meets, and what it does to that.

    Args:
        votes: text_id, annotator, emotion and present.
        sheet: The sheet that they are on.
        earlier: The corpus's stored sheets, oldest first.
        history: All stored answers on these texts, as `label_history` gives them.
        undo_corrections: Take every vote as new.

    Returns:
        The votes with `stored_path` and `stored_origin`; `differs`, from the stored answer; and
        `is_repeat`, for a vote that leaves the stored answer in force.
    """
    history = history.filter(is_review=sheet.is_review)
    counting = history.filter(is_repeat=False).sort("sheet_id")
    # A review meets the latest review, whoever gave that.
    key = ["text_id", "emotion"] if sheet.is_review else _CELL
    stored = counting.unique(key, keep="last").select(
        *key, "sheet_id", stored="present", stored_path="path", stored_origin="label_origin"
    )
    own = counting.unique(_CELL, keep="last").select(
        *_CELL, own="present", own_origin="label_origin"
    )
    votes = votes.join(stored, key, how="left", maintain_order="left")
    votes = votes.join(own, _CELL, how="left", maintain_order="left")

    is_old = pl.lit(False)
    if not undo_corrections and (copy := _previous_copy(votes, sheet, earlier, history)):
        before = history.filter(sheet_id=copy.id).select(*_CELL, before="present")
        votes = votes.join(before, _CELL, how="left", maintain_order="left")
        is_old = pl.col("present").eq_missing(pl.col("before"))
        if not copy.is_complete:
            is_old |= (pl.col("sheet_id") > copy.id).fill_null(False)
    differs = (pl.col("present") != pl.col("stored")).fill_null(False)
    # An unchanged answer is taken again only to mend its origin.
    mends_origin = ~differs & (pl.col("present") == pl.col("own"))
    mends_origin &= (pl.col("own_origin") != sheet.label_origin) & (
        sheet.label_origin != "unstated"
    )
    is_repeat = is_old & pl.col("own").is_not_null() & ~mends_origin
    return votes.with_columns(differs=differs, is_repeat=is_repeat)


def misassigned_versions(
    votes: pl.DataFrame, sheet: ReturnedSheet, earlier: Sequence[StoredSheet], history: pl.DataFrame
) -> list[StoredSheet]:
    """The earlier versions of this file that were added under another name or role.

    A file with the same path may have been someone else's sheet. So under another name, a version
    must have nearly these answers.
    """
    key = ["text_id", "emotion"]
    shared, differences = _overlap_by_sheet(votes.unique(key), history, key)
    names, found = {*votes["annotator"]}, []
    for each in earlier:
        is_this_file = each.path == sheet.path or each.digest == sheet.digest
        if not is_this_file or shared.get(each.id) != each.answers:
            continue
        if {*each.annotators} == names:
            found += [each] * (each.is_review != sheet.is_review)
        elif differences[each.id] <= max(_FEW_EDITS, _FEW_EDITS_PART * each.answers):
            found.append(each)
    return found


def _overlap_by_sheet(
    votes: pl.DataFrame, history: pl.DataFrame, key: list[str]
) -> tuple[dict[int, int], dict[int, int]]:
    """Counts each stored sheet's answers that match a vote on `key`, and those of them that differ."""
    pairs = history.join(votes, key, suffix="_now").group_by("sheet_id")
    counts = pairs.agg(pl.len(), (pl.col("present") != pl.col("present_now")).sum()).rows()
    shared = {sheet_id: count for sheet_id, count, _ in counts}
    differences = {sheet_id: count for sheet_id, _, count in counts}
    return shared, differences


def _previous_copy(
    votes: pl.DataFrame, sheet: ReturnedSheet, earlier: Sequence[StoredSheet], history: pl.DataFrame
) -> StoredSheet | None:
    """The last sheet from the same file. Else the most similar one of those that it mostly holds."""
    shared, differences = _overlap_by_sheet(votes, history, _CELL)
    latest_first = [each for each in reversed(earlier) if each.is_review == sheet.is_review]
    related = [each for each in latest_first if each.id in shared or not each.is_complete]
    same_file = [each for each in related if each.path == sheet.path]
    same_bytes = [each for each in related if each.digest == sheet.digest]
    held = [each for each in latest_first if 2 * shared.get(each.id, 0) > each.answers]
    held.sort(key=lambda each: differences[each.id])
    return next(iter([*same_file, *same_bytes, *held]), None)


def check_replaces_no_person(replacing: pl.DataFrame, sheet: ReturnedSheet, name: str) -> None:
    """Refuses a model's answers in place of answers that are not known to be a model's."""
    others = replacing.filter(pl.col("stored_origin") != "model")
    if sheet.label_origin == "model" and len(others):
        raise UserError(
            f"{name} is a model's, and would replace {len(others):,} answers that people gave in "
            f"{others['stored_path'][0]}. Nothing was added.\n"
            "Give the model a name of its own: --annotator NAME."
        )


def check_is_one_annotator(replacing: pl.DataFrame, sheet: ReturnedSheet, name: str) -> None:
    """Refuses a second file without a name, which may be a correction or a second person's work."""
    others = replacing.filter(pl.col("annotator") == UNNAMED, pl.col("stored_path") != sheet.path)
    if len(others):
        raise UserError(
            f"{name} differs in {len(others):,} answers from {others['stored_path'][0]}, and was not added.\n"
            f"For a second person, pass --annotator NAME. For corrections, --annotator {UNNAMED}."
        )


def check_had_no_name(history: pl.DataFrame, sheet: ReturnedSheet, name: str) -> None:
    """Refuses a file without a name that was last added with one: its votes would count twice."""
    own = history.filter(path=sheet.path, is_review=sheet.is_review)
    names = own.filter(pl.col("sheet_id") == pl.col("sheet_id").max())["annotator"]
    if len(names) and UNNAMED not in names:
        raise UserError(
            f"{name} was last added as the work of {names[0]}. Nothing was added.\n"
            "Say whose it is now: --annotator NAME."
        )


def check_undoes_no_correction(
    votes: pl.DataFrame, sheet: ReturnedSheet, earlier: Sequence[StoredSheet], name: str
) -> None:
    """Refuses a new file that has answers from before a correction: an old copy, or a change of mind."""
    outdated = votes.filter("differs", "is_repeat")
    if len(outdated) and all(each.path != sheet.path for each in earlier):
        raise UserError(
            f"{name} has {len(outdated):,} answers as they were before the corrections in "
            f"{outdated['stored_path'][0]}. Nothing was added.\n"
            "If it goes back on those, pass --undo-corrections. If it is an old copy, --keep-corrections."
        )
