"""What `ready` scores on corpora that it has not seen, and what labels add: `make curves`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from ready_head import CORPORA, build

from affectbench.core.corpus import Corpus, Examples
from affectbench.core.labels import NOT_ANNOTATED, PRESENT
from affectbench.corpora.build import build_corpus
from affectbench.corpora.duplicates.groups import near_duplicate_groups
from affectbench.corpora.references import corpus_spec
from affectbench.corpora.text_sample import sample_of
from affectbench.models.base import Context
from affectbench.models.encoders.embeddings import Embedders
from affectbench.models.encoders.vectors import Vectors
from affectbench.models.registry import detector_spec

SCORED = ("brighter-ptbr", "stock-tweets-paper", "demo")
SIZES, SEEDS = (50, 100, 200, 400, 800, 1600), range(5)


def macro_f1(
    reference: str, corpus: Corpus, learned: np.ndarray, scored: np.ndarray, among: tuple
) -> float:
    spec, texts = detector_spec(reference), np.array(corpus.items["text"].to_list(), object)
    with TemporaryDirectory() as folder:
        context = Context(corpus.task, Path(folder))
        if spec.learns:
            spec.train(
                Examples(list(texts[learned]), corpus.gold[learned], np.zeros(len(learned), bool)),
                context,
            )
        if spec.adapts:
            spec.adapt(sample_of(texts), context)
        predicted = spec.load(context).detect(list(texts[scored])).predicted
    said = predicted[:, list(map(spec.emotions(corpus.task).index, among))]
    gold = corpus.gold[scored][:, list(map(corpus.task.emotions.index, among))]
    hits, claims = (
        (said & (gold == PRESENT)).sum(axis=0),
        (said & (gold != NOT_ANNOTATED)).sum(axis=0),
    )
    return float(np.mean(2 * hits / (claims + (gold == PRESENT).sum(axis=0))))


def drawn(corpus: Corpus, size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Texts to learn from and to score: the test split or, without one, a fifth of the groups."""
    random, scored = np.random.RandomState(seed), corpus.scored_rows()
    if scored.all():
        scored = (random.permutation(len(scored)) % 5 == 0)[
            near_duplicate_groups(corpus.items["text"])
        ]
    return np.sort(random.permutation(np.flatnonzero(~scored))[:size]), np.flatnonzero(scored)


def report(name: str, head: Path) -> None:
    corpus = build_corpus(corpus_spec(name))
    build([other for other in CORPORA if other != name], head)
    Embedders(detector_spec("blend").encoders, Vectors()).embed(
        corpus.items["text"].to_list(), corpus.task.language, needed_again=True
    )
    six, scored = detector_spec("ready").emotions(corpus.task), np.flatnonzero(corpus.scored_rows())
    print(f"\n{name}, macro-F1 on six emotions, without labels")
    for reference in (
        "ready,head={}",
        "ready,adapt_to_texts=false,head={}",
        "lexicon",
        "always-present",
    ):
        score = macro_f1(reference.format(head), corpus, scored[:0], scored, six)
        print(f"  {reference.removesuffix(',head={}'):28}{score:.3f}", flush=True)
    print(
        f"{name}, on its own emotions, mean of {len(SEEDS)} draws\n  labels  tfidf  blend  ready-tuned"
    )
    for size in SIZES:
        draws = [drawn(corpus, size, seed) for seed in SEEDS]
        if all(len(learned) == size for learned, _ in draws):
            means = [
                np.mean(
                    [macro_f1(reference, corpus, *each, corpus.task.emotions) for each in draws]
                )
                for reference in ("tfidf", "blend", f"ready-tuned,head={head}")
            ]
            print(f"  {size:6}", *(f"{mean:6.3f}" for mean in means), flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for each in SCORED:
            report(each, Path(scratch, "head.npz"))
