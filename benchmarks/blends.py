"""`blend` against its first release. Each side is a process of its own, and loading is left out."""

import json
import pickle
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import f1_score

from affectbench.core.corpus import Examples
from affectbench.models.base import Context
from affectbench.models.encoders.embeddings import Embedder
from affectbench.models.registry import detector_spec
from affectbench.workspace.settings import Settings
from harness import KEPT_VECTORS, Row, corpus
from released import RELEASE, released_programs

TEXTS = (
    16_000  # Half are learned from. On fewer of the others, the rare emotions' F1 is mostly noise.
)


def sides(work: str, name: str) -> list[dict[str, float]]:
    """Ours, then theirs."""
    data, file = corpus(name), Settings().folder("bench") / "blend.pickle"
    texts, task = data.items["text"].to_list()[:TEXTS], data.task
    vectors = {
        each.model: Embedder(each, KEPT_VECTORS)
        .embed(texts, [task.language] * len(texts), True)
        .blocks
        for each in (detector_spec("blend").encoders if work == "train" else ())
    }
    given = (texts, data.gold[:TEXTS], task.language, task.emotions, vectors)
    file.write_bytes(pickle.dumps(given))
    arguments = [Path(__file__).with_name("blend_side.py"), work, file]
    return [
        json.loads(subprocess.check_output([python, *arguments], cwd=file.parent))
        for python in (sys.executable, released_programs() / "python")
    ]


@cache
def macro_f1(precision: str) -> float:
    data, spec = corpus("brighter-ptbr"), detector_spec(f"blend,encoders.precision={precision}")
    texts, scored = data.items["text"], data.scored_rows()
    is_dev = (data.items["split"] == "dev").to_numpy()
    with TemporaryDirectory() as folder:
        context = Context(data.task, Path(folder), vectors=KEPT_VECTORS)
        spec.train(
            Examples(texts.to_list(), data.gold, is_dev).subset(np.flatnonzero(~scored)), context
        )
        found = spec.load(context).detect(texts.filter(scored).to_list())
    return f1_score(data.gold[scored], found.predicted, average="macro")


def blend_inference() -> Iterator[Row]:
    ours, theirs = (side["seconds"] for side in sides("detect", "brighter-ptbr"))
    now, exact = macro_f1("auto"), macro_f1("float32")
    agreement = f"macro-F1 {now:.4f}, and {exact:.4f} in 32 bits"
    yield Row(
        f"`blend` inference, against {RELEASE}", theirs / ours, 2, agreement, now > exact - 0.005
    )


def blend_training() -> Iterator[Row]:
    ours, theirs = sides("train", "goemotions-ekman")
    work = f"`blend` training on 8,000 texts without the encoders, against {RELEASE}"
    agreement = f"macro-F1 {ours['macro_f1']:.3f} against {theirs['macro_f1']:.3f}"
    ratio = theirs["seconds"] / ours["seconds"]
    yield Row(work, ratio, 3, agreement, ours["macro_f1"] > theirs["macro_f1"] - 0.02)
