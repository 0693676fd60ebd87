"""The `tfidf` detector against scikit-learn's vectorisers on the same vocabulary."""

from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from affectbench.core.corpus import Examples
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec
from affectbench.models.supervised.ngrams import NGrams
from harness import Row, corpus, timed

TRAINING_TEXTS = 8000


def tfidf_inference() -> list[Row]:
    """Ours is the whole detection, newly loaded each time; theirs is the features alone."""
    data, spec = corpus("goemotions-ekman"), detector_spec("tfidf")
    texts, size = data.items["text"].to_list(), spec.batch_size
    batches = [texts[at : at + size] for at in range(TRAINING_TEXTS, len(texts), size)]
    examples = Examples(texts, data.gold, np.zeros(len(texts), bool)).subset(
        np.arange(TRAINING_TEXTS)
    )
    with TemporaryDirectory() as folder:
        context = Context(data.task, Path(folder))
        spec.train(examples, context)
        ngrams, detectors = NGrams.load(context.folder), [spec.load(context) for _ in range(3)]

    def theirs(batch: list[str]) -> sparse.csr_matrix:
        return sparse.hstack([part.transform(batch) for part in ngrams.parts], format="csr")

    ratios = [
        timed(lambda: list(map(theirs, batches)))[1]
        / timed(lambda own=own: list(map(own.detect, batches)))[1]
        for own in detectors
    ]
    differing = sum((ngrams.transform(batch) != theirs(batch)).nnz for batch in batches)
    return [
        Row("tfidf inference", median(ratios), 3, f"{differing} features differ", not differing)
    ]
