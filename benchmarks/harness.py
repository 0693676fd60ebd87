"""The result type, the timer and the test data that the benchmarks of `make bench` share."""

import gc
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import polars as pl

from affectbench.core.corpus import Corpus, DetectionTask
from affectbench.corpora.building.build import build_corpus
from affectbench.corpora.references import corpus_spec
from affectbench.models.base import Context, Detector
from affectbench.models.encoders.vectors import VectorCache
from affectbench.models.registry import detector_spec
from affectbench.workspace.settings import cache_folder

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
T = TypeVar("T")
VECTOR_CACHE = VectorCache(cache_folder() / "benchmark-vectors", 2 * 2**30)
"""A cache that speeds up a second run of the accuracy benchmarks. No timed encoder uses it."""


@dataclass(frozen=True)
class Row:
    """One benchmark's result, which prints as a row of a Markdown table."""

    work: str
    """What was measured, and against which peer."""
    ratio: float
    target: float
    agreement: str
    """How the outputs were checked, in words."""
    agrees: bool
    """Whether they passed that check."""
    at_most: bool = False
    """Whether the target is an upper limit."""

    @property
    def met(self) -> bool:
        """Whether the outputs are right and the ratio is within its target."""
        is_within_target = self.ratio <= self.target if self.at_most else self.ratio >= self.target
        return self.agrees and is_within_target

    def __str__(self) -> str:
        target = f"{'at most' if self.at_most else 'at least'} {self.target:g}"
        outcome = "met" if self.met else "MISSED"
        check = self.agreement if self.agrees else f"FAILED: {self.agreement}"
        return f"| {self.work} | {self.ratio:,.2f} | {target} | {outcome} | {check} |"


def print_table(rows: Iterable[Row]) -> int:
    """Print rows as they come, and return 1 if any misses its target, or else 0."""
    print("| Work | Ratio | Target | | Check |\n|---|--:|---|---|---|", flush=True)
    missed = False
    for row in rows:
        print(row, flush=True)
        missed |= not row.met
    return int(missed)


def timed(work: Callable[[], T]) -> tuple[T, float]:
    """Call a function, and return its result and the seconds that it took."""
    gc.collect()  # One side's garbage must not be collected on the other's time.
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def corpus(name: str) -> Corpus:
    """Read a corpus of the catalog without storing it."""
    return build_corpus(corpus_spec(name))


def texts_of(name: str, count: int | None = None) -> list[str]:
    """Return a corpus's distinct texts, or the first `count` of them."""
    return corpus(name).items["text"].unique(maintain_order=True).to_list()[:count]


def comment_pairs(count: int) -> pl.DataFrame:
    """Make a large corpus by joining random pairs of real comments, with the labels of both."""
    comments = corpus("goemotions-ekman")
    is_first = comments.items["text"].is_first_distinct().to_numpy()
    texts = comments.items["text"].filter(is_first)
    gold = comments.gold[is_first]
    pair_numbers = np.random.default_rng(0).choice(len(texts) ** 2, count, replace=False)
    a, b = np.divmod(pair_numbers, len(texts))
    labels = pl.DataFrame(gold[a] | gold[b], list(comments.task.emotions))
    return labels.with_columns(text=texts[a] + " | " + texts[b])


def load_detector(reference: str, task: DetectionTask, **context: Any) -> Detector:
    """Load the detector that a user gets under this name."""
    return detector_spec(reference).load(Context(task, Path(), **context))
