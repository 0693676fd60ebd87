"""Which of a corpus's labels may correct a share, and the chance that each text had of one."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from ..core.corpus import NOT_ANNOTATED
from ..db import draws, labels, leaks
from ..db.draws import Draw
from ..db.evaluations import Evaluation
from ..db.population import Population, earliest_texts_around, learned_texts
from ..scoring.draws import looks_sorted
from ..scoring.shares import Evidence, Partition


class Support:
    def __init__(self, population: Population, evaluation: Evaluation, random_labels: bool) -> None:
        self.population, self.evaluation, self.random_labels = population, evaluation, random_labels
        self.draws = draws.draws_of(population.version.corpus)
        self.random_draws = [draw for draw in self.draws if draw.purpose == "estimate"]
        self.added = labels.added_labels(population.version.corpus)
        self.raised = {d.id: draws.added_chances(d, population.text_ids) for d in self.random_draws}
        self.sorted_sheets: set[str] = set()
        """Those that are half done, and not in a random half."""
        self.has_learned = False
        """Whether the detector learned from labels that count."""

    def known(self, emotion: str) -> np.ndarray:
        """Each item's label, however it was chosen, or NaN. Without a majority it is the share of
        the votes, as leaving out the disputed texts would bend the result."""
        gold, emotions = self.population.gold, self.population.version.emotions
        if emotion not in emotions:
            return np.full(len(gold), np.nan)
        own = gold[:, emotions.index(emotion)]
        votes = self.added.filter(emotion=emotion).group_by("text_id").agg(pl.col("present").mean())
        ids = pl.Series(self.population.text_ids)
        tied = ids.replace_strict(
            votes["text_id"], votes["present"], default=np.nan, return_dtype=float
        )
        return np.where(own == NOT_ANNOTATED, tied.to_numpy(), own)

    def evidence(self, emotion: str, known: np.ndarray, scores: np.ndarray) -> Evidence:
        counts, skipped = np.zeros((2, len(known)), bool)
        missed = np.ones(len(known))
        for series in draws.series_of(self.random_draws):
            chances = np.zeros(len(known))
            for draw in series:
                done = draw.texts["answered"].list.contains(emotion)
                if done.any():
                    counts |= self._among(draw.texts.filter(done))
                    is_random = done.all() or not self._is_sorted(draw, done, scores)
                    chances += self.raised[draw.id] * (done.to_numpy().mean() if is_random else 1)
                    skipped |= not is_random and self._among(draw.texts.filter(~done))
            missed *= 1 - np.minimum(chances, 1)
        is_learned = counts & self._learned[1]
        if self.random_labels and (declared := ~np.isnan(known) & ~self._came_from_draws).any():
            missed *= 1 - self._declared_among * declared.sum() / self._declared_among.sum()
            counts, is_learned = counts | declared, is_learned | (declared & self._learned[0])
        self.has_learned |= bool(is_learned.any())
        return Evidence(
            np.where(counts, known, np.nan),
            1 - missed,
            np.where(is_learned, np.nan, scores),
            skipped & ~counts,
        )

    def has_undrawn_labels(self) -> bool:
        return bool(self._undrawn_labelled.any())

    @cached_property
    def _undrawn_labelled(self) -> np.ndarray:
        return (self.population.gold != NOT_ANNOTATED).any(axis=1) & ~self._came_from_draws

    @cached_property
    def _declared_among(self) -> np.ndarray:
        ids, version = self.population.text_ids, self.population.version
        return np.isin(ids, earliest_texts_around(version, ids[self._undrawn_labelled]) or ids)

    def _among(self, texts: pl.DataFrame) -> np.ndarray:
        return np.isin(self.population.text_ids, texts["text_id"].to_numpy())

    def _is_sorted(self, draw: Draw, done: pl.Series, scores: np.ndarray) -> bool:
        """A sheet's rows are in random order, so any first part of it is a random sample too."""
        here = pl.DataFrame({"text_id": self.population.text_ids, "score": scores}).with_row_index()
        rows = draw.texts.with_columns(done=done).join(here, "text_id").unique("text_id")
        text, item_id = pl.col("text"), pl.col("item_id")
        orders = [text.str.to_lowercase(), text.str.len_chars(), item_id, item_id.str.zfill(30)]
        ranks = (rows.select(order.rank()) for order in (*orders, pl.col("index"), pl.col("score")))
        if found := looks_sorted(
            rows["done"].to_numpy(), *(r.to_series().to_numpy() for r in ranks)
        ):
            self.sorted_sheets.add(draw.sheet)
        return found

    @cached_property
    def _came_from_draws(self) -> np.ndarray:
        found = np.zeros(len(self.population.text_ids), bool)
        for draw in self.draws:
            if draw.purpose != "review":
                found |= self._among(draw.texts.filter(pl.col("answered").list.len() > 0))
        return found

    @cached_property
    def _learned(self) -> np.ndarray:
        """Two rows: whether the detector learned from an item, unless by cross-validation; and
        whether it may have done so because the item was drawn. An earlier model is blind to a draw."""
        declared = self.evaluation.declared_versions or ()
        since = learned_texts([*leaks.teacher_versions(self.evaluation), *declared])
        after_the_draw = [
            text_id
            for draw in self.random_draws
            for text_id in draw.texts["text_id"]
            if text_id in since and since[text_id] > draw.drawn_at
        ]
        return np.array(
            [np.isin(self.population.text_ids, ids) for ids in ([*since], after_the_draw)]
        )


def with_whole_groups(evidence: Evidence, known: np.ndarray, partition: Partition) -> Evidence:
    """Where every text of a group has a label, it does not matter how they were chosen."""
    is_whole = (partition.total(np.isnan(known)) == 0)[partition.groups]
    if not is_whole.any():
        return evidence
    return replace(
        evidence,
        labels=np.where(is_whole, known, evidence.labels),
        chances=np.where(is_whole, 1, evidence.chances),
        scores=np.where(is_whole, np.nan, evidence.scores),
        skipped=None if evidence.skipped is None else evidence.skipped & ~is_whole,
    )
