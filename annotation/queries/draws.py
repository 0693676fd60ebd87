"""Reading and storing draws: the texts on each sheet, and every text's inclusion probability.

The warehouse calls an inclusion probability `chance`.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

import numpy as np
import polars as pl

from ...db import tables
from ...db.bulk import copy_frame
from ...db.connection import query, transaction
from ...workspace.files import PAGE_SCHEME
from ..request import DrawRequest, Purpose
from .codebooks import DrawCodebook, store_codebook

_DRAWN_TEXTS_SCHEMA = {
    "text_id": pl.Int64,
    "item_id": pl.String,
    "text": pl.String,
    "chance": pl.Float64,
    "answered": pl.List(pl.String),
    "is_skipped": pl.Boolean,
    "answered_on_page_at": pl.Datetime(time_zone="UTC"),
}


@dataclass(frozen=True)
class Draw:
    """The texts on one sheet. One run of `sample`, a *round*, has a draw for each annotator."""

    id: int
    round_id: int
    """The id of its round's first draw, under which the inclusion probabilities are stored."""
    annotator: str | None
    overlap: float | None
    answered_at: datetime | None
    """When its first labels came back."""
    purpose: Purpose
    emotions: list[str]
    sheet_path: str
    """The path that its sheet was written to, or page://NAME if it is labelled on the page."""
    drawn_at: datetime
    is_replaced: bool
    """Whether another sheet was written to its path before any of its labels came back, or it is the
    top-up sample of a drift alert. Such a draw is not awaited."""
    codebook_id: int | None
    is_revoked: bool
    """Whether it is labelled on the page, and its link was revoked."""
    texts: pl.DataFrame
    """The columns of `_DRAWN_TEXTS_SCHEMA`, in the sheet's order.

    `answered` lists the emotions for which a label has come back. `is_skipped` says whether the
    annotator has skipped the text on the page, where an answer may have followed.
    """

    @property
    def is_on_page(self) -> bool:
        """Whether it is labelled on the annotation page, and not on a sheet."""
        return self.sheet_path.startswith(PAGE_SCHEME)

    @cached_property
    def text_ids(self) -> set[int]:
        """The ids of its texts."""
        return set(self.texts["text_id"])

    @property
    def answered_texts(self) -> pl.DataFrame:
        """The rows of `texts` for which some label has come back."""
        return self.texts.filter(pl.col("answered").list.len() > 0)

    @property
    def is_awaited(self) -> bool:
        """Whether labels are still expected for some of its texts."""
        is_open = not self.is_replaced and not self.is_revoked
        return is_open and len(self.answered_texts) < len(self.texts)


def load_draws(
    corpus: str, ids: Collection[int] | None = None, until_sheet_id: int | None = None
) -> list[Draw]:
    """Return a corpus's draws, oldest first, the replaced ones included.

    Args:
        corpus: The corpus's name.
        ids: The draws to return. None means all.
        until_sheet_id: If given, the answers that came on the page after this sheet are left out.
    """
    sql = """
    SELECT id, coalesce(first_id, id), annotator, overlap, answered_at,
           purpose, emotions, sheet, drawn_at, is_replaced, codebook_id, is_revoked IS TRUE
    FROM store.draws LEFT JOIN store.links ON draw_id = id WHERE corpus = :corpus ORDER BY id
    """
    rows = [row for row in query(sql, corpus=corpus) if ids is None or row.id in ids]
    texts = _drawn_texts([row.id for row in rows], until_sheet_id)
    return [Draw(*row, texts=texts[row.id]) for row in rows]


def _drawn_texts(draw_ids: list[int], until_sheet_id: int | None) -> dict[int, pl.DataFrame]:
    sql = """
    WITH page AS (
        SELECT draw_id, text_id, bool_or(skip_reason IS NOT NULL) AS is_skipped,
               min(sheet_id) FILTER (WHERE is_in_a_version OR NOT is_undone) > :until AS is_late,
               min(responded_at) FILTER (WHERE sheet_id IS NOT NULL) AS answered_at
        FROM store.responses WHERE draw_id = ANY (:ids) GROUP BY 1, 2
    )
    SELECT draw_id, text_id, item_id, text, chance, CASE WHEN is_late THEN '{}' ELSE answered END,
           is_skipped IS TRUE, CASE WHEN is_late IS NOT TRUE THEN answered_at END
    FROM store.drawn_texts LEFT JOIN page USING (draw_id, text_id)
    JOIN store.texts ON id = text_id WHERE draw_id = ANY (:ids) ORDER BY draw_id, place
    """
    rows: dict[int, list[Sequence[object]]] = {draw_id: [] for draw_id in draw_ids}
    for draw_id, *cells in query(sql, ids=draw_ids, until=until_sheet_id):
        rows[draw_id].append(cells)
    return {
        draw_id: pl.DataFrame(cells, _DRAWN_TEXTS_SCHEMA, orient="row")
        for draw_id, cells in rows.items()
    }


def sheet_paths() -> set[str]:
    """Return the paths that the sheets of all corpora were written to."""
    return {sheet for (sheet,) in query("SELECT sheet FROM store.draws")}


def unanswered_sheet_paths() -> dict[int, str]:
    """Map the id of each draw, of any corpus, that is awaited and has no label back to its path."""
    sql = """
    SELECT id, sheet FROM store.draws WHERE NOT is_replaced
      AND NOT EXISTS (SELECT FROM store.drawn_texts WHERE draw_id = id AND answered <> '{}')
    """
    return {draw_id: sheet for draw_id, sheet in query(sql)}


def drawn_text_ids(draws: Sequence[Draw]) -> np.ndarray:
    """Return the distinct ids of these draws' texts, sorted."""
    text_ids = {text_id for draw in draws for text_id in draw.text_ids}
    return np.array(sorted(text_ids), np.int64)


def answered_text_ids(draws: Sequence[Draw]) -> np.ndarray:
    """Return the distinct ids of these draws' texts that came back with a label, sorted."""
    text_ids = {text_id for draw in draws for text_id in draw.answered_texts["text_id"]}
    return np.array(sorted(text_ids), np.int64)


def without_replaced(draws: Sequence[Draw], being_replaced: Collection[int] = ()) -> list[Draw]:
    """Drop the rounds whose sheets are all replaced, counting the draws with these ids as such."""
    kept_rounds = {
        draw.round_id for draw in draws if not draw.is_replaced and draw.id not in being_replaced
    }
    return [draw for draw in draws if draw.round_id in kept_rounds]


def group_into_samples(draws: Sequence[Draw]) -> list[list[Draw]]:
    """Group draws into samples.

    Random rounds for the same emotions top each other up, and so form one sample. Every other
    round stands alone. So does a replaced one, since later rounds took no account of it.
    """
    series: dict[object, list[Draw]] = {}
    random_ids = {draw.id for draw in without_replaced(draws) if draw.purpose == "estimate"}
    for draw in draws:
        key = frozenset(draw.emotions) if draw.id in random_ids else draw.round_id
        series.setdefault(key, []).append(draw)
    return list(series.values())


@dataclass(frozen=True)
class ProbabilityIncreases:
    """How much a round raised each text's inclusion probability.

    Millions of texts share a few values, so each text holds only a small index.
    """

    levels: np.ndarray
    """The distinct increases. The first is 0."""
    level_of_text: np.ndarray
    """For each text, the index of its increase in `levels`."""

    def at(self, rows: slice = slice(None)) -> np.ndarray:
        """Return the increase of each text in these rows."""
        return self.levels[self.level_of_text[rows]]


def load_probability_increases(draw: Draw, text_ids: np.ndarray) -> ProbabilityIncreases:
    """Load how much a draw raised each of these texts' inclusion probability.

    A round's increases are stored under its first draw, so those of its other draws are 0.
    """
    sql = "SELECT added, array_to_string(text_ids, ' ') FROM store.draw_chances WHERE draw_id = :id"
    rows = query(sql, id=draw.id)
    levels = [0.0]
    level_by_id = np.zeros(text_ids.max() + 1, np.min_scalar_type(len(rows)))
    for increase, joined_ids in rows:
        raised_ids = np.fromstring(joined_ids, np.int64, sep=" ")
        level_by_id[raised_ids[raised_ids < len(level_by_id)]] = len(levels)
        levels.append(increase)
    return ProbabilityIncreases(np.array(levels), level_by_id[text_ids])


def corpora_that_drew(text_ids: Sequence[int]) -> list[str]:
    """Return the names of the corpora whose draws have every one of these texts."""
    sql = """
    SELECT corpus FROM store.drawn_texts JOIN store.draws ON id = draw_id WHERE text_id = ANY (:ids)
    GROUP BY 1 HAVING count(DISTINCT text_id) = :count ORDER BY 1
    """
    return [corpus for (corpus,) in query(sql, ids=list(text_ids), count=len(set(text_ids)))]


@dataclass(frozen=True)
class NewSheet:
    """One annotator's part of a round that is about to be stored."""

    path: str
    annotator: str | None
    texts: pl.DataFrame
    """text_id, item_id, text and chance, in order. Only a text newly drawn at random has a chance."""


@dataclass(frozen=True)
class NewRound:
    """A round that is about to be stored."""

    corpus: str
    request: DrawRequest
    sheets: Sequence[NewSheet]
    stratified_by: Sequence[str]
    """The attributes whose groups are the strata."""
    probability_increases: pl.DataFrame
    """text_id and added, for each text whose inclusion probability it raises."""
    codebook: DrawCodebook | None
    is_awaited: bool = True
    """If not, it is stored as replaced, and so counts only if its labels come back."""


@dataclass(frozen=True)
class StoredRound:
    """What storing a round has decided."""

    draw_ids: list[int]
    """The id of each of its sheets' draws."""
    codebook_version: int | None


@contextmanager
def storing_round(
    draw: NewRound, replaced_ids: Sequence[int], run_id: UUID | None
) -> Iterator[StoredRound]:
    """Store a round, and mark the draws that it replaces.

    The block is to write any sheets. If it fails, nothing is stored.
    """
    insert = tables.draws.insert().values(
        corpus=draw.corpus,
        purpose=draw.request.purpose,
        emotions=list(draw.request.emotions),
        overlap=draw.request.overlap,
        strata=list(draw.stratified_by),
        is_replaced=not draw.is_awaited,
        run_id=run_id,
    )
    id_column = tables.draws.c.id
    mark_replaced = (
        tables.draws.update().where(id_column.in_(replaced_ids)).values(is_replaced=True)
    )
    first_id = None
    draw_ids = []
    with transaction() as connection:
        codebook_version = None
        if draw.codebook:
            codebook_id, codebook_version = store_codebook(connection, draw.corpus, draw.codebook)
            insert = insert.values(codebook_id=codebook_id)
        for sheet in draw.sheets:
            row = insert.values(sheet=sheet.path, annotator=sheet.annotator, first_id=first_id)
            draw_id = connection.execute(row.returning(id_column)).scalar_one()
            first_id = first_id or draw_id
            draw_ids.append(draw_id)
            if sheet.path.startswith(PAGE_SCHEME):
                connection.execute(tables.links.insert().values(draw_id=draw_id))
            texts = (
                sheet.texts.drop("text").with_row_index("place", 1).with_columns(draw_id=draw_id)
            )
            copy_frame(connection, "store.drawn_texts", texts)
        if len(draw.probability_increases):
            levels = draw.probability_increases.group_by("added").agg(text_ids="text_id")
            copy_frame(connection, "store.draw_chances", levels.with_columns(draw_id=first_id))
        connection.execute(mark_replaced)
        yield StoredRound(draw_ids, codebook_version)
