"""The words and the texts behind a share, as the detector sees them. No label corrects these.

In each group, the texts in which the detector found an emotion are compared with the other ones.
"""

import numpy as np
import polars as pl
from scipy import sparse

from ..annotation.queries.population import Population, StoredPredictions
from ..core.words import UNSPACED
from ..corpora.breakdowns import Breakdown
from ..corpora.queries.contents import open_version
from .statistics.log_odds import log_odds_z_scores, similarity_to_the_others

MAX_TEXTS = 20_000
"""Of a larger corpus, a random sample of this size is read."""
_MAX_CHARACTERS = 2000
_MIN_TEXTS_WITH_TERM = 3
_MIN_TEXTS_ON_A_SIDE = 5
_MIN_Z = 1.96
_MAX_TERMS = 10
_MAX_TYPICAL_TEXTS = 3
_LINK_OR_MENTION = r"(?:https?://|www\.)\S+|\S*@\w\S*"
_WORD = rf"[{UNSPACED}]|#?[\w&&[^{UNSPACED}]]+(?:['’-]\w+)*|\p{{Extended_Pictographic}}"
_CLAUSE_END = r"[.,;:!?\n]"
_PLACE = {"emotion": pl.String, "place": pl.Int64, "rank": pl.Int64}
_TERM_SCHEMA = {**_PLACE, "term": pl.String, "texts": pl.Int64, "z": pl.Float64}
_TEXT_SCHEMA = {**_PLACE, "item_key": pl.Int64}


class TextSample:
    """A corpus's texts, or a random sample of them, with the terms that each one has."""

    def __init__(self, population: Population, predictions: StoredPredictions) -> None:
        count = len(population.text_ids)
        random = np.random.default_rng(0)
        self.rows = np.sort(random.choice(count, min(count, MAX_TEXTS), replace=False))
        with open_version(population.version) as contents:
            texts = pl.concat(contents.items("text", rows=self.rows))["text"]
            self.item_keys = contents.keys[self.rows]
        self.clusters = population.duplicate_groups[self.rows]
        self.terms, self.has_term = term_matrix(texts, self.clusters)
        _, originals = np.unique(self.clusters, return_index=True)
        self.background = np.maximum(self.has_term[originals].sum(axis=0), 1)
        self.vectors = _tf_idf(self.has_term, np.log(len(originals) / self.background))
        # NaN where the detector gave no answer.
        self.predicted = {
            emotion: predictions.predicted(emotion)[self.rows] for emotion in predictions.emotions
        }

    def describe(self, breakdown: Breakdown) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return a breakdown's rows of `store.distinctive_terms` and of `store.typical_texts`."""
        texts = pl.DataFrame({"group": breakdown.groups[self.rows], "cluster": self.clusters})
        originals = texts.with_row_index().unique(["group", "cluster"], keep="first").sort("index")
        term_rows, text_rows = [], []
        for (group,), of_group in originals.group_by("group"):
            rows = of_group["index"].to_numpy()
            for emotion, predicted in self.predicted.items():
                found, others = (rows[predicted[rows] == label] for label in (1, 0))
                if len(found) < _MIN_TEXTS_ON_A_SIDE:
                    continue
                terms = self._distinctive_terms(found, others)
                term_rows += [(emotion, group, rank, *term) for rank, term in enumerate(terms, 1)]
                similarities = similarity_to_the_others(self.vectors[found])
                typical = found[np.argsort(-similarities, kind="stable")[:_MAX_TYPICAL_TEXTS]]
                keys = self.item_keys[typical].tolist()
                text_rows += [(emotion, group, rank, key) for rank, key in enumerate(keys, 1)]
        return (
            pl.DataFrame(term_rows, _TERM_SCHEMA, orient="row"),
            pl.DataFrame(text_rows, _TEXT_SCHEMA, orient="row"),
        )

    def _distinctive_terms(
        self, found: np.ndarray, others: np.ndarray
    ) -> list[tuple[str, int, float]]:
        """Return the top terms, each with its texts and z-score. No word is listed twice."""
        if len(others) < _MIN_TEXTS_ON_A_SIDE or len(self.terms) < 2:
            return []
        counts, other_counts = (self.has_term[rows].sum(axis=0) for rows in (found, others))
        z_scores = log_odds_z_scores(counts, other_counts, self.background)
        candidates = np.flatnonzero((z_scores >= _MIN_Z) & (counts >= _MIN_TEXTS_WITH_TERM))
        chosen, used_words = [], set()
        for index in candidates[np.argsort(-z_scores[candidates], kind="stable")]:
            term = self.terms[index]
            if used_words.isdisjoint(term.split()):
                chosen.append((term, int(counts[index]), float(z_scores[index])))
                used_words.update(term.split())
            if len(chosen) == _MAX_TERMS:
                break
        return chosen


def term_matrix(texts: pl.Series, clusters: np.ndarray) -> tuple[list[str], sparse.csr_array]:
    """Return the words and two-word phrases that several clusters have, and a document-term matrix.

    Links and mentions are left out. A phrase comes before the words that are as common as it is,
    so that it wins a tie with them.
    """
    clauses = (
        pl.col("text")
        .str.slice(0, _MAX_CHARACTERS)
        .str.normalize("NFC")
        .str.to_lowercase()
        .str.replace_all(_LINK_OR_MENTION, ".")
        .str.replace_all(_CLAUSE_END, ".")
        .str.split(".")
    )
    words = (
        pl.LazyFrame({"text": texts, "cluster": clusters})
        .with_row_index("row")
        .with_columns(clauses)
        .explode("text")
        .with_row_index("clause")
        .select("row", "cluster", "clause", term=pl.col("text").str.extract_all(_WORD))
        .explode("term")
        .drop_nulls()
    )
    phrase = pl.concat_str("term", pl.col("term").shift(-1), separator=" ")
    is_in_clause = pl.col("clause") == pl.col("clause").shift(-1)
    phrases = words.with_columns(term=pl.when(is_in_clause).then(phrase)).drop_nulls()
    occurrences = (
        pl.concat([phrases, words])
        .unique(["row", "term"])
        .filter(pl.col("cluster").n_unique().over("term") >= _MIN_TEXTS_WITH_TERM)
        .collect()
    )
    terms = sorted(occurrences["term"].unique(), key=lambda term: (" " not in term, term))
    columns = occurrences["term"].cast(pl.Enum(terms)).to_physical().to_numpy()
    positions = (occurrences["row"].to_numpy(), columns)
    return terms, sparse.csr_array((np.ones(len(columns)), positions), (len(texts), len(terms)))


def _tf_idf(has_term: sparse.csr_array, inverse_frequencies: np.ndarray) -> sparse.csr_array:
    """Return each text as a vector of length 1, or of length 0 if it has no informative term."""
    vectors = sparse.csr_array(has_term @ sparse.diags_array(inverse_frequencies))
    lengths = np.sqrt(vectors.power(2).sum(axis=1))
    return sparse.csr_array(sparse.diags_array(1 / np.where(lengths, lengths, 1)) @ vectors)
