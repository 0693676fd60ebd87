"""One side of `blends.py`. It runs under this release and under the first, and prints JSON."""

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

work, given = sys.argv[1], pickle.loads(Path(sys.argv[2]).read_bytes())
texts, gold, language, emotions, vectors = given
task = (getattr(corpus, "DetectionTask", None) or corpus.Task)(language, emotions)
spec, LEARNED = detector_spec("blend"), 8000


def already_embedded(embedder: object, asked: list[str], *_: object, **__: object) -> object:
    """What is asked for is the first of the texts, or those that are scored."""
    rows = slice(len(asked)) if asked == texts[: len(asked)] else slice(LEARNED, None)
    assert asked == texts[rows]
    blocks = [block[rows] for block in vectors[embedder.spec.model]]
    return embeddings.Embedded(blocks, ["ok"] * len(asked), 0.0)


def train(count: int, context: Context) -> None:
    spec.train(corpus.Examples(texts[:count], gold[:count], np.zeros(count, bool)), context)


with TemporaryDirectory() as folder:
    context = Context(task, Path(folder))
    if work == "train":
        embeddings.Embedder.embed = already_embedded
    train(50, context)  # Also loads all that is needed.
    detector, started = spec.load(context), time.perf_counter()
    train(LEARNED, context) if work == "train" else detector.detect(texts[-300:])
    found = {"seconds": time.perf_counter() - started}
    if work == "train":
        said = spec.load(context).detect(texts[LEARNED:]).predicted
        found["macro_f1"] = f1_score(gold[LEARNED:], said, average="macro")
print(json.dumps(found))
