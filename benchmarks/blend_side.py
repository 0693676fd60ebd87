"""Time `blend` for `blends.py`, and print the result as JSON: `train` or `detect`, then a pickle.

It runs under this release and under the first, so it uses only names that both have, or tries both.
"""

import json
import pickle
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import f1_score

from affectbench.core import corpus
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec

try:
    from affectbench.models.encoders import embeddings
except ImportError:
    from affectbench.models import embeddings

TRAINING_TEXTS = 8000
work = sys.argv[1]
texts, gold, language, emotions, vectors = pickle.loads(Path(sys.argv[2]).read_bytes())
task_class = getattr(corpus, "DetectionTask", None) or corpus.Task
spec = detector_spec("blend")


def precomputed_vectors(embedder: object, requested: list[str], *_: object, **__: object) -> object:
    """Stand in for `Embedder.embed`, which is asked for the first texts or for the scored ones."""
    is_training = requested == texts[: len(requested)]
    rows = slice(len(requested)) if is_training else slice(TRAINING_TEXTS, None)
    assert requested == texts[rows]
    blocks = [block[rows] for block in vectors[embedder.spec.model]]
    return embeddings.Embedded(blocks, ["ok"] * len(requested), 0.0)


def train(count: int, context: Context) -> None:
    """Train on the first texts."""
    spec.train(corpus.Examples(texts[:count], gold[:count], np.zeros(count, bool)), context)


with TemporaryDirectory() as folder:
    context = Context(task_class(language, emotions), Path(folder))
    if work == "train":
        embeddings.Embedder.embed = precomputed_vectors
    train(50, context)  # This also imports and loads all that is needed.
    detector = spec.load(context)
    started = time.perf_counter()
    if work == "train":
        train(TRAINING_TEXTS, context)
    else:
        detector.detect(texts[-300:])
    result = {"seconds": time.perf_counter() - started}
    if work == "train":
        predicted = spec.load(context).detect(texts[TRAINING_TEXTS:]).predicted
        result["macro_f1"] = f1_score(gold[TRAINING_TEXTS:], predicted, average="macro")
print(json.dumps(result))
