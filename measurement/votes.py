"""Each text's label for a share, and the single votes behind it."""

from functools import cached_property

import numpy as np
import polars as pl

from ..annotation.queries.population import Population, votes_on
from ..annotation.sheets.records import OF_THE_FILE
from ..core.labels import NOT_ANNOTATED
from ..corpora.queries.added_labels import added_labels
from .statistics.annotator_effects import Votes

_PERSON, _MODEL, _FILE = range(3)
"""Of a text's votes, only those of the first kind that it has count in its label."""


class LabelVotes:
    """A label is the mean of its votes, so that it does not depend on how many people voted.

    A review takes their place, and so does a label that the corpus's file gives beside its votes.
    """

    def __init__(self, population: Population) -> None:
        self.population, self._added = population, added_labels(population.version.corpus)

    @cached_property
    def _rows(self) -> pl.DataFrame:
        """Of the items with added labels. A label holds for each copy of its text."""
        rows = np.flatnonzero(self.population.among(self._added["text_id"].to_numpy()))
        return pl.DataFrame({"row": rows, "text_id": self.population.text_ids[rows]})

    def of(self, emotion: str) -> tuple[np.ndarray, Votes | None, list[str]]:
        """Each item's label or NaN, however it was chosen; the votes; and their annotators' names."""
        version = self.population.version
        if emotion not in version.emotions:
            return np.full(len(self.population.text_ids), np.nan), None, []
        gold = self.population.gold(emotion)
        known = np.where(gold == NOT_ANNOTATED, np.nan, gold)
        added = self._added.filter(emotion=emotion).join(self._rows, "text_id")
        votes = self._votes(emotion, added.filter(is_review=False))
        if votes.is_empty():
            return known, None, []

        is_first_kind = pl.col("kind") == pl.col("kind").min().over("row")
        votes = votes.with_columns(part=is_first_kind / is_first_kind.sum().over("row"))
        reviews = added.filter("is_review", "is_decisive")
        for means in (votes.filter(pl.col("part") > 0), reviews):
            means = means.group_by("row").agg(pl.col("present").cast(pl.Float64).mean())
            known[means["row"].to_numpy()] = means["present"].to_numpy()
        has_no_vote = ~np.isnan(known)
        has_no_vote[votes["row"].to_numpy()] = False
        given = pl.DataFrame({"row": np.flatnonzero(has_no_vote), "present": known[has_no_vote]})
        given = given.with_columns(annotator=pl.lit(OF_THE_FILE), part=1.0)
        every = pl.concat([votes.select(given.columns), given], how="vertical_relaxed").sort(
            "row", "annotator"
        )
        numbers = every["annotator"].rank("dense").cast(pl.Int64) - 1
        columns = (every["row"], numbers, every["present"], every["part"])
        return (
            known,
            Votes(*(each.to_numpy() for each in columns)),
            sorted(every["annotator"].unique()),
        )

    def _votes(self, emotion: str, added: pl.DataFrame) -> pl.DataFrame:
        """row, annotator, present and kind."""
        kind = pl.when(label_origin="model").then(_MODEL).otherwise(_PERSON)
        votes = added.select("row", "annotator", "present", kind=kind)
        # Its file gives labels that are settled already.
        if "votes" in self.population.version.source:
            return votes
        stored = votes_on(self.population.version, emotion).join(
            votes, ["row", "annotator"], how="anti"
        )
        return pl.concat([votes, stored.with_columns(kind=_FILE)])
