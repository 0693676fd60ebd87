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

work, (texts, gold, language, emotions) = sys.argv[1], pickle.loads(Path(sys.argv[2]).read_bytes())
task = (getattr(corpus, "DetectionTask", None) or corpus.Task)(language, emotions)
spec, rows = detector_spec("blend"), {text: row for row, text in enumerate(texts)}


def made_up(embedder: object, asked: list[str], *_: object, **__: object) -> object:
    """Noise that hints at the labels, in the encoder's own shapes."""
    widths = [2304, 2304] if embedder.spec.cues else [1536]
    blocks = [
        VECTORS[[rows[text] for text in asked], n * 2304 :][:, :w]
        for n, w in enumerate(widths, len(widths) - 1)
    ]
    return embeddings.Embedded(blocks, ["ok"] * len(asked), 0.0)


def train(count: int, context: Context) -> None:
    spec.train(corpus.Examples(texts[:count], gold[:count], np.zeros(count, bool)), context)


with TemporaryDirectory() as folder:
    context = Context(task, Path(folder))
    if work == "train":
        random = np.random.default_rng(0)
        VECTORS = random.standard_normal((len(texts), 3 * 2304), np.float32)
        VECTORS += gold @ random.standard_normal((len(emotions), 3 * 2304), np.float32) / 20
        embeddings.Embedder.embed = made_up
    train(50, context)  # Also loads all that is needed.
    detector, started = spec.load(context), time.perf_counter()
    train(8000, context) if work == "train" else detector.detect(texts[-300:])
    found = {"seconds": time.perf_counter() - started}
    if work == "train":
        said = spec.load(context).detect(texts[8000:]).predicted
        found["macro_f1"] = f1_score(gold[8000:], said, average="macro")
print(json.dumps(found))
