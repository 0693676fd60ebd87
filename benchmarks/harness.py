"""What the rows of `make bench` share."""

import gc
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from affectbench.core.corpus import Corpus, DetectionTask
from affectbench.corpora.build import build_corpus
from affectbench.corpora.references import corpus_spec
from affectbench.models.base import Context, Detector
from affectbench.models.encoders.vectors import Vectors
from affectbench.models.registry import detector_spec
from affectbench.workspace.settings import cache_folder

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
T = TypeVar("T")
KEPT_VECTORS = Vectors(cache_folder() / "benchmark-vectors", 2 * 2**30)
"""For the scores, so that a second run is quick. No timed encoder uses them."""


@dataclass(frozen=True)
class Row:
    work: str
    ratio: float
    target: float
    agreement: str
    agrees: bool
    at_most: bool = False

    @property
    def met(self) -> bool:
        return self.agrees and (
            self.ratio <= self.target if self.at_most else self.ratio >= self.target
        )

    def __str__(self) -> str:
        target = f"{'at most' if self.at_most else 'at least'} {self.target:g}"
        return f"| {self.work} | {self.ratio:,.2f} | {target} | {'met' if self.met else 'MISSED'} | {self.agreement} |"


def timed(work: Callable[[], T]) -> tuple[T, float]:
    gc.collect()  # One side's garbage must not be collected on the other's time.
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def corpus(name: str) -> Corpus:
    return build_corpus(corpus_spec(name))


def texts_of(name: str, count: int | None = None) -> list[str]:
    return corpus(name).items["text"].unique(maintain_order=True).to_list()[:count]


def comment_pairs(count: int) -> pl.DataFrame:
    """Pairs of real comments, each with the labels of both."""
    comments = corpus("goemotions-ekman")
    first = comments.items["text"].is_first_distinct().to_numpy()
    texts, gold = comments.items["text"].filter(first), comments.gold[first]
    a, b = np.divmod(
        np.random.default_rng(0).choice(len(texts) ** 2, count, replace=False), len(texts)
    )
    labels = pl.DataFrame(gold[a] | gold[b], list(comments.task.emotions))
    return labels.with_columns(text=texts[a] + " | " + texts[b])


def loaded(reference: str, task: DetectionTask, **context: Any) -> Detector:
    """The detector that a user gets under that name."""
    return detector_spec(reference).load(Context(task, Path(), **context))
