"""Which of a corpus's labels may correct a share, and the chance that each text had of one."""

from functools import cached_property

import numpy as np
import polars as pl

from ..core.chunked import blocks
from ..core.corpus import NOT_ANNOTATED
from ..db import draws, labels, leaks
from ..db.evaluations import Evaluation
from ..db.population import Population, earliest_texts_around, learned_texts
from ..scoring.draws import is_viral, passed_over
from ..scoring.partition import Partition, filled
from ..scoring.share_tests import share_differences
from ..scoring.shares import Evidence, estimate_shares

_NOT_BY_CHANCE = 0.001


class Support:
    def __init__(self, population: Population, evaluation: Evaluation, random_labels: bool) -> None:
        self.population, self.evaluation, self.random_labels = population, evaluation, random_labels
        self.draws = draws.draws_of(population.version.corpus)
        self.random_draws = [draw for draw in self.draws if draw.purpose == "estimate"]
        asked = (emotion for draw in self.draws for emotion in draw.emotions)
        self.emotions = population.version.emotions or list(dict.fromkeys(asked))
        self.added = labels.added_labels(population.version.corpus).filter("is_decisive")
        self.raised = {d.id: draws.added_chances(d, population.text_ids) for d in self.random_draws}
        self.skipping_sheets: set[str] = set()
        """Those in which rows were passed over."""
        self.has_learned = False
        """Whether the detector learned from labels that count."""
        self.lacks_viral_text = False

    def known(self, emotion: str) -> np.ndarray:
        """Each item's label, however it was chosen, or NaN. Without a majority it is the share of
        the votes, as leaving out the disputed texts would bend the result."""
        if emotion not in self.population.version.emotions:
            return np.full(len(self.population.text_ids), np.nan)
        own = self.population.gold(emotion)
        known = np.where(own == NOT_ANNOTATED, np.nan, own)
        votes = self.added.filter(emotion=emotion).group_by("text_id").agg(pl.col("present").mean())
        tied = (own == NOT_ANNOTATED) & self._among(votes)
        ids = pl.Series(self.population.text_ids[tied])
        known[tied] = ids.replace_strict(
            votes["text_id"], votes["present"], return_dtype=pl.Float64
        )
        return known

    def evidence(self, emotion: str, known: np.ndarray, scores: np.ndarray) -> Evidence:
        """It takes `scores` for its own, and changes them."""
        counts, skipped, chances = self._drawn(emotion)
        is_learned = counts & self._learned[1]
        if self.random_labels and not self.is_contradicted:
            declared, among = ~np.isnan(known) & ~self._came_from_draws, self._declared_among
            part = declared.sum() / among.sum()
            for rows in blocks(len(chances)):
                chances[rows] = 1 - (1 - chances[rows]) * (1 - among[rows] * part)
            counts, is_learned = counts | declared, is_learned | (declared & self._learned[0])
        else:
            # A text may have gone viral since the draw. It stands for itself alone, or is unknown.
            viral = self._viral(labels=len(np.unique(self.population.text_ids[counts])))
            self.lacks_viral_text |= bool((viral & ~counts).any())
            chances[viral] = counts[viral]
        self.has_learned |= bool(is_learned.any())
        scores[is_learned] = np.nan
        return Evidence(np.where(counts, known, np.nan), chances, scores, skipped & ~counts)

    def _viral(self, labels: int) -> np.ndarray:
        ids, copies = self.population.text_ids, self._copies
        return filled(len(ids), lambda at: is_viral(copies[at].astype(int), len(ids), labels), bool)

    def _drawn(self, emotion: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each item: whether its label came back from a random draw, whether it was passed over
        there, and the chance of either."""
        counts, skipped = np.zeros((2, len(self._copies)), bool)
        missed = np.ones(len(counts))
        for series in draws.series_of(self.random_draws):
            reached = {}
            for draw in series:
                if (done := draw.texts["answered"].list.contains(emotion).to_numpy()).any():
                    counts |= self._among(draw.texts.filter(done))
                    if (passed := passed_over(done)).any():
                        skipped |= self._among(draw.texts.filter(passed))
                        self.skipping_sheets.add(draw.sheet)
                    reached[draw.id] = (done | passed).mean()
            for rows in blocks(len(missed)):
                chances = sum(self.raised[key].at(rows) * part for key, part in reached.items())
                missed[rows] *= 1 - np.minimum(chances, 1)
        return counts, skipped, np.subtract(1, missed, out=missed)

    @cached_property
    def is_contradicted(self) -> bool:
        """Whether the labels that are said to be random differ from the drawn ones beyond chance."""
        whole, population = np.zeros(len(self._copies), np.int8), self.population
        for emotion in population.version.emotions if self.random_draws else ():
            known, (counts, skipped, chances) = self.known(emotion), self._drawn(emotion)
            declared = ~np.isnan(known) & ~self._came_from_draws
            if counts.any() and declared.any() and declared.mean() < 1:
                labels = np.where([counts, declared], known, np.nan).ravel()
                both = Evidence(
                    labels,
                    np.concatenate([chances * self._declared_among, self._declared_among]),
                    np.zeros(len(labels)),
                    np.concatenate([skipped, whole == 1]),
                )
                units = (np.tile(each, 2) for each in (population.duplicates, population.clusters))
                shares = estimate_shares(
                    both, Partition(np.concatenate([whole, whole + 1]), *units)
                )
                if (
                    share_differences(shares, np.array([0]), np.array([1])).p_value[0]
                    < _NOT_BY_CHANCE
                ):
                    return True
        return False

    @cached_property
    def _copies(self) -> np.ndarray:
        copies = np.bincount(self.population.text_ids)
        return copies.astype(np.min_scalar_type(copies.max()))[self.population.text_ids]

    def has_undrawn_labels(self) -> bool:
        return bool(self._undrawn_labelled.any())

    @cached_property
    def _undrawn_labelled(self) -> np.ndarray:
        is_labelled = np.zeros(len(self.population.text_ids), bool)
        for emotion in self.population.version.emotions:
            is_labelled |= self.population.gold(emotion) != NOT_ANNOTATED
        return is_labelled & ~self._came_from_draws

    @cached_property
    def _declared_among(self) -> np.ndarray:
        ids, version = self.population.text_ids, self.population.version
        earliest = earliest_texts_around(version, ids[self._undrawn_labelled])
        return self.population.among(earliest) if len(earliest) else np.ones(len(ids), bool)

    def _among(self, texts: pl.DataFrame) -> np.ndarray:
        return self.population.among(texts["text_id"].to_numpy())

    @cached_property
    def _came_from_draws(self) -> np.ndarray:
        found = np.zeros(len(self.population.text_ids), bool)
        for draw in self.draws:
            if draw.purpose != "review":
                found |= self._among(draw.came_back)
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
        return np.array([self.population.among(ids) for ids in ([*since], after_the_draw)])


def fill_whole_groups(evidence: Evidence, known: np.ndarray, is_whole: np.ndarray) -> None:
    """Where every text of a group has a label, it does not matter how they were chosen."""
    np.copyto(evidence.labels, known, where=is_whole)
    evidence.chances[is_whole], evidence.scores[is_whole] = 1, np.nan
    if evidence.skipped is not None:
        evidence.skipped[is_whole] = False
