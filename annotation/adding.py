"""The steps of `add-labels`: find the returned sheets, and store each one's votes."""

from collections.abc import Sequence
from uuid import UUID

import polars as pl

from ..core.errors import UserError
from ..core.hashing import file_digest
from ..corpora.building.sources import existing_files, files_at
from ..corpora.queries.versions import CorpusVersion
from ..corpora.spec import SourceFile, source_file
from ..workspace import files
from .queries import labels
from .request import AddLabelsRequest
from .sheets import messages
from .sheets.classification import last_digest_at, was_added
from .sheets.corrections import check_replacements, compare_with_history, find_misassigned_sheets
from .sheets.filled import FilledSheet, read_filled_sheet, sheet_location
from .sheets.history import AnnotationHistory
from .sheets.records import StoredSheet


def find_sheets(request: AddLabelsRequest, stored: AnnotationHistory) -> list[SourceFile]:
    """Return the files at the request's path or pattern, in the order in which they were saved.

    That order puts a correction after its original. With `only_new`, files that were added already
    are left out, and it is no mistake if there are none.
    """
    source = source_file(request.file)
    reference = files.absolute_reference(str(source.path))
    if request.only_new and files.is_missing_remotely(reference):
        return []
    local_path = files.local_path(reference)
    paths = files_at(reference) if request.only_new else existing_files(local_path)

    sheets = []
    for path in paths:
        # A file that is named outright keeps its reference, which may be one in the shared store.
        sheet_reference = reference if path == local_path else files.shown_path(path)
        if request.only_new:
            digest = file_digest(path)
            location = sheet_location(sheet_reference, digest)
            if was_added(location, digest, request.annotator, stored.sheets):
                continue
        sheets.append(source.model_copy(update={"path": sheet_reference}))
    return sorted(sheets, key=lambda sheet: files.modified_at(str(sheet.path)))


def add_sheet(
    source: SourceFile,
    version: CorpusVersion,
    request: AddLabelsRequest,
    stored: AnnotationHistory,
    run_id: UUID | None,
) -> list[str]:
    """Store all of a sheet's votes, or none, and update `stored`. The caller holds the corpus's lock.

    Returns:
        Sentences for the user on what the sheet held, and what it changed.

    Raises:
        UserError: The sheet is blank, is not one of this corpus, or could be read in two ways.
    """
    corpus = version.corpus
    stored_sheets = stored.sheets  # As they are before this one.
    sheet = read_filled_sheet(source, version, request, stored)
    if sheet.votes.is_empty():
        return _report_blank_sheet(sheet, request)

    misassigned = find_misassigned_sheets(sheet.votes, sheet.record, stored_sheets, sheet.history)
    withdrawn_ids = _sheets_to_withdraw(misassigned, sheet, request)
    history = sheet.history.filter(~pl.col("sheet_id").is_in(withdrawn_ids))

    votes = compare_with_history(
        sheet.votes, sheet.record, stored_sheets, history, bool(request.undo_corrections)
    )
    check_replacements(votes, sheet, stored_sheets, history, request)
    if withdrawn_ids or not _is_stored_already(votes, sheet, stored_sheets):
        labels.store_sheet(corpus, sheet.record, votes, sheet.texts_by_draw, run_id, withdrawn_ids)
        stored.record(votes, sheet.texts_by_draw.keys(), withdrawn_ids)

    return [
        *messages.describe_contents(sheet, version),
        *messages.describe_changes(votes, sheet.record, stored),
        *messages.describe_misassignment(misassigned, sheet.record, request.reassign, history),
        *messages.describe_caveats(sheet, stored_sheets, request),
    ]


def _report_blank_sheet(sheet: FilledSheet, request: AddLabelsRequest) -> list[str]:
    """Refuse a sheet without labels, unless the request only looks for newly filled ones."""
    if not request.only_new:
        raise UserError(f"{sheet.name} has no labels yet. Fill in its cells with 0 and 1.")
    return [f"{sheet.name} has no labels yet."]


def _sheets_to_withdraw(
    misassigned: Sequence[StoredSheet], sheet: FilledSheet, request: AddLabelsRequest
) -> list[int]:
    """Return the ids of the stored sheets whose answers the user asks to take back."""
    if not request.reassign:
        return []
    if not misassigned:
        raise UserError(
            f"{sheet.name} was not added with these answers under another name or role, so there "
            "is nothing to reassign."
        )
    return [stored.id for stored in misassigned]


def _is_stored_already(
    votes: pl.DataFrame, sheet: FilledSheet, stored_sheets: Sequence[StoredSheet]
) -> bool:
    """Return whether the file is unchanged since it was last added, and changes no answer."""
    is_same_file = last_digest_at(sheet.record.path, stored_sheets) == sheet.record.digest
    return is_same_file and votes["is_repeat"].all()


def agreement_table(corpus: str) -> list[dict[str, object]]:
    """Return the annotators' agreement on each emotion, under the headings that the user sees."""
    return [
        {
            "emotion": row.emotion,
            "texts with two or more votes": row.texts,
            "agreement": row.agreement,
            "Krippendorff's alpha": row.krippendorff_alpha,
        }
        for row in labels.annotator_agreement(corpus)
    ]
