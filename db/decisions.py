"""Labels and predictions of the labelled texts as arrays, a row a text in the order of their shuffle."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ..core.corpus import ABSENT, NOT_ANNOTATED, PRESENT
from .connection import query
from .corpora import Version
from .evaluations import Evaluation

_TEXTS_AT_A_TIME = 200_000


@dataclass(frozen=True)
class Labels:
    gold: np.ndarray
    groups: np.ndarray
    text_ids: np.ndarray


@dataclass(frozen=True)
class Decisions:
    emotions: list[str]
    guesses: bool
    readable: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray
    """Only where they decide something: for a guesser, or among several labels where one is asked."""


def read_labels(version: Version, n: int) -> Labels:
    columns = ["array_to_string(gold, '', '?')", "text_group || ' '", "text_id || ' '"]
    gold, groups, text_ids = _joined(columns, "store.items WHERE version_id = :id", version.id, n)
    return Labels(_flags(gold).reshape(n, -1), _numbers(groups, int), _numbers(text_ids, int))


def read_decisions(evaluation: Evaluation, single_label: bool) -> Decisions:
    sql = "SELECT emotions, guesses FROM store.detectors WHERE id = :id"
    ((emotions, guesses),) = query(sql, id=evaluation.detector_id)
    several = "cardinality(array_positions(predicted, true)) > 1"
    needed = "true" if guesses else several if single_label else "false"
    columns = [
        "left(readable::text, 1)",
        "array_to_string(predicted, '')",
        f"CASE WHEN {needed} THEN array_to_string(scores, ' ') || ' ' END",
    ]
    rows = "store.scored_items WHERE evaluation_id = :id"
    readable, flags, numbers = _joined(columns, rows, evaluation.id, evaluation.n)
    predicted = _flags(flags).reshape(evaluation.n, len(emotions)) == PRESENT
    scores = np.zeros(predicted.shape, np.float32)
    if numbers:
        given = slice(None) if guesses else predicted.sum(axis=1) > 1
        scores[given] = _numbers(numbers, np.float32).reshape(-1, len(emotions))
    return Decisions(emotions, guesses, _flags(readable) == PRESENT, predicted, scores)


def read_sources(evaluation: Evaluation) -> pl.DataFrame:
    """Each text's id, and the text that it goes back to."""
    sql = """
    SELECT item_id, origin_text_id FROM store.items
    WHERE version_id = :version AND sample_place BETWEEN 1 AND :n ORDER BY sample_place
    """
    rows = [tuple(row) for row in query(sql, version=evaluation.version_id, n=evaluation.n)]
    return pl.DataFrame(rows, {"item_id": pl.String, "origin": pl.Int64}, orient="row")


def _joined(columns: list[str], rows: str, owner: int, n: int) -> list[str]:
    """Each column as one string, which is many times as fast as a Python object for each cell."""
    wanted = ", ".join(f"coalesce(string_agg({c}, '' ORDER BY sample_place), '')" for c in columns)
    sql = f"SELECT {wanted} FROM {rows} AND sample_place > :after AND sample_place <= :last"
    parts = [
        query(sql, id=owner, after=after, last=min(after + _TEXTS_AT_A_TIME, n))[0]
        for after in range(0, n, _TEXTS_AT_A_TIME)
    ]
    return ["".join(column) for column in zip(*parts, strict=True)]


def _flags(letters: str) -> np.ndarray:
    meanings = np.full(128, NOT_ANNOTATED, np.int8)
    meanings[[ord("t"), ord("f")]] = PRESENT, ABSENT
    return meanings[np.frombuffer(letters.encode(), np.uint8)]


def _numbers(spaced: str, kind: type) -> np.ndarray:
    return np.fromstring(spaced, kind, sep=" ")
