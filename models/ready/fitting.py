"""Training a head on several labelled corpora, as `make ready` does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from ...core.corpus import TrainingData
from ...core.labels import NOT_ANNOTATED
from ..calibration import calibrate
from ..encoders.embeddings import Embedders, Encoder
from ..encoders.vectors import VectorCache
from .adaptation import Adaptation
from .head import Head, encoder_signatures, head_features

_REGULARIZATION = 100.0  # Strong, as what fits one corpus closely does not carry to another.


@dataclass(frozen=True)
class TrainingCorpus:
    """One corpus's labelled texts, and its description for the head's file."""

    data: TrainingData
    texts: list[str]
    gold: np.ndarray
    """In the order of the head's emotions. Each is annotated for all of the texts, or for none."""


def fit_head(
    corpora: Sequence[TrainingCorpus], emotions: tuple[str, ...], encoders: Sequence[Encoder]
) -> Head:
    """Fit a head by ridge regression, and its spread and calibration by leaving out each corpus."""
    embedders = Embedders(encoders, VectorCache())
    blocks_by_corpus = [
        embedders.embed(corpus.texts, corpus.data.language, needed_again=True).blocks
        for corpus in corpora
    ]
    standardizations = list(map(_pooled_standardization, zip(*blocks_by_corpus, strict=True)))
    features = [head_features(blocks, standardizations) for blocks in blocks_by_corpus]
    golds = [corpus.gold for corpus in corpora]
    ridge = _Ridge(features, golds)

    all_corpora = set(range(len(corpora)))
    held_out_margins = [
        corpus_features @ ridge.weights(all_corpora - {index})
        for index, corpus_features in enumerate(features)
    ]
    spread = np.nanmean([margins.std(axis=0) for margins in held_out_margins], axis=0)
    adapted = np.vstack([Adaptation.fit(margins, spread)(margins) for margins in held_out_margins])
    return Head(
        emotions=emotions,
        encoders=encoder_signatures(encoders),
        training_data=[corpus.data for corpus in corpora],
        standardizations=standardizations,
        weights=ridge.weights(all_corpora),
        spread=spread,
        calibration=calibrate(adapted, np.vstack(golds), single_label=False),
    )


def _pooled_standardization(block_by_corpus: Sequence[np.ndarray]) -> np.ndarray:
    """Return a block's mean and within-corpus standard deviation, weighting the corpora equally."""
    mean = np.mean([block.mean(axis=0) for block in block_by_corpus], axis=0)
    variance = np.mean([block.var(axis=0) for block in block_by_corpus], axis=0)
    return np.array([mean, variance**0.5])


class _Ridge:
    """Ridge regression on any subset of the corpora, from each one's sufficient statistics.

    Each corpus is centred by itself, so that the head does not learn to tell corpora apart.
    """

    def __init__(self, features: list[np.ndarray], golds: list[np.ndarray]) -> None:
        centred = [matrix - matrix.mean(axis=0) for matrix in features]
        self.grams = [matrix.T @ matrix for matrix in centred]
        self.moments = [matrix.T @ gold for matrix, gold in zip(centred, golds, strict=True)]
        self.annotates = np.array([(gold != NOT_ANNOTATED).all(axis=0) for gold in golds])
        """Shape (corpora, emotions)."""

    def weights(self, corpora: set[int]) -> np.ndarray:
        """Return weights of shape (features, emotions). NaN if none of these corpora has the emotion."""
        weights = np.full(self.moments[0].shape, np.nan, np.float32)
        # Emotions that the same corpora annotate share one linear system.
        for annotating in np.unique(self.annotates.T, axis=0):
            used = [corpus for corpus in corpora if annotating[corpus]]
            if not used:
                continue
            columns = (annotating == self.annotates.T).all(axis=1)
            gram = np.eye(len(weights), dtype=np.float32) * _REGULARIZATION
            gram += sum(self.grams[corpus] for corpus in used)
            moments = sum(self.moments[corpus][:, columns] for corpus in used)
            weights[:, columns] = solve(gram, moments, assume_a="pos")
        return weights
