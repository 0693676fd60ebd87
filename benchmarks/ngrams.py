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
    """Ours is the whole detection, newly loaded; theirs is the features alone."""
    data, spec = corpus("goemotions-ekman"), detector_spec("tfidf")
    texts, size = data.items["text"].to_list(), spec.batch_size
    batches = [texts[at : at + size] for at in range(TRAINING_TEXTS, len(texts), size)]
    examples = Examples(texts, data.gold, np.zeros(len(texts), bool)).subset(
        np.arange(TRAINING_TEXTS)
    )
    with TemporaryDirectory() as folder:
        context = Context(data.task, Path(folder))
        spec.train(examples, context)
        ngrams, detector = NGrams.load(context.folder), spec.load(context)
    parts = vectorisers(ngrams.tables)

    def theirs(batch: list[str]) -> sparse.csr_matrix:
        return sparse.hstack([part.transform(batch) for part in parts], format="csr")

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
