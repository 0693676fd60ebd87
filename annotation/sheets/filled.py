"""Reading a returned file as votes on a corpus's texts. Nothing here stores anything."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ...core.errors import UserError
from ...core.hashing import file_digest
from ...core.labels import normalize_name
from ...core.options import option
from ...corpora.queries.versions import CorpusVersion
from ...corpora.spec import Layout, SourceFile
from ...corpora.table import Table
from ...workspace import files
from ..queries import draws, labels
from ..queries.draws import Draw
from ..request import AddLabelsRequest
from .classification import find_answered_draws, infer_is_review
from .history import AnnotationHistory
from .matching import KnownTexts, RowKeys, TextIndex, apostrophe_variants, match_rows
from .reading import Answers, build_votes, open_sheet, read_annotators, read_answers
from .records import ReturnedSheet, stored_spellings


@dataclass(frozen=True)
class FilledSheet:
    """A returned file whose rows are matched to texts, annotators and draws."""

    name: str
    """The file's name in messages."""
    record: ReturnedSheet
    row_text_ids: list[int | None]
    """Each row's text. It is None for an empty row, and for a deleted text."""
    row_annotators: pl.Series
    answered_draws: list[Draw]
    """The draws whose sheet this is, whole or in part, oldest first."""
    texts_by_draw: dict[int, set[int]]
    """For the id of each of those draws, the ids of its texts that are in the file."""
    asked_emotions: list[str]
    """The emotions that those draws have a column for."""
    answers: Answers
    votes: pl.DataFrame
    """text_id, annotator, emotion and present, for each filled cell, with its draw's codebook_id."""
    history: pl.DataFrame
    """All stored answers on the file's texts, as `label_history` gives them."""


def read_filled_sheet(
    source: SourceFile,
    version: CorpusVersion,
    request: AddLabelsRequest,
    stored: AnnotationHistory,
) -> FilledSheet:
    """Read a file, and work out whose answers it holds, on which texts, and for which draws.

    Raises:
        UserError: A row, a cell, the annotator or the role of the sheet is in doubt.
    """
    layout = request.layout or Layout()
    digest = file_digest(files.local_path(str(source.path)))
    location = sheet_location(str(source.path), digest)
    table = open_sheet(source, layout)
    earlier_draws = stored.draws

    row_text_ids = _match_texts(table, version, stored, bool(layout.raw_texts))
    _check_not_drawn_elsewhere(table, row_text_ids, version.corpus)
    text_ids = list(dict.fromkeys(text_id for text_id in row_text_ids if text_id is not None))
    history = stored.answers_on(text_ids)

    is_review = request.review
    if is_review is None:
        is_review = infer_is_review(text_ids, location, earlier_draws, history, table.name)

    _check_not_assigned_to_another(table, request.annotator, earlier_draws)
    row_annotators = _read_annotators_as_stored(table, request.annotator, stored)

    texts_by_annotator = _group_by_annotator(row_text_ids, row_annotators)
    texts_by_draw = find_answered_draws(texts_by_annotator, earlier_draws, is_review)
    answered_draws = [draw for draw in earlier_draws if draw.id in texts_by_draw]
    asked = list(dict.fromkeys(emotion for draw in answered_draws for emotion in draw.emotions))

    answers = read_answers(table, layout, version.task, asked)
    votes = build_votes(table, row_text_ids, row_annotators, answers.flags)
    return FilledSheet(
        name=table.name,
        record=ReturnedSheet(location, digest, request.label_origin, is_review),
        row_text_ids=row_text_ids,
        row_annotators=row_annotators,
        answered_draws=answered_draws,
        texts_by_draw=texts_by_draw,
        asked_emotions=asked,
        answers=answers,
        votes=_with_codebooks(votes, answered_draws, texts_by_draw),
        history=history,
    )


def _with_codebooks(
    votes: pl.DataFrame, answered_draws: Sequence[Draw], texts_by_draw: dict[int, set[int]]
) -> pl.DataFrame:
    """Add the codebook of the draw that each vote answers: its annotator's, or else the latest."""
    codebook_id = pl.lit(None, pl.Int32)
    for only_of_assignee in (False, True):
        for draw in answered_draws:
            answers_draw = pl.col("text_id").is_in(list(texts_by_draw[draw.id]))
            answers_draw &= pl.col("emotion").is_in(draw.emotions)
            if only_of_assignee:
                answers_draw &= pl.col("annotator") == (draw.annotator or "")
            codebook_id = pl.when(answers_draw).then(draw.codebook_id).otherwise(codebook_id)
    return votes.with_columns(codebook_id=codebook_id)


def sheet_location(reference: str, digest: str) -> str:
    """Return where a sheet is recorded to be. A data frame has no path, so its content names it."""
    if files.holds_data_frame(reference):
        return files.FRAME_SCHEME + digest[:12]
    return files.location(reference)


def _match_texts(
    table: Table, version: CorpusVersion, stored: AnnotationHistory, raw_texts: bool
) -> list[int | None]:
    """Return each row's text, among those of this version and all that were ever drawn.

    A drawn text may have left the corpus while its sheet was out. Its labels are still kept.
    """
    keys = RowKeys.from_table(table, raw_texts)
    item_ids = [spelling for cell in keys.ids for spelling in apostrophe_variants(cell)]
    texts = [
        spelling
        for cell in keys.texts + keys.repaired_texts
        for spelling in apostrophe_variants(cell)
    ]
    current = TextIndex(labels.find_items(version.id, item_ids, texts))
    known = KnownTexts(current, stored.drawn_texts)
    return match_rows(table, keys, known, stored.deleted_digests, version.corpus)


def _check_not_drawn_elsewhere(
    table: Table, row_text_ids: Sequence[int | None], corpus: str
) -> None:
    """Refuse a sheet that was drawn from another corpus with the same texts."""
    text_ids = [text_id for text_id in row_text_ids if text_id is not None]
    corpora = draws.corpora_that_drew(text_ids)
    if not corpora or corpus in corpora or not table.find("id"):
        return
    # A few texts may have been drawn there by coincidence, so it must hold half of some draw.
    on_sheet = set(text_ids)
    for draw in draws.load_draws(corpora[0]):
        if draw.text_ids and 2 * len(draw.text_ids & on_sheet) >= len(draw.text_ids):
            raise UserError(
                f"{table.name} was drawn from {corpora[0]}, not from {corpus}. Nothing was added."
            )


def _check_not_assigned_to_another(
    table: Table, annotator: str | None, earlier_draws: Sequence[Draw]
) -> None:
    """Refuse an annotator's name for a sheet that still bears the name of another assignee."""
    if not annotator:
        return
    assignees = {draw.annotator for draw in earlier_draws if draw.annotator}
    for name in assignees.intersection(read_annotators(table, None)):
        if normalize_name(name) != normalize_name(annotator):
            raise UserError(
                f"{table.name} names {name} in its column 'annotator'. Nothing was added.\n"
                f"Leave out {option('annotator')}. If {annotator} filled it, change that column."
            )


def _read_annotators_as_stored(
    table: Table, annotator: str | None, stored: AnnotationHistory
) -> pl.Series:
    """Return each row's annotator, spelled as on the corpus's earlier sheets."""
    names = read_annotators(table, annotator)
    on_page = [draw.annotator for draw in stored.draws if draw.is_on_page]
    return names.replace(stored_spellings(names.unique().sort().to_list(), stored.sheets, on_page))


def _group_by_annotator(
    row_text_ids: Sequence[int | None], row_annotators: pl.Series
) -> dict[str, set[int]]:
    texts_by_annotator: dict[str, set[int]] = {}
    for annotator, text_id in zip(row_annotators, row_text_ids, strict=True):
        text_ids = texts_by_annotator.setdefault(annotator, set())
        if text_id is not None:
            text_ids.add(text_id)
    return texts_by_annotator
