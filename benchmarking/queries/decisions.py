"""Reading labels and predictions as arrays, with a row for each labelled text in shuffled order."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from ...core.detections import READABLE_STATUSES
from ...corpora.queries.contents import open_version
from ...corpora.queries.versions import CorpusVersion, get_version
from ...db.connection import query
from ...detection.queries.evaluations import Evaluation
from ...detection.queries.predictions import read_predictions


@dataclass(frozen=True)
class Labels:
    """The gold labels of the scored texts, with each text's group and id."""

    rows: np.ndarray
    """Each text's row in its corpus version."""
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
    with open_version(version) as contents:
        rows = contents.shuffled(contents.scored_rows(labelled=True))[:n].astype(np.int32)
        return Labels(
            rows=rows,
            gold=contents.labels_by_row[:, np.argsort(version.emotions)][rows],
            groups=contents.text_groups()[rows] + 1,
            text_ids=contents.text_ids(rows),
        )


def read_decisions(
    version: CorpusVersion, evaluation: Evaluation, rows: np.ndarray
) -> Iterator[Decisions]:
    """Yield an evaluation's predictions for some of its version's rows, a block at a time."""
    sql = "SELECT emotions, guesses FROM store.detectors WHERE id = :id"
    ((emotions, guesses),) = query(sql, id=evaluation.detector_id)
    width = len(emotions)
    columns: dict[str, tuple[str, Any]] = {
        "readable": ("status = ANY (ARRAY['" + "', '".join(READABLE_STATUSES) + "'])", pl.Boolean),
        "predicted": ("predicted", pl.Array(pl.Boolean, width)),
    }
    if guesses or version.single_label:
        matter = "true" if guesses else "cardinality(array_positions(predicted, true)) > 1"
        scores = f"CASE WHEN {matter} THEN scores ELSE array_fill(0::real, ARRAY[{width}]) END"
        columns["scores"] = (scores, pl.Array(pl.Float32, width))
    with open_version(version) as contents:
        for block in read_predictions(contents, evaluation.detector_id, rows, columns):
            assert not block["readable"].has_nulls(), "Validation has seen every prediction."
            predicted = block["predicted"].to_numpy()
            no_scores = np.zeros(predicted.shape, np.float32)
            yield Decisions(
                emotions=emotions,
                guesses=guesses,
                readable=block["readable"].to_numpy(),
                predicted=predicted,
                scores=block["scores"].to_numpy() if "scores" in columns else no_scores,
            )


def read_origins(evaluation: Evaluation) -> pl.DataFrame:
    """Return each scored item's id, and the id of the original text that it derives from."""
    with open_version(get_version(evaluation.version_id)) as contents:
        rows = contents.shuffled(contents.scored_rows(labelled=True))[: evaluation.n]
        items = pl.concat(contents.items("item_id", "origin_text_id", rows=rows))
    return items.rename({"origin_text_id": "origin"})
