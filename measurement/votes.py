"""Turning annotators' votes into one label for each text, for estimating a share.

A label is the mean of the text's votes, and not their majority, so that a share does not depend on
how many people voted. A review replaces the votes.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from ..annotation.queries.population import Population, load_votes
from ..annotation.sheets.records import FILE_ANNOTATOR
from ..core.labels import NOT_ANNOTATED
from ..corpora.queries.added_labels import added_labels
from .statistics.annotator_effects import Votes

# The sources of votes, in order of precedence. A label comes from the first source that it has.
_ADDED_BY_PERSON, _ADDED_BY_MODEL, _IN_CORPUS_FILE = range(3)


class EmotionLabels(NamedTuple):
    """One emotion's labels, and the votes behind them."""

    labels: np.ndarray
    """Each text's label from 0 to 1, whether or not it was drawn at random. NaN if it has none."""
    votes: Votes | None
    """None if the labels came without votes."""
    annotators: list[str]
    """The names that `votes.annotators` indexes."""


class LabelReader:
    """Reads a corpus version's labels and votes, from its file and from `add-labels`."""

    def __init__(self, population: Population) -> None:
        self.population = population
        version = population.version
        self._added_answers = added_labels(version.corpus, version.last_sheet_id)

    def for_emotion(self, emotion: str) -> EmotionLabels:
        """Return each text's label for an emotion, with the votes and their annotators."""
        if emotion not in self.population.version.emotions:
            return EmotionLabels(np.full(len(self.population.text_ids), np.nan), None, [])
        gold = self.population.gold(emotion)
        labels = np.where(gold == NOT_ANNOTATED, np.nan, gold)
        answers = self._added_answers.filter(emotion=emotion).join(self._rows_by_text, "text_id")
        votes = self._weighted_votes(emotion, answers.filter(is_review=False))
        if votes.is_empty():
            return EmotionLabels(labels, None, [])

        _assign_means(labels, votes.filter(pl.col("weight_in_label") > 0))
        _assign_means(labels, answers.filter("is_review", "is_decisive"))
        votes = _with_file_as_annotator(votes, labels).sort("row", "annotator")
        annotator_numbers = votes["annotator"].rank("dense").cast(pl.Int64) - 1
        numbered_votes = Votes(
            rows=votes["row"].to_numpy(),
            annotators=annotator_numbers.to_numpy(),
            values=votes["present"].to_numpy(),
            weights_in_label=votes["weight_in_label"].to_numpy(),
        )
        return EmotionLabels(labels, numbered_votes, sorted(votes["annotator"].unique()))

    @cached_property
    def _rows_by_text(self) -> pl.DataFrame:
        """The `row` and `text_id` of every copy of the texts that have added answers."""
        rows = np.flatnonzero(self.population.has_text(self._added_answers["text_id"].to_numpy()))
        return pl.DataFrame({"row": rows, "text_id": self.population.text_ids[rows]})

    def _weighted_votes(self, emotion: str, added_votes: pl.DataFrame) -> pl.DataFrame:
        """Return the added votes and the file's: row, annotator, present, source, weight_in_label."""
        version = self.population.version
        source = pl.when(label_origin="model").then(_ADDED_BY_MODEL).otherwise(_ADDED_BY_PERSON)
        votes = added_votes.select("row", "annotator", "present", source=source)
        # If the corpus has a separate file of votes, use its settled labels and ignore those votes.
        if "votes" not in version.source:
            in_file = load_votes(version, emotion).join(votes, ["row", "annotator"], how="anti")
            votes = pl.concat([votes, in_file.with_columns(source=_IN_CORPUS_FILE)])
        has_precedence = pl.col("source") == pl.col("source").min().over("row")
        return votes.with_columns(weight_in_label=has_precedence / has_precedence.sum().over("row"))


def _assign_means(labels: np.ndarray, answers: pl.DataFrame) -> None:
    """Set the label of each text that has some of these answers to their mean, in place."""
    means = answers.group_by("row").agg(pl.col("present").cast(pl.Float64).mean())
    labels[means["row"].to_numpy()] = means["present"].to_numpy()


def _with_file_as_annotator(votes: pl.DataFrame, labels: np.ndarray) -> pl.DataFrame:
    """Count each label without votes as one vote by the annotator `(file)`."""
    lacks_votes = ~np.isnan(labels)
    lacks_votes[votes["row"].to_numpy()] = False
    of_file = pl.DataFrame({"row": np.flatnonzero(lacks_votes), "present": labels[lacks_votes]})
    of_file = of_file.with_columns(annotator=pl.lit(FILE_ANNOTATOR), weight_in_label=1.0)
    return pl.concat([votes.select(of_file.columns), of_file], how="vertical_relaxed")
