"""What `add-labels` says of a sheet that it has stored."""

import shlex
from collections.abc import Iterator, Sequence

import polars as pl

from ...core.wording import format_list
from ...corpora.queries.versions import CorpusVersion
from ..queries import labels
from .reading import Answers
from .records import UNNAMED, ReturnedSheet, StoredSheet


def what_came_back(
    votes: pl.DataFrame,
    texts: int,
    answers: Answers,
    asked: Sequence[str],
    version: CorpusVersion,
    name: str,
) -> Iterator[str]:
    back = votes.group_by("text_id").agg(emotions=pl.col("emotion").n_unique())
    yield f"{len(back):,} of the {texts:,} texts in {name} came back labelled."
    if (here := len(labels.texts_in_version(version.id, back["text_id"].to_list()))) < len(back):
        yield (
            f"Only {here:,} of them are still in {version.corpus}. The other {len(back) - here:,} were "
            "edited or removed, so their labels are stored as detached, and count only if they return."
        )
    if partly := (back["emotions"] < len(answers.flags)).sum():
        yield f"{partly:,} of them have empty cells, which give no answer and remove none."
    if lacking := [emotion for emotion in asked if emotion not in answers.flags]:
        yield f"It has no column for {format_list(lacking)}."
    if answers.unused_columns:
        yield (
            f"These columns are not stored, so keep the file: {format_list(answers.unused_columns, 40)}. "
            "If one is a label of your own, add the sheet again with --emotions."
        )


def what_it_changed(votes: pl.DataFrame, sheet: ReturnedSheet, overruled: int) -> Iterator[str]:
    if sheet.is_review:
        yield "It is a review: its answers overrule the votes, and are no part of the agreement."
    if replacing := len(votes.filter("differs", is_repeat=False)):
        whose = "an earlier review" if sheet.is_review else "the same annotator"
        yield f"{replacing:,} of its answers replace what {whose} said before."
    if len(outdated := votes.filter("differs", "is_repeat")):
        yield (
            f"{len(outdated):,} of its answers are as on an earlier copy of it, and were corrected "
            f"since, as in {outdated['stored_path'][0]}. The corrections stand, unless you pass "
            "--undo-corrections."
        )
    if overruled:
        by = "a review or a person" if sheet.label_origin == "model" else "a review"
        yield f"{overruled:,} of its answers decide no label, as {by} has settled those."


def whose_it_was(
    misassigned: Sequence[StoredSheet],
    sheet: ReturnedSheet,
    is_reassigned: bool,
    history: pl.DataFrame,
) -> Iterator[str]:
    for copy in [each for each in misassigned if is_reassigned or each.path == sheet.path][-1:]:
        role = f"{'a review' if copy.is_review else 'the votes'} of {format_list(copy.annotators)}"
        if is_reassigned:
            yield f"Its answers no longer count as {role}."
            rest = history.filter(
                pl.col("annotator").is_in(copy.annotators),
                path=sheet.path,
                is_review=copy.is_review,
            )
            if len(rest):
                yield f"An earlier file at its path had other answers, and those still count as {role}."
        else:
            yield f"Its answers also count as {role}. If that was a mistake, add it again with --reassign."


def taken_for_the_same_person(sheet: ReturnedSheet, stored: Sequence[StoredSheet]) -> Iterator[str]:
    unnamed = [
        each for each in stored if UNNAMED in each.annotators and each.digest != sheet.digest
    ]
    for earlier in unnamed[-1:]:
        yield (
            f"It names no annotator, so it is taken for the same person's as {earlier.path} was. If "
            "someone else filled it, the two people's differences would pass for the texts': add it "
            "again with --annotator NAME --reassign."
        )


def add_labels_command(sheet: str, corpus: str, annotator: str | None) -> str:
    """The command that takes a sheet back. Label Studio's labels are in its export, not its tasks."""
    file = "EXPORT.json" if sheet.lower().endswith(".json") else shlex.quote(sheet)
    whose = f" --annotator {shlex.quote(annotator)}" if annotator else ""
    return f"`affectbench add-labels {file} --corpus {shlex.quote(corpus)}{whose}`"
