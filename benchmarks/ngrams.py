"""The `tfidf` detector against scikit-learn's vectorisers on the same vocabulary."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from affectbench.core.corpus import Examples
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec
from affectbench.models.supervised.ngrams import NGrams, vectorisers
from harness import Row, corpus, timed

TRAINING_TEXTS = 8000


def tfidf_inference() -> list[Row]:
    """Time the whole detection, newly loaded, against scikit-learn's features alone."""
    data = corpus("goemotions-ekman")
    spec = detector_spec("tfidf")
    texts = data.items["text"].to_list()
    starts = range(TRAINING_TEXTS, len(texts), spec.batch_size)
    batches = [texts[start : start + spec.batch_size] for start in starts]
    examples = Examples(
        texts[:TRAINING_TEXTS], data.gold[:TRAINING_TEXTS], np.zeros(TRAINING_TEXTS, bool)
    )
    with TemporaryDirectory() as folder:
        context = Context(data.task, Path(folder))
        spec.train(examples, context)
        ngrams = NGrams.load(context.folder)
        detector = spec.load(context)
    peers = vectorisers(ngrams.vocabularies)

    def theirs(batch: list[str]) -> sparse.csr_matrix:
        return sparse.hstack([peer.transform(batch) for peer in peers], format="csr")

    _, their_seconds = timed(lambda: list(map(theirs, batches)))
    _, seconds = timed(lambda: list(map(detector.detect, batches)))
    differing = sum((ngrams.transform(batch) != theirs(batch)).nnz for batch in batches)
    return [
        Row(
            "tfidf inference",
            their_seconds / seconds,
            3,
            f"{differing} features differ",
            not differing,
        )
    ]
