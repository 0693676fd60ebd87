"""Taking a filled sheet back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from ..core.corpus_spec import Layout, SourceFile
from ..core.errors import UserError
from ..core.hashing import file_digest
from ..core.labels import fold
from ..core.measuring import UNNAMED, LabelsRequest, ReturnedSheet, StoredSheet
from ..core.wording import listed
from ..corpora.sheets.corrections import (
    check_had_no_name,
    check_is_no_way_back,
    check_is_one_annotator,
    check_replaces_no_person,
    compared_with_history,
    earlier_copies,
)
from ..corpora.sheets.matching import Keys, match_rows, spellings
from ..corpora.sheets.reading import Answers, annotators_of, open_sheet, read_answers, votes_of
from ..corpora.sources import existing, files_at
from ..corpora.table import Table
from ..db import corpora, draws, labels
from ..db.corpora import Version
from ..db.draws import Draw
from ..jobs.returned_sheets import draws_answered, is_review, was_added
from ..jobs.runs import Run
from ..jobs.storing import store_with_new_labels
from ..runtime import files
from ..runtime.prefect_runs import task


@task("find {source.label}")
def find_sheets(source: SourceFile, corpus: str, request: LabelsRequest) -> list[SourceFile]:
    """The files at a path or a pattern, in the order in which they were saved, so that a correction
    comes after its original. With `only_new`, without those that were added."""
    reference = files.anchored(str(source.path))
    named, stored = files.local_path(reference), _stored_sheets(corpus)
    found = []
    for path in files_at(reference) if request.only_new else existing(named):
        place = files.location(reference if path == named else path)
        if not (
            request.only_new and was_added(place, file_digest(path), request.annotator, stored)
        ):
            found.append(
                source.model_copy(update={"path": reference if path == named else str(path)})
            )
    return sorted(found, key=lambda each: files.modified_at(str(each.path)))


def _stored_sheets(corpus: str) -> list[StoredSheet]:
    return [replace(each, path=files.location(each.path)) for each in labels.sheets_of(corpus)]


@task("read {source.label}")
def add_sheet(
    source: SourceFile, version: Version, request: LabelsRequest, layout: Layout, run: Run
) -> list[str]:
    """Stores all of a sheet's labels or none, and returns sentences on what came back."""
    corpus, path = version.corpus, files.location(str(source.path))
    digest, table = file_digest(files.local_path(str(source.path))), open_sheet(source)
    earlier, stored = draws.draws_of(corpus), _stored_sheets(corpus)
    row_text_ids = _text_ids(table, version, earlier)
    text_ids = list(dict.fromkeys(each for each in row_text_ids if each is not None))
    history, as_review = _history(corpus, text_ids), request.review
    if as_review is None:
        as_review = is_review(text_ids, path, earlier, history, table.name)
    sheet = ReturnedSheet(path, digest, request.label_origin, as_review)
    names = _as_spelled_before(annotators_of(table, request.annotator), stored)
    by_annotator: dict[str, set[int]] = {}
    for name, text_id in zip(names, row_text_ids, strict=True):
        by_annotator.setdefault(name, set()).update([] if text_id is None else [text_id])
    back = draws_answered(by_annotator, earlier, as_review)
    answered = [draw for draw in earlier if draw.id in back]
    asked = list(dict.fromkeys(emotion for draw in answered for emotion in draw.emotions))
    answers = read_answers(table, layout, version.task, asked)
    votes = votes_of(table, row_text_ids, names, answers.flags)
    if votes.is_empty():
        if request.only_new:
            return [f"{table.name} has no labels yet."]
        raise UserError(f"{table.name} has no labels yet. Fill in its cells with 0 and 1.")

    copies = earlier_copies(votes, sheet, stored, history)
    misassigned = [
        c for c in copies if (c.is_review, {*c.annotators}) != (as_review, {*votes["annotator"]})
    ]
    withdrawn = [copy.id for copy in misassigned] if request.reassign else []
    if request.reassign and not withdrawn:
        raise UserError(
            f"{table.name} was not added under another name or role. Leave out --reassign."
        )
    history = history.filter(~pl.col("sheet_id").is_in(withdrawn))
    votes = compared_with_history(votes, sheet, stored, history, bool(request.undo_corrections))
    if request.undo_corrections is None and not request.only_new:
        check_is_no_way_back(votes, sheet, stored, table.name)
    replacing = votes.filter("differs", is_repeat=False)
    check_replaces_no_person(replacing, sheet, table.name)
    if not request.annotator and (names == UNNAMED).all():
        check_had_no_name(history, sheet, table.name)
    if not request.annotator and not as_review:
        again = [each for draw in answered for each in draw.came_back["text_id"]]
        repeated = replacing.filter(pl.col("text_id").is_in(again)) if answered else replacing
        check_is_one_annotator(repeated, sheet, table.name)
    labels.store_sheet(corpus, sheet, votes, back, run.id, withdrawn)

    said = [
        *_what_came_back(votes, len(text_ids), answers, asked, version, table.name),
        *_what_it_changed(votes, sheet, corpus),
        *_whose_it_was(misassigned, sheet, request.reassign),
    ]
    if not request.annotator and not as_review and (names == UNNAMED).all():
        said += _taken_for_the_same_person(sheet, stored)
    if not as_review and not any(draw.purpose in ("estimate", "overlap") for draw in answered):
        said.append("They were not drawn at random by `sample`, so they correct no share.")
    return said


def _history(corpus: str, text_ids: Sequence[int]) -> pl.DataFrame:
    history = labels.label_history(corpus, text_ids)
    paths = {each: files.location(each) for each in history["path"].unique()}
    return history.with_columns(pl.col("path").replace(paths))


def _whose_it_was(
    misassigned: Sequence[StoredSheet], sheet: ReturnedSheet, is_reassigned: bool
) -> Iterator[str]:
    for copy in [each for each in misassigned if is_reassigned or each.path == sheet.path][-1:]:
        role = f"{'a review' if copy.is_review else 'the votes'} of {listed(copy.annotators)}"
        if is_reassigned:
            yield f"Its answers no longer count as {role}."
        else:
            yield f"Its answers also count as {role}. If that was a mistake, add it again with --reassign."


def _taken_for_the_same_person(
    sheet: ReturnedSheet, stored: Sequence[StoredSheet]
) -> Iterator[str]:
    unnamed = [
        each for each in stored if UNNAMED in each.annotators and each.digest != sheet.digest
    ]
    for earlier in unnamed[-1:]:
        yield (
            f"It names no annotator, so it is taken for the same person's as {earlier.path} was. If "
            "someone else filled it, the two people's differences would pass for the texts': add it "
            "again with --annotator NAME --reassign."
        )


def _as_spelled_before(names: pl.Series, stored: Sequence[StoredSheet]) -> pl.Series:
    known = (name for sheet in stored for name in sheet.annotators)
    spelled = {fold(name): name for name in (*names.unique().sort(), *known)}
    return names.replace({name: spelled[fold(name)] for name in names.unique()})


def _what_came_back(
    votes: pl.DataFrame,
    texts: int,
    answers: Answers,
    asked: Sequence[str],
    version: Version,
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
        yield f"It has no column for {listed(lacking)}."
    if answers.unused_columns:
        yield (
            f"These columns are not stored, so keep the file: {listed(answers.unused_columns, 40)}. "
            "If one is a label of your own, add the sheet again with --emotions."
        )


def _what_it_changed(votes: pl.DataFrame, sheet: ReturnedSheet, corpus: str) -> Iterator[str]:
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
    if overruled := labels.overruled_answers(corpus):
        by = "a review or a person" if sheet.label_origin == "model" else "a review"
        yield f"{overruled:,} of its answers decide no label, as {by} has settled those."


def _text_ids(table: Table, version: Version, earlier: Sequence[Draw]) -> list[int | None]:
    keys, corpus = Keys.of(table), version.corpus
    ids, texts = (
        [each for cell in cells for each in spellings(cell)] for cells in (keys.ids, keys.texts)
    )
    current = labels.items_named(version.id, ids, texts).with_columns(is_drawn=False)
    drawn = (draw.texts.with_columns(is_drawn=True).select(current.columns) for draw in earlier)
    deleted = corpora.deleted_digests(corpus, [])
    found = match_rows(table, keys, pl.concat([current, *drawn]), deleted, corpus)
    drawers = draws.corpora_that_drew([each for each in found if each is not None])
    if drawers and corpus not in drawers and table.find("id") and _is_a_sheet_of(drawers[0], found):
        raise UserError(
            f"{table.name} was drawn from {drawers[0]}, not from {corpus}. Nothing was added."
        )
    return found


def _is_a_sheet_of(corpus: str, text_ids: Sequence[int | None]) -> bool:
    """A few texts may have been drawn there by coincidence."""
    return any(
        2 * len(draw.text_ids & {*text_ids}) >= len(draw.text_ids) > 0
        for draw in draws.draws_of(corpus)
    )


@task("label {version.corpus}")
def relabel(version: Version) -> Version:
    return store_with_new_labels(version)


@task("show the agreement on {version.corpus}")
def agreement_on(version: Version) -> list[dict[str, object]]:
    return [
        {
            "emotion": row.emotion,
            "texts with two or more votes": row.texts,
            "agreement": row.agreement,
            "Krippendorff's alpha": row.krippendorff_alpha,
        }
        for row in labels.agreement(version.corpus)
    ]
