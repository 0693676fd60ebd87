"""Rebuilds the head of `ready` from the public corpora: `make ready`."""

from pathlib import Path

import numpy as np

from affectbench.core.corpus import Corpus, TrainingData
from affectbench.core.hashing import text_seed
from affectbench.core.labels import ABSENT, NOT_ANNOTATED, PRESENT
from affectbench.corpora.build import build_corpus
from affectbench.corpora.references import corpus_spec
from affectbench.models.ready.fitting import TrainingCorpus, fit_head
from affectbench.models.registry import detector_spec
from affectbench.workspace.settings import CATALOG

CORPORA = ("brighter-ptbr", "brighter-eng", "goemotions-ekman")
EMOTIONS = ("anger", "disgust", "fear", "joy", "sadness", "surprise")
LARGE, OF_EACH_EMOTION = 8000, 800


def lesson(corpus: Corpus) -> TrainingCorpus:
    """Its training split. A large one would drown the others, so it gives a balanced sample."""
    texts, own = corpus.items["text"].to_list(), corpus.task.emotions
    rows = np.flatnonzero(corpus.items["split"] == "train")
    if len(rows) > LARGE:
        rows = rows[np.argsort([text_seed(texts[row]) for row in rows], kind="stable")]
        kinds = [*(corpus.gold[rows] == PRESENT).T, (corpus.gold[rows] == ABSENT).all(axis=1)]
        rows = np.unique(np.concatenate([rows[kind][:OF_EACH_EMOTION] for kind in kinds]))
    lacking = np.full(len(rows), NOT_ANNOTATED)
    gold = np.column_stack(
        [corpus.gold[rows, own.index(e)] if e in own else lacking for e in EMOTIONS]
    )
    told = (corpus.label_origin, corpus.credit, corpus.terms)
    data = TrainingData(corpus.name, corpus.training_hash(), corpus.task.language, len(rows), *told)
    return TrainingCorpus(data, [texts[row] for row in rows], gold)


def build(corpora: list[str], path: Path) -> None:
    lessons = [lesson(build_corpus(corpus_spec(name))) for name in corpora]
    fit_head(lessons, EMOTIONS, detector_spec("blend").encoders).write(path)


if __name__ == "__main__":
    build(list(CORPORA), path := CATALOG / "data/ready-head.npz")
    print(f"Wrote {path}: {path.stat().st_size:,} bytes")
