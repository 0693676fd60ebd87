"""Lexicon detectors and networks against the EmoAtlas library, without any time for loading."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import psutil
from sklearn.metrics import f1_score

from affectbench.core.labels import PLUTCHIK
from affectbench.frames.parsing import Parser
from harness import Row, corpus, load_detector, texts_of, timed


def set_affinity(cores: set[int]) -> None:
    """Confine all of this process's threads to these cores."""
    for thread in psutil.Process().threads():
        os.sched_setaffinity(thread.id, cores)


@contextmanager
def limited_cores(count: int) -> Iterator[None]:
    """Run the block on this many cores."""
    allowed = os.sched_getaffinity(0)
    set_affinity(set(sorted(allowed)[:count]))
    try:
        yield
    finally:
        set_affinity(allowed)


def lexicons() -> Iterator[Row]:
    """Time `emoatlas` and `lexicon` against the library's z-scores."""
    from emoatlas_library import library

    tweets = corpus("stock-tweets-paper")
    theirs = library("pt")
    texts = tweets.items["text"].to_list()
    with limited_cores(1):
        scores, their_seconds = timed(lambda: [theirs.zscores(text) for text in texts])
    labels = np.array([[z_scores[emotion] > 1.96 for emotion in PLUTCHIK] for z_scores in scores])
    for count, target in ((1, 5), (2, 8)):
        with limited_cores(count):
            ours = load_detector("emoatlas", tweets.task)
            ours.batches.use_more_cores().wait_until_loaded()
            detections, seconds = timed(lambda ours=ours: ours.detect(texts))
        # With more than five emotion words, the library estimates its null model by sampling.
        exact = [len(set().union(*evidence.values())) <= 5 for evidence in detections.evidence]
        same = (detections.predicted == labels)[exact].all()
        agreement = f"equal labels on the {sum(exact):,} texts where the library does not sample"
        yield Row(
            f"`emoatlas` on {count} core(s), against `zscores()`",
            their_seconds / seconds,
            target,
            agreement,
            same,
        )

    ours = load_detector("lexicon", tweets.task)
    detections, seconds = timed(lambda: ours.detect(texts))
    our_f1 = f1_score(tweets.gold, detections.predicted, average="macro")
    their_f1 = f1_score(tweets.gold, labels, average="macro")
    yield Row(
        "`lexicon`, against `zscores()`",
        their_seconds / seconds,
        100,
        f"macro-F1 {our_f1:.3f} against {their_f1:.3f}",
        our_f1 > their_f1,
    )


def networks() -> Iterator[Row]:
    """Time the parsing of texts into forma mentis networks."""
    from emoatlas_library import library

    texts = texts_of("covid-pol", 150)
    theirs = library("pt")
    parser = Parser("pt")
    expected, their_seconds = timed(
        lambda: [set(theirs.formamentis_network(t, semantic_enrichment="").edges) for t in texts]
    )
    edges, seconds = timed(lambda: [network.edges() for network in parser.networks(texts)])
    shared = sum(len(a & b) for a, b in zip(edges, expected, strict=True)) / sum(map(len, edges))
    # The rest come from negation, and from the library's second parse of each sentence alone.
    yield Row(
        "Networks, against the library",
        their_seconds / seconds,
        25,
        f"{shared:.0%} of our edges are also its",
        shared > 0.8,
    )
