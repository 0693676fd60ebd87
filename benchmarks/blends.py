"""`blend` against its first release, and beside another run.

Each side is a process of its own, and loading is left out.
"""

import json
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from affectbench.core.corpus import Examples
from affectbench.models.base import Context
from affectbench.models.encoders.embeddings import Embedder
from affectbench.models.registry import detector_spec
from affectbench.workspace.settings import Settings
from harness import VECTOR_CACHE, Row, corpus, texts_of
from released import RELEASE, released_programs

# Half are for training. With fewer of the others, the rare emotions' F1 is mostly noise.
TEXTS = 16_000
# `ready` is `blend` with a head that needs no training. Each line of stdin is a list of texts.
TIME_EACH_REQUEST = """
import json, sys, time, affectbench
detector = affectbench.load("ready", "pt")
for line in sys.stdin:
    started = time.perf_counter()
    labels = detector.predict(json.loads(line))["predicted_labels"].to_list()
    print(json.dumps([time.perf_counter() - started, labels]), flush=True)
"""


def run_both_releases(work: str, corpus_name: str) -> list[dict[str, float]]:
    """Return the results of `blend_side.py` under this release, and then under the first."""
    data = corpus(corpus_name)
    texts = data.items["text"].to_list()[:TEXTS]
    language = data.task.language
    vectors = {}
    if work == "train":
        for encoder in detector_spec("blend").encoders:
            embedder = Embedder(encoder, VECTOR_CACHE)
            embedded = embedder.embed(texts, [language] * len(texts), needed_again=True)
            vectors[encoder.model] = embedded.blocks
    file = Settings().folder("bench") / "blend.pickle"
    file.write_bytes(
        pickle.dumps((texts, data.gold[:TEXTS], language, data.task.emotions, vectors))
    )
    arguments = [Path(__file__).with_name("blend_side.py"), work, file]
    return [
        json.loads(subprocess.check_output([python, *arguments], cwd=file.parent))
        for python in (sys.executable, released_programs() / "python")
    ]


@cache
def macro_f1(precision: str) -> float:
    """Return the macro-F1 of `blend` on `brighter-ptbr`, with its encoders in this precision."""
    data = corpus("brighter-ptbr")
    spec = detector_spec(f"blend,encoders.precision={precision}")
    texts = data.items["text"]
    is_scored = data.scored_rows()
    examples = Examples(texts.to_list(), data.gold, (data.items["split"] == "dev").to_numpy())
    with TemporaryDirectory() as folder:
        context = Context(data.task, Path(folder), vectors=VECTOR_CACHE)
        spec.train(examples.subset(np.flatnonzero(~is_scored)), context)
        detections = spec.load(context).detect(texts.filter(is_scored).to_list())
    return f1_score(data.gold[is_scored], detections.predicted, average="macro")


def blend_inference() -> Iterator[Row]:
    """Time detection, and check that the default precision costs no accuracy."""
    ours, theirs = run_both_releases("detect", "brighter-ptbr")
    default_f1 = macro_f1("auto")
    float32_f1 = macro_f1("float32")
    yield Row(
        f"`blend` inference, against {RELEASE}",
        theirs["seconds"] / ours["seconds"],
        2,
        f"macro-F1 {default_f1:.4f}, and {float32_f1:.4f} in 32 bits",
        default_f1 > float32_f1 - 0.005,
    )


def blend_beside_another_run() -> Iterator[Row]:
    """Time detection alone, and while a second process does the same on the same cores."""
    texts = texts_of("brighter-ptbr", 300)
    command = [sys.executable, "-c", TIME_EACH_REQUEST]

    def detect(processes: list[subprocess.Popen[str]], texts: list[str]) -> list[Any]:
        for process in processes:
            print(json.dumps(texts), file=process.stdin, flush=True)
        return [json.loads(process.stdout.readline()) for process in processes]

    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        pair = [stack.enter_context(subprocess.Popen(command, **pipes)) for _ in range(2)]
        detect(pair, texts[:10])
        ((seconds_alone, labels_alone),) = detect(pair[:1], texts)
        together = detect(pair, texts)
    slowest = max(seconds for seconds, _ in together)
    yield Row(
        "`blend` beside a second encoder run, against its speed alone",
        seconds_alone / slowest,
        0.4,
        f"equal labels, at {len(texts) / slowest:.0f} and {len(texts) / seconds_alone:.0f} texts a second",
        all(labels == labels_alone for _, labels in together),
    )


def blend_training() -> Iterator[Row]:
    """Time training on vectors that are already computed."""
    ours, theirs = run_both_releases("train", "goemotions-ekman")
    yield Row(
        f"`blend` training on 8,000 texts without the encoders, against {RELEASE}",
        theirs["seconds"] / ours["seconds"],
        3,
        f"macro-F1 {ours['macro_f1']:.3f} against {theirs['macro_f1']:.3f}",
        ours["macro_f1"] > theirs["macro_f1"] - 0.02,
    )
