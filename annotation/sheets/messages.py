"""The sentences with which `add-labels` reports on a sheet that it has stored."""

import shlex
from collections.abc import Iterator, Sequence

import polars as pl

from ...core.options import option
from ...core.wording import format_list
from ...corpora.queries.versions import CorpusVersion
from ...workspace.files import FRAME_SCHEME
from ...workspace.settings import Settings
from ..queries import labels
from ..request import AddLabelsRequest
from .filled import FilledSheet
from .history import AnnotationHistory
from .records import UNNAMED, ReturnedSheet, StoredSheet
from .writing import is_label_studio_path

_MAX_LISTED_COLUMNS = 40


def describe_contents(sheet: FilledSheet, version: CorpusVersion) -> Iterator[str]:
    """Say how many texts came back labelled, and what was missing or was not stored."""
    text_count = len(set(sheet.row_text_ids) - {None})
    labelled = sheet.votes.group_by("text_id").agg(emotion_count=pl.col("emotion").n_unique())
    yield f"{len(labelled):,} of the {text_count:,} texts in {sheet.name} came back labelled."

    current_count = len(labels.texts_in_version(version.id, labelled["text_id"].to_list()))
    if current_count < len(labelled):
        yield (
            f"Only {current_count:,} of them are still in {version.corpus}. The other "
            f"{len(labelled) - current_count:,} were edited or removed, so their labels are stored "
            "as detached, and count only if they return."
        )

    emotions = sheet.answers.flags.keys()
    incomplete_count = (labelled["emotion_count"] < len(emotions)).sum()
    if incomplete_count:
        yield f"{incomplete_count:,} of them have empty cells, which give no answer and remove none."

    missing_emotions = [emotion for emotion in sheet.asked_emotions if emotion not in emotions]
    if missing_emotions:
        yield f"It has no column for {format_list(missing_emotions)}."

    if sheet.answers.unused_columns:
        columns = format_list(sheet.answers.unused_columns, _MAX_LISTED_COLUMNS)
        yield (
            f"These columns are not stored, so keep your copy: {columns}. "
            f"If one is a label of your own, add the sheet again, and list it in {option('emotions')}."
        )


def describe_changes(
    votes: pl.DataFrame, sheet: ReturnedSheet, stored: AnnotationHistory
) -> Iterator[str]:
    """Say which stored answers the sheet replaced, and which of its own have no effect.

    Args:
        votes: The sheet's votes, as `compare_with_history` returns them.
        sheet: The sheet, which is stored already.
        stored: The corpus's history, with that sheet.
    """
    if sheet.is_review:
        yield "It is a review: its answers overrule the votes, and are no part of the agreement."

    replacing = votes.filter("differs", is_repeat=False)
    if len(replacing):
        source = "an earlier review" if sheet.is_review else "the same annotator"
        yield f"{len(replacing):,} of its answers replace what {source} said before."

    outdated = votes.filter("differs", "is_repeat")
    if len(outdated):
        yield (
            f"{len(outdated):,} of its answers are as on an earlier copy of it, and were corrected "
            f"since, as in {outdated['stored_path'][0]}. The corrections stand, unless you pass "
            f"{option('undo_corrections', True)}."
        )

    if not any(each.is_review or each.label_origin == "model" for each in stored.sheets):
        return  # Every current answer counts.
    overruled_count = labels.count_overruled_answers(stored.corpus, sheet.path)
    if overruled_count:
        source = "a review or a person" if sheet.label_origin == "model" else "a review"
        yield f"{overruled_count:,} of its answers decide no label, as {source} has settled those."


def describe_misassignment(
    misassigned: Sequence[StoredSheet],
    sheet: ReturnedSheet,
    is_reassigned: bool,
    history: pl.DataFrame,
) -> Iterator[str]:
    """Say whether the file's answers still count under the name or role that it had before.

    Args:
        misassigned: The file's earlier versions under another name or role, oldest first.
        sheet: The sheet.
        is_reassigned: Whether those versions were withdrawn.
        history: The stored answers on the sheet's texts, without the withdrawn ones.
    """
    relevant = [old for old in misassigned if is_reassigned or old.path == sheet.path]
    if not relevant:
        return
    latest = relevant[-1]
    role = f"{'a review' if latest.is_review else 'the votes'} of {format_list(latest.annotators)}"
    if not is_reassigned:
        yield (
            f"Its answers also count as {role}. "
            f"If that was a mistake, add it again with {option('reassign', True)}."
        )
        return
    yield f"Its answers no longer count as {role}."
    if len(relevant) > 1:
        yield (
            f"That covers {len(relevant)} additions with nearly the same answers. "
            "If one of them was right as it was, add it again."
        )
    under_that_name = history.filter(
        pl.col("annotator").is_in(latest.annotators), is_review=latest.is_review
    )
    if sheet.is_frame and under_that_name["path"].str.starts_with(FRAME_SCHEME).any():
        yield f"An earlier frame had other answers, and those still count as {role}."
    elif sheet.path in under_that_name["path"]:
        yield f"An earlier file at its path had other answers, and those still count as {role}."


def describe_caveats(
    sheet: FilledSheet, stored_sheets: Sequence[StoredSheet], request: AddLabelsRequest
) -> Iterator[str]:
    """Warn of rows that were left out, an assumed annotator, and texts that are not random."""
    skipped_count = sheet.row_text_ids.count(None)
    if skipped_count:
        yield f"Rows that are empty or hold a deleted text were left out: {skipped_count:,}."
    if sheet.record.is_review:
        return

    is_unnamed = not request.annotator and (sheet.row_annotators == UNNAMED).all()
    other_unnamed_sheets = [
        old
        for old in stored_sheets
        if UNNAMED in old.annotators and old.digest != sheet.record.digest
    ]
    if is_unnamed and other_unnamed_sheets:
        yield (
            "It names no annotator, so it is taken for the same person's as "
            f"{other_unnamed_sheets[-1].path} was. If someone else filled it, the two people's "
            "differences would pass for the texts': add it again with "
            f"{option('annotator', 'NAME')} {option('reassign', True)}."
        )

    if not any(draw.purpose in ("estimate", "overlap") for draw in sheet.answered_draws):
        yield "They were not drawn at random by `sample`, so they correct no share."


def how_to_add(sheet: str, corpus: str, annotator: str | None) -> str:
    """Return the command that adds the sheet at this path or, for a worker's run, where to add it."""
    if Settings().pool:
        return "add it on the corpus's page."
    # Label Studio's labels are in its export, not in the file of tasks.
    file = "EXPORT.json" if is_label_studio_path(sheet) else shlex.quote(sheet)
    corpus = shlex.quote(corpus)
    if not annotator:
        return f"`affectbench add-labels {file} --corpus {corpus}`"
    return f"`affectbench add-labels {file} --corpus {corpus} --annotator {shlex.quote(annotator)}`"
