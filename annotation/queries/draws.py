"""The texts that were drawn for labelling, and every text's chance of that."""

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
from ..request import Purpose, SampleRequest


@dataclass(frozen=True)
class Draw:
    """The texts on one sheet. A sample that is dealt to several annotators has a `Draw` for each."""

    id: int
    first_id: int
    """Of the first sheet that was drawn with it, which has the chances."""
    annotator: str | None
    overlap: float | None
    answered_at: datetime | None
    purpose: Purpose
    emotions: list[str]
    sheet: str
    drawn_at: datetime
    is_replaced: bool
    """Whether another sheet was written to its path before any of its labels came back."""
    texts: pl.DataFrame
    """In the sheet's order: text_id, item_id, text, chance, and answered, the emotions that came back."""

    @cached_property
    def text_ids(self) -> set[int]:
        return set(self.texts["text_id"])

    @property
    def came_back(self) -> pl.DataFrame:
        return self.texts.filter(pl.col("answered").list.len() > 0)

    @property
    def is_awaited(self) -> bool:
        return not self.is_replaced and len(self.came_back) < len(self.texts)


def draws_of(corpus: str) -> list[Draw]:
    """Oldest first."""
    schema = {"text_id": pl.Int64, "item_id": pl.String, "text": pl.String}
    schema |= {"chance": pl.Float64, "answered": pl.List(pl.String)}

    def texts(draw_id: int) -> pl.DataFrame:
        sql = """
        SELECT text_id, item_id, text, chance, answered FROM store.drawn_texts
        JOIN store.texts ON id = text_id WHERE draw_id = :id ORDER BY place
        """
        return pl.DataFrame([tuple(row) for row in query(sql, id=draw_id)], schema, orient="row")

    sql = """
    SELECT id, coalesce(first_id, id), annotator, overlap, answered_at,
           purpose, emotions, sheet, drawn_at, is_replaced
    FROM store.draws WHERE corpus = :corpus ORDER BY id
    """
    return [Draw(*row, texts=texts(row.id)) for row in query(sql, corpus=corpus)]


def sheet_paths() -> set[str]:
    """Where the sheets of all corpora were written."""
    return {sheet for (sheet,) in query("SELECT sheet FROM store.draws")}


def unanswered_sheets() -> dict[int, str]:
    """The path of each draw, from any corpus, that is awaited and has no label back."""
    sql = """
    SELECT id, sheet FROM store.draws WHERE NOT is_replaced
      AND NOT EXISTS (SELECT FROM store.drawn_texts WHERE draw_id = id AND answered <> '{}')
    """
    return {draw_id: sheet for draw_id, sheet in query(sql)}


def standing(draws: Sequence[Draw], being_replaced: Collection[int] = ()) -> list[Draw]:
    """Without the draws of which every sheet is replaced."""
    kept = {d.first_id for d in draws if not d.is_replaced and d.id not in being_replaced}
    return [draw for draw in draws if draw.first_id in kept]


def series_of(draws: Sequence[Draw]) -> list[list[Draw]]:
    """Random draws for the same emotions top each other up. Every other draw stands alone, and so
    does a replaced one, since later draws took no account of it.
    """
    series: dict[object, list[Draw]] = {}
    topped_up = {draw.id for draw in standing(draws) if draw.purpose == "estimate"}
    for draw in draws:
        key = frozenset(draw.emotions) if draw.id in topped_up else draw.first_id
        series.setdefault(key, []).append(draw)
    return list(series.values())


@dataclass(frozen=True)
class AddedChances:
    """Most texts share theirs with many others."""

    levels: np.ndarray
    of_text: np.ndarray

    def at(self, rows: slice = slice(None)) -> np.ndarray:
        return self.levels[self.of_text[rows]]


def added_chances(draw: Draw, text_ids: np.ndarray) -> AddedChances:
    """By how much the draw raised the chance of each of these texts."""
    sql = "SELECT added, array_to_string(text_ids, ' ') FROM store.draw_chances WHERE draw_id = :id"
    rows = query(sql, id=draw.id)
    by_id = np.zeros(text_ids.max() + 1, np.min_scalar_type(len(rows)))
    for level, (_, listed) in enumerate(rows, 1):
        raised = np.fromstring(listed, np.int64, sep=" ")
        by_id[raised[raised < len(by_id)]] = level
    return AddedChances(np.array([0.0, *(added for added, _ in rows)]), by_id[text_ids])


def corpora_that_drew(text_ids: Sequence[int]) -> list[str]:
    """Those that drew every one of these texts."""
    sql = """
    SELECT corpus FROM store.drawn_texts JOIN store.draws ON id = draw_id WHERE text_id = ANY (:ids)
    GROUP BY 1 HAVING count(DISTINCT text_id) = :count ORDER BY 1
    """
    return [corpus for (corpus,) in query(sql, ids=list(text_ids), count=len(set(text_ids)))]


@dataclass(frozen=True)
class NewSheet:
    path: str
    annotator: str | None
    texts: pl.DataFrame
    """In the sheet's order: text_id, item_id, and chance, which is null unless it was drawn at random."""


@dataclass(frozen=True)
class NewDraw:
    corpus: str
    request: SampleRequest
    sheets: Sequence[NewSheet]
    strata: Sequence[str]
    raised: pl.DataFrame
    """text_id and added, for each text whose chance it raises."""


@contextmanager
def storing(draw: NewDraw, replaced: Sequence[int], run_id: UUID | None) -> Iterator[None]:
    """Stores a draw in place of the `replaced` ones, unless the block that writes its sheets fails."""
    draws, request, first_id = tables.draws, draw.request, None
    shared = draws.insert().values(
        corpus=draw.corpus,
        purpose=request.purpose,
        emotions=list(request.emotions),
        overlap=request.overlap,
        strata=list(draw.strata),
        run_id=run_id,
    )
    with transaction() as connection:
        for sheet in draw.sheets:
            row = shared.values(sheet=sheet.path, annotator=sheet.annotator, first_id=first_id)
            draw_id = connection.execute(row.returning(draws.c.id)).scalar_one()
            first_id = first_id or draw_id
            texts = sheet.texts.with_row_index("place", 1).with_columns(draw_id=draw_id)
            copy_frame(connection, "store.drawn_texts", texts)
        if len(draw.raised):
            raised = draw.raised.group_by("added").agg(text_ids="text_id")
            copy_frame(connection, "store.draw_chances", raised.with_columns(draw_id=first_id))
        connection.execute(draws.update().where(draws.c.id.in_(replaced)).values(is_replaced=True))
        yield
