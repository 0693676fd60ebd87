"""`make students`: what a student keeps of `blend`'s macro-F1, and how much faster it is."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import f1_score

from affectbench.core.corpus import Corpus, Examples
from affectbench.corpora.duplicates.groups import near_duplicate_groups
from affectbench.models.base import Context
from affectbench.models.encoders.vectors import VectorCache
from affectbench.models.registry import detector_spec
from affectbench.models.students.distillation_set import DistillationSet
from harness import VECTOR_CACHE, corpus, timed

LABELS = {"goemotions-ekman": 2000, "dair-emotion": 2000, "brighter-ptbr": 1000}
UNLABELLED = 8000
SEEDS = 3
DETECTORS = ("blend", "tfidf", "student", "student-minilm")
"""The teacher comes first."""


def training_rows(data: Corpus) -> np.ndarray:
    """Return shuffled training rows and then dev rows, without near-duplicates of test texts."""
    groups = near_duplicate_groups(data.items["text"])
    rows = np.random.RandomState(0).permutation(np.flatnonzero(data.items["split"] == "train"))
    rows = np.append(rows, np.flatnonzero(data.items["split"] == "dev"))
    is_leak = np.isin(groups[rows], groups[data.scored_rows()])
    return rows[~is_leak][: LABELS[data.name] + UNLABELLED]


def train_each(data: Corpus, rows: np.ndarray, folder: Path) -> Iterator[tuple[str, Context]]:
    """Train each detector. The first rows keep their labels, and the teacher labels the others."""
    labelled, unlabelled = np.split(rows, [LABELS[data.name]])
    texts = data.items["text"]
    task = data.task
    examples = Examples(
        texts[labelled].to_list(), data.gold[labelled], np.zeros(len(labelled), bool)
    )
    distillation_set = None
    for name in DETECTORS:
        spec = detector_spec(name)
        context = Context(task, folder / name, vectors=VECTOR_CACHE)
        context.folder.mkdir(exist_ok=True)
        if name.startswith("student"):
            spec.learn(distillation_set, examples, context)
        else:
            spec.train(examples, context)
        if not distillation_set:
            unlabelled_texts = texts[unlabelled].to_list()
            detections = spec.load(context).detect(unlabelled_texts)
            distillation_set = DistillationSet(
                texts=unlabelled_texts,
                language=task.language,
                emotions=task.emotions,
                scores=detections.scores,
                predicted=detections.predicted,
                knows_the_labels=True,
            )
        yield name, context


def texts_per_second(name: str, context: Context, texts: list[str]) -> float:
    """Time a newly loaded detector without cached vectors. One with encoders gets fewer texts."""
    detector = detector_spec(name).load(replace(context, vectors=VectorCache()))
    if name not in ("tfidf", "student"):
        texts = texts[:300]
    _, seconds = timed(lambda: detector.detect(texts))
    return len(texts) / seconds


def report(corpus_name: str, folder: Path) -> None:
    """Print each detector's macro-F1 on a corpus's test split, and its speed against `blend`."""
    data = corpus(corpus_name)
    rows = training_rows(data)
    is_scored = data.scored_rows()
    texts = data.items["text"].filter(is_scored).to_list()
    scores = {name: [] for name in DETECTORS}
    contexts = {}
    for seed in range(SEEDS):
        shuffled = np.random.RandomState(seed).permutation(rows)
        for name, context in train_each(data, shuffled, folder):
            contexts[name] = context
            predicted = detector_spec(name).load(context).detect(texts).predicted
            scores[name].append(f1_score(data.gold[is_scored], predicted, average="macro"))

    rounds = [
        {name: texts_per_second(name, contexts[name], texts) for name in DETECTORS}
        for _ in range(3)
    ]
    f1 = {name: np.mean(scores[name]) for name in DETECTORS}
    gap = f1["blend"] - f1["tfidf"]
    labels = LABELS[corpus_name]
    print(f"\n{corpus_name}: {labels:,} labels, {len(rows) - labels:,} unlabelled texts")
    for name in DETECTORS:
        closed = f"{(f1[name] - f1['tfidf']) / gap:.0%} of the gap" if gap > 0.02 else "no gap"
        speedup = median(speeds[name] / speeds["blend"] for speeds in rounds)
        spread = f"{min(scores[name]):.3f} to {max(scores[name]):.3f}"
        print(
            f"  {name:15} macro-F1 {f1[name]:.3f} ({spread}), {closed}, {speedup:,.1f} times as fast",
            flush=True,
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or LABELS:
        with TemporaryDirectory() as folder:
            report(name, Path(folder))
