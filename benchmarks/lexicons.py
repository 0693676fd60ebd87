"""Against the EmoAtlas library. Loading is left out on both sides, that of our second process too."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import psutil
from sklearn.metrics import f1_score

from affectbench.core.labels import PLUTCHIK
from affectbench.frames.parsing import Parser
from harness import Row, corpus, loaded, texts_of, timed


@contextmanager
def cores(count: int) -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    for limit in (set(sorted(allowed)[:count]), allowed):
        for thread in psutil.Process().threads():
            os.sched_setaffinity(thread.id, limit)
        if limit is not allowed:
            yield


def lexicons() -> Iterator[Row]:
    from emoatlas_library import library

    tweets, theirs = corpus("stock-tweets-paper"), library("pt")
    texts = tweets.items["text"].to_list()
    with cores(1):
        scores, their_seconds = timed(lambda: [theirs.zscores(text) for text in texts])
    labels = np.array([[each[emotion] > 1.96 for emotion in PLUTCHIK] for each in scores])
    for count, target in ((1, 5), (2, 8)):
        with cores(count):
            ours = loaded("emoatlas", tweets.task)
            ours.use_more_cores().wait_until_loaded()
            found, seconds = timed(lambda ours=ours: ours.detect(texts))
        exact = [len({w for words in each.values() for w in words}) <= 5 for each in found.evidence]
        same = (found.predicted == labels)[exact].all()
        agreement = f"equal labels on the {sum(exact):,} texts where the library does not sample"
        yield Row(
            f"`emoatlas` on {count} core(s), against `zscores()`",
            their_seconds / seconds,
            target,
            agreement,
            same,
        )

    ours = loaded("lexicon", tweets.task)
    found, seconds = timed(lambda: ours.detect(texts))
    f1 = [f1_score(tweets.gold, said, average="macro") for said in (found.predicted, labels)]
    yield Row(
        "`lexicon`, against `zscores()`",
        their_seconds / seconds,
        100,
        f"macro-F1 {f1[0]:.3f} against {f1[1]:.3f}",
        f1[0] > f1[1],
    )


def networks() -> Iterator[Row]:
    from emoatlas_library import library

    texts, theirs, parser = texts_of("covid-pol", 150), library("pt"), Parser("pt")
    expected, their_seconds = timed(
        lambda: [set(theirs.formamentis_network(t, semantic_enrichment="").edges) for t in texts]
    )
    found, seconds = timed(lambda: [network.edges() for network in parser.networks(texts)])
    shared = sum(len(a & b) for a, b in zip(found, expected, strict=True)) / sum(map(len, found))
    # The rest come from negation, and from the library's second parse of each sentence alone.
    yield Row(
        "Networks, against the library",
        their_seconds / seconds,
        25,
        f"{shared:.0%} of our edges are also its",
        shared > 0.8,
    )
