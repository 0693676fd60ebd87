"""Rebuild the head of `ready` from the public corpora: `make ready`."""

from pathlib import Path

import numpy as np

from affectbench.core.corpus import Corpus, TrainingData
from affectbench.core.hashing import text_seed
from affectbench.core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from affectbench.corpora.building.build import build_corpus
from affectbench.corpora.references import corpus_spec
from affectbench.models.ready.fitting import TrainingCorpus, fit_head
from affectbench.models.registry import detector_spec
from affectbench.workspace.settings import CATALOG

CORPORA = ("brighter-ptbr", "brighter-eng", "goemotions-ekman")
EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
MAX_UNSAMPLED_TEXTS = 8000
SAMPLED_TEXTS_PER_CLASS = 800


def training_corpus(corpus: Corpus) -> TrainingCorpus:
    """Return a corpus's training split, or a balanced sample of one that would drown the others."""
    texts = corpus.items["text"].to_list()
    rows = np.flatnonzero(corpus.items["split"] == "train")
    if len(rows) > MAX_UNSAMPLED_TEXTS:
        rows = rows[np.argsort([text_seed(texts[row]) for row in rows], kind="stable")]
        is_neutral = (corpus.gold[rows] == ABSENT).all(axis=1)
        classes = [*(corpus.gold[rows] == PRESENT).T, is_neutral]
        samples = [rows[is_member][:SAMPLED_TEXTS_PER_CLASS] for is_member in classes]
        rows = np.unique(np.concatenate(samples))
    labels = dict(zip(corpus.task.emotions, corpus.gold[rows].T, strict=True))
    not_annotated = np.full(len(rows), NOT_ANNOTATED)
    gold = np.column_stack([labels.get(emotion, not_annotated) for emotion in EMOTIONS])
    data = TrainingData(
        corpus.name,
        corpus.training_hash(),
        corpus.task.language,
        len(rows),
        corpus.label_origin,
        corpus.credit,
        corpus.terms,
    )
    return TrainingCorpus(data, [texts[row] for row in rows], gold)


def build(corpus_names: list[str], path: Path) -> None:
    """Fit a head to these corpora, and write it to a file."""
    corpora = [training_corpus(build_corpus(corpus_spec(name))) for name in corpus_names]
    fit_head(corpora, EMOTIONS, detector_spec("blend").encoders).write(path)


if __name__ == "__main__":
    head_file = CATALOG / "data/ready-head.npz"
    build(list(CORPORA), head_file)
    print(f"Wrote {head_file}: {head_file.stat().st_size:,} bytes")
