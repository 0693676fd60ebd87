"""Learning a head from several labelled corpora."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from ...core.corpus import TrainingData
from ...core.labels import NOT_ANNOTATED
from ..calibration import calibrate
from ..encoders.embeddings import Embedders, Encoder
from ..encoders.vectors import Vectors
from .adapting import Adaptation
from .head import Head, described, features

_REGULARIZATION = 100.0  # Strong, as what fits one corpus closely does not carry to another.


@dataclass(frozen=True)
class TrainingCorpus:
    data: TrainingData
    texts: list[str]
    gold: np.ndarray
    """In the order of the head's emotions. Each is annotated for all of the texts, or for none."""


def fit_head(
    lessons: Sequence[TrainingCorpus], emotions: tuple[str, ...], encoders: Sequence[Encoder]
) -> Head:
    """Its spread and its calibration come from leaving out each corpus in turn."""
    embed = Embedders(encoders, Vectors()).embed
    blocks = [embed(each.texts, each.data.language, needed_again=True).blocks for each in lessons]
    standards = [
        np.array(
            [np.mean([b.mean(0) for b in each], 0), np.mean([b.var(0) for b in each], 0) ** 0.5]
        )
        for each in zip(*blocks, strict=True)
    ]
    vectors, golds = [features(each, standards) for each in blocks], [each.gold for each in lessons]
    ridge = _Ridge(vectors, golds)
    everyone = set(range(len(lessons)))
    unseen = [each @ ridge.weights(everyone - {at}) for at, each in enumerate(vectors)]
    spread = np.nanmean([margins.std(axis=0) for margins in unseen], axis=0)
    adapted = np.vstack([Adaptation.to(margins, spread)(margins) for margins in unseen])
    return Head(
        emotions,
        described(encoders),
        [lesson.data for lesson in lessons],
        standards,
        ridge.weights(everyone),
        spread,
        calibrate(adapted, np.vstack(golds), single_label=False),
    )


class _Ridge:
    """Each corpus is centred by itself, so that the head does not learn to tell corpora apart."""

    def __init__(self, vectors: list[np.ndarray], golds: list[np.ndarray]) -> None:
        centred = [each - each.mean(axis=0) for each in vectors]
        self.squares = [each.T @ each for each in centred]
        self.products = [each.T @ gold for each, gold in zip(centred, golds, strict=True)]
        self.annotates = np.array([(gold != NOT_ANNOTATED).all(axis=0) for gold in golds])

    def weights(self, corpora: set[int]) -> np.ndarray:
        """NaN for an emotion that none of these corpora has."""
        weights = np.full(self.products[0].shape, np.nan, np.float32)
        for mask in np.unique(self.annotates.T, axis=0):
            columns = (mask == self.annotates.T).all(axis=1)
            if used := [corpus for corpus in corpora if mask[corpus]]:
                square = np.eye(len(weights), dtype=np.float32) * _REGULARIZATION
                square += sum(self.squares[corpus] for corpus in used)
                product = sum(self.products[corpus][:, columns] for corpus in used)
                weights[:, columns] = solve(square, product, assume_a="pos")
        return weights
