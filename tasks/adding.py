"""Taking a filled sheet back."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from ..annotation.queries import draws, labels
from ..annotation.queries.draws import Draw
from ..annotation.request import AddLabelsRequest
from ..annotation.sheets import messages
from ..annotation.sheets.classification import draws_answered, is_review, last_digest, was_added
from ..annotation.sheets.corrections import (
    check_had_no_name,
    check_is_one_annotator,
    check_replaces_no_person,
    check_undoes_no_correction,
    compared_with_history,
    misassigned_versions,
)
from ..annotation.sheets.matching import Keys, match_rows, spellings
from ..annotation.sheets.reading import annotators_of, open_sheet, read_answers, votes_of
from ..annotation.sheets.records import UNNAMED, ReturnedSheet, StoredSheet, stored_spellings
from ..core.errors import UserError
from ..core.hashing import file_digest
from ..core.labels import normalize_name
from ..corpora.queries import versions
from ..corpora.queries.added_labels import label_history
from ..corpora.queries.versions import CorpusVersion
from ..corpora.sources import existing, files_at
from ..corpora.spec import Layout, SourceFile
from ..corpora.storing import store_with_new_labels
from ..corpora.table import Table
from ..runs.decorators import task
from ..runs.run import Run, run_id
from ..workspace import files


@task("find {source.label}")
def find_sheets(source: SourceFile, corpus: str, request: AddLabelsRequest) -> list[SourceFile]:
    """The files at a path or a pattern, in the order in which they were saved, so that a correction
    comes after its original. With `only_new`, without those that were added.
    """
    reference = files.absolute_reference(str(source.path))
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
    source: SourceFile, version: CorpusVersion, request: AddLabelsRequest, layout: Layout, run: Run
) -> list[str]:
    """Stores all of a sheet's labels or none, and returns sentences on what came back."""
    corpus, path = version.corpus, files.location(str(source.path))
    digest, table = file_digest(files.local_path(str(source.path))), open_sheet(source, layout)
    earlier, stored = draws.draws_of(corpus), _stored_sheets(corpus)
    row_text_ids = _text_ids(table, version, earlier, bool(layout.raw_texts))
    text_ids = list(dict.fromkeys(each for each in row_text_ids if each is not None))
    history, as_review = _history(corpus, text_ids), request.review
    if as_review is None:
        as_review = is_review(text_ids, path, earlier, history, table.name)
    sheet = ReturnedSheet(path, digest, request.label_origin, as_review)
    _check_is_not_anothers(table, request.annotator, earlier)
    names = annotators_of(table, request.annotator)
    names = names.replace(stored_spellings(names.unique().sort().to_list(), stored))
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

    misassigned = misassigned_versions(votes, sheet, stored, history)
    withdrawn = [copy.id for copy in misassigned] if request.reassign else []
    if request.reassign and not withdrawn:
        raise UserError(
            f"{table.name} was not added with these answers under another name or role, so there is "
            "nothing to reassign."
        )
    history = history.filter(~pl.col("sheet_id").is_in(withdrawn))
    votes = compared_with_history(votes, sheet, stored, history, bool(request.undo_corrections))
    _check_replacements(votes, sheet, stored, history, answered, request, table.name)
    if withdrawn or not (votes["is_repeat"].all() and last_digest(path, stored) == digest):
        labels.store_sheet(corpus, sheet, votes, back, run.id, withdrawn)

    said = [
        *messages.what_came_back(votes, len(text_ids), answers, asked, version, table.name),
        *messages.what_it_changed(votes, sheet, labels.overruled_answers(corpus, path)),
        *messages.whose_it_was(misassigned, sheet, request.reassign, history),
    ]
    if skipped := row_text_ids.count(None):
        said.append(f"Rows that are empty or hold a deleted text were left out: {skipped:,}.")
    if not request.annotator and not as_review and (names == UNNAMED).all():
        said += messages.taken_for_the_same_person(sheet, stored)
    if not as_review and not any(draw.purpose in ("estimate", "overlap") for draw in answered):
        said.append("They were not drawn at random by `sample`, so they correct no share.")
    return said


def _check_replacements(
    votes: pl.DataFrame,
    sheet: ReturnedSheet,
    stored: Sequence[StoredSheet],
    history: pl.DataFrame,
    answered: Sequence[Draw],
    request: AddLabelsRequest,
    name: str,
) -> None:
    """Refuses a sheet if it is unclear whose answers it is meant to replace."""
    if request.undo_corrections is None and not request.only_new:
        check_undoes_no_correction(votes, sheet, stored, name)
    replacing = votes.filter("differs", is_repeat=False)
    check_replaces_no_person(replacing, sheet, name)
    if not request.annotator and (votes["annotator"] == UNNAMED).all():
        check_had_no_name(history, sheet, name)
    if not request.annotator and not sheet.is_review:
        again = [each for draw in answered for each in draw.came_back["text_id"]]
        repeated = replacing.filter(pl.col("text_id").is_in(again)) if answered else replacing
        check_is_one_annotator(repeated, sheet, name)


def _check_is_not_anothers(table: Table, annotator: str | None, earlier: Sequence[Draw]) -> None:
    """Refuses --annotator for a sheet that was dealt to someone else, and still has that name on it."""
    dealt = {draw.annotator for draw in earlier if draw.annotator}
    others = [
        n
        for n in dealt.intersection(annotators_of(table, None))
        if normalize_name(n) != normalize_name(annotator or n)
    ]
    if others:
        raise UserError(
            f"{table.name} names {others[0]} in its column 'annotator'. Nothing was added.\n"
            f"Leave out --annotator. If {annotator} filled it, change that column."
        )


def _history(corpus: str, text_ids: Sequence[int]) -> pl.DataFrame:
    history = label_history(corpus, text_ids)
    paths = {each: files.location(each) for each in history["path"].unique()}
    return history.with_columns(pl.col("path").replace(paths))


def _text_ids(
    table: Table, version: CorpusVersion, earlier: Sequence[Draw], raw: bool
) -> list[int | None]:
    keys, corpus = Keys.of(table, raw), version.corpus
    ids, texts = (
        [each for cell in cells for each in spellings(cell)]
        for cells in (keys.ids, keys.texts + keys.repaired)
    )
    current = labels.items_named(version.id, ids, texts).with_columns(is_drawn=False)
    drawn = (draw.texts.with_columns(is_drawn=True).select(current.columns) for draw in earlier)
    deleted = versions.deleted_digests(corpus, [])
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
def relabel(version: CorpusVersion) -> CorpusVersion:
    return store_with_new_labels(version, run_id())


@task("show the agreement on {version.corpus}")
def agreement_on(version: CorpusVersion) -> list[dict[str, object]]:
    return [
        {
            "emotion": row.emotion,
            "texts with two or more votes": row.texts,
            "agreement": row.agreement,
            "Krippendorff's alpha": row.krippendorff_alpha,
        }
        for row in labels.agreement(version.corpus)
    ]
