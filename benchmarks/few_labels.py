"""What `ready` scores on corpora that it has not seen, and what labels add: `make curves`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from ready_head import CORPORA, build

from affectbench.core.corpus import Corpus, Examples
from affectbench.core.labels import NOT_ANNOTATED, PRESENT
from affectbench.corpora.building.build import build_corpus
from affectbench.corpora.duplicates.groups import near_duplicate_groups
from affectbench.corpora.references import corpus_spec
from affectbench.corpora.text_sample import adaptation_sample
from affectbench.models.base import Context
from affectbench.models.encoders.embeddings import Embedders
from affectbench.models.encoders.vectors import VectorCache
from affectbench.models.registry import detector_spec

SCORED = ("brighter-ptbr", "stock-tweets-paper", "demo")
SIZES = (50, 100, 200, 400, 800, 1600)
SEEDS = range(5)


def macro_f1(
    reference: str, corpus: Corpus, training: np.ndarray, scored: np.ndarray, emotions: tuple
) -> float:
    """Train or adapt a detector, and return its macro-F1 on the scored rows and these emotions."""
    spec = detector_spec(reference)
    texts = np.array(corpus.items["text"].to_list(), object)
    with TemporaryDirectory() as folder:
        context = Context(corpus.task, Path(folder))
        if spec.learns:
            is_dev = np.zeros(len(training), bool)
            spec.train(Examples(list(texts[training]), corpus.gold[training], is_dev), context)
        if spec.adapts:
            spec.adapt(adaptation_sample(texts), context)
        predicted = spec.load(context).detect(list(texts[scored])).predicted
    predicted = predicted[:, list(map(spec.emotions(corpus.task).index, emotions))]
    gold = corpus.gold[scored][:, list(map(corpus.task.emotions.index, emotions))]
    true_positives = (predicted & (gold == PRESENT)).sum(axis=0)
    predicted_positives = (predicted & (gold != NOT_ANNOTATED)).sum(axis=0)
    positives = (gold == PRESENT).sum(axis=0)
    return float(np.mean(2 * true_positives / (predicted_positives + positives)))


def draw_rows(corpus: Corpus, size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return rows to train on, and rows to score: the test split, or else a fifth of the groups."""
    random = np.random.RandomState(seed)
    is_scored = corpus.scored_rows()
    if is_scored.all():
        is_scored_group = random.permutation(len(is_scored)) % 5 == 0
        is_scored = is_scored_group[near_duplicate_groups(corpus.items["text"])]
    training = random.permutation(np.flatnonzero(~is_scored))[:size]
    return np.sort(training), np.flatnonzero(is_scored)


def report_without_labels(corpus: Corpus, head: Path) -> None:
    """Print the scores of `ready` and of two baselines."""
    emotions = detector_spec("ready").emotions(corpus.task)
    scored = np.flatnonzero(corpus.scored_rows())
    print(f"\n{corpus.name}, macro-F1 on six emotions, without labels")
    for name in ("ready", "ready,adapt_to_texts=false", "lexicon", "always-present"):
        reference = f"{name},head={head}" if name.startswith("ready") else name
        score = macro_f1(reference, corpus, scored[:0], scored, emotions)
        print(f"  {name:28}{score:.3f}", flush=True)


def report_learning_curves(corpus: Corpus, head: Path) -> None:
    """Print the trained detectors' scores for each number of labels that the corpus allows."""
    print(f"{corpus.name}, on its own emotions, mean of {len(SEEDS)} draws")
    print("  labels  tfidf  blend  ready-tuned")
    for size in SIZES:
        draws = [draw_rows(corpus, size, seed) for seed in SEEDS]
        if any(len(training) < size for training, _ in draws):
            continue
        means = []
        for reference in ("tfidf", "blend", f"ready-tuned,head={head}"):
            scores = [macro_f1(reference, corpus, *draw, corpus.task.emotions) for draw in draws]
            means.append(np.mean(scores))
        print(f"  {size:6}", *(f"{mean:6.3f}" for mean in means), flush=True)


def report(name: str, head: Path) -> None:
    """Print a corpus's scores, with a head that was trained without that corpus."""
    corpus = build_corpus(corpus_spec(name))
    build([other for other in CORPORA if other != name], head)
    # This keeps all vectors in memory, so that no draw embeds a text again.
    Embedders(detector_spec("blend").encoders, VectorCache()).embed(
        corpus.items["text"].to_list(), corpus.task.language, needed_again=True
    )
    report_without_labels(corpus, head)
    report_learning_curves(corpus, head)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for corpus_name in SCORED:
            report(corpus_name, Path(scratch, "head.npz"))
