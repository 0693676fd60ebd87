"""Reading labels and predictions as arrays, with a row for each labelled text in shuffled order."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...core.chunked import chunk_slices
from ...core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from ...corpora.queries.versions import CorpusVersion
from ...db.connection import query
from ...detection.queries.evaluations import Evaluation

_CHUNKS_PER_BLOCK = 5


@dataclass(frozen=True)
class Labels:
    """The gold labels of the scored texts, with each text's group and id."""

    gold: np.ndarray
    """Its columns are sorted by emotion, so that their order in a file affects no result."""
    groups: np.ndarray
    text_ids: np.ndarray


@dataclass(frozen=True)
class Decisions:
    """A detector's stored output for a block of texts, with its own emotions as the columns."""

    emotions: list[str]
    guesses: bool
    """Whether the detector guesses at random, so that its scores are its rates of guessing."""
    readable: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray
    """Zero unless they matter: for a random guesser, or to pick one of several predicted labels."""


def read_labels(version: CorpusVersion, n: int) -> Labels:
    """Read the labels of the first `n` labelled texts of a version's shuffle."""
    columns = ["array_to_string(gold, '', '?')", "text_group || ' '", "text_id || ' '"]
    source = "store.items WHERE version_id = :id"
    by_name = np.argsort(version.emotions)
    labels = Labels(
        gold=np.empty((n, len(by_name)), np.int8),
        groups=np.empty(n, np.int32),
        text_ids=np.empty(n, int),
    )
    for block, (gold, groups, text_ids) in _concatenated_columns(columns, source, version.id, n):
        labels.gold[block] = _parse_flags(gold).reshape(-1, len(by_name))[:, by_name]
        labels.groups[block] = _parse_numbers(groups, int)
        labels.text_ids[block] = _parse_numbers(text_ids, int)
    return labels


def read_decisions(evaluation: Evaluation, single_label: bool) -> Iterator[Decisions]:
    """Yield an evaluation's predictions, a block of texts at a time."""
    sql = "SELECT emotions, guesses FROM store.detectors WHERE id = :id"
    ((emotions, guesses),) = query(sql, id=evaluation.detector_id)
    if guesses:
        needs_scores = "true"
    elif single_label:
        needs_scores = "cardinality(array_positions(predicted, true)) > 1"
    else:
        needs_scores = "false"
    columns = [
        "left(readable::text, 1)",
        "array_to_string(predicted, '')",
        f"CASE WHEN {needs_scores} THEN array_to_string(scores, ' ') || ' ' END",
    ]
    source = "store.scored_items WHERE evaluation_id = :id"
    for block, strings in _concatenated_columns(columns, source, evaluation.id, evaluation.n):
        readable, flags, numbers = strings
        predicted = _parse_flags(flags).reshape(block.stop - block.start, len(emotions)) == PRESENT
        scores = np.zeros(predicted.shape, np.float32)
        if numbers:
            rows_with_scores = slice(None) if guesses else predicted.sum(axis=1) > 1
            parsed = _parse_numbers(numbers, np.float32)
            scores[rows_with_scores] = parsed.reshape(-1, len(emotions))
        yield Decisions(
            emotions=emotions,
            guesses=guesses,
            readable=_parse_flags(readable) == PRESENT,
            predicted=predicted,
            scores=scores,
        )


def read_origins(evaluation: Evaluation) -> pl.DataFrame:
    """Return each scored item's id, and the id of the original text that it derives from."""
    sql = """
    SELECT item_id, origin_text_id FROM store.items
    WHERE version_id = :version AND sample_place BETWEEN 1 AND :n ORDER BY sample_place
    """
    rows = [tuple(row) for row in query(sql, version=evaluation.version_id, n=evaluation.n)]
    return pl.DataFrame(rows, {"item_id": pl.String, "origin": pl.Int64}, orient="row")


def _concatenated_columns(
    columns: list[str], source: str, source_id: int, n: int
) -> Iterator[tuple[slice, list[str]]]:
    """Yield each block of the first `n` texts, with each column's cells joined into one string.

    Parsing such strings is many times as fast as fetching a Python object for each cell.

    Args:
        columns: SQL expressions of the type text.
        source: A table and a WHERE clause with the parameter `:id`.
        source_id: The value of that parameter.
        n: The number of texts.
    """
    selected = ", ".join(
        f"coalesce(string_agg({column}, '' ORDER BY sample_place), '')" for column in columns
    )
    sql = f"SELECT {selected} FROM {source} AND sample_place > :after AND sample_place <= :last"
    for block in chunk_slices(n, _CHUNKS_PER_BLOCK):
        yield block, list(query(sql, id=source_id, after=block.start, last=block.stop)[0])


def _parse_flags(letters: str) -> np.ndarray:
    """Read "t" as PRESENT, "f" as ABSENT, and any other letter as NOT_ANNOTATED."""
    label_of_letter = np.full(128, NOT_ANNOTATED, np.int8)
    label_of_letter[ord("t")] = PRESENT
    label_of_letter[ord("f")] = ABSENT
    return label_of_letter[np.frombuffer(letters.encode(), np.uint8)]


def _parse_numbers(spaced: str, dtype: type) -> np.ndarray:
    return np.fromstring(spaced, dtype, sep=" ")
