"""Labels and predictions of the labelled texts as arrays, a row a text in the order of their shuffle."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...core.chunked import blocks
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ...corpora.queries.versions import CorpusVersion
from ...db.connection import query
from ...detection.queries.evaluations import Evaluation

_CHUNKS_AT_A_TIME = 5


@dataclass(frozen=True)
class Labels:
    gold: np.ndarray
    """Its emotions are sorted by name, so that their order in a file decides nothing."""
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


def read_labels(version: CorpusVersion, n: int) -> Labels:
    columns = ["array_to_string(gold, '', '?')", "text_group || ' '", "text_id || ' '"]
    by_name, owner = np.argsort(version.emotions), version.id
    labels = Labels(np.empty((n, len(by_name)), np.int8), np.empty(n, np.int32), np.empty(n, int))
    for rows, (gold, groups, ids) in _joined(
        columns, "store.items WHERE version_id = :id", owner, n
    ):
        labels.gold[rows] = _flags(gold).reshape(-1, len(by_name))[:, by_name]
        labels.groups[rows], labels.text_ids[rows] = _numbers(groups, int), _numbers(ids, int)
    return labels


def read_decisions(evaluation: Evaluation, single_label: bool) -> Iterator[Decisions]:
    """A block of texts at a time."""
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
    for block, (readable, flags, numbers) in _joined(columns, rows, evaluation.id, evaluation.n):
        predicted = _flags(flags).reshape(block.stop - block.start, len(emotions)) == PRESENT
        scores = np.zeros(predicted.shape, np.float32)
        if numbers:
            given = slice(None) if guesses else predicted.sum(axis=1) > 1
            scores[given] = _numbers(numbers, np.float32).reshape(-1, len(emotions))
        yield Decisions(emotions, guesses, _flags(readable) == PRESENT, predicted, scores)


def read_sources(evaluation: Evaluation) -> pl.DataFrame:
    """Each text's id, and the text that it goes back to."""
    sql = """
    SELECT item_id, origin_text_id FROM store.items
    WHERE version_id = :version AND sample_place BETWEEN 1 AND :n ORDER BY sample_place
    """
    rows = [tuple(row) for row in query(sql, version=evaluation.version_id, n=evaluation.n)]
    return pl.DataFrame(rows, {"item_id": pl.String, "origin": pl.Int64}, orient="row")


def _joined(columns: list[str], rows: str, owner: int, n: int) -> Iterator[tuple[slice, list[str]]]:
    """For each block, each column as one string: many times as fast as an object for each cell."""
    wanted = ", ".join(f"coalesce(string_agg({c}, '' ORDER BY sample_place), '')" for c in columns)
    sql = f"SELECT {wanted} FROM {rows} AND sample_place > :after AND sample_place <= :last"
    for block in blocks(n, _CHUNKS_AT_A_TIME):
        yield block, list(query(sql, id=owner, after=block.start, last=block.stop)[0])


def _flags(letters: str) -> np.ndarray:
    meanings = np.full(128, NOT_ANNOTATED, np.int8)
    meanings[[ord("t"), ord("f")]] = PRESENT, ABSENT
    return meanings[np.frombuffer(letters.encode(), np.uint8)]


def _numbers(spaced: str, kind: type) -> np.ndarray:
    return np.fromstring(spaced, kind, sep=" ")
