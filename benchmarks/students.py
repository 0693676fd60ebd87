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
from affectbench.models.base import Context, Detector
from affectbench.models.encoders.vectors import Vectors
from affectbench.models.registry import detector_spec
from affectbench.models.students.distillation_set import DistillationSet
from harness import KEPT_VECTORS, corpus, timed

LABELS = {"goemotions-ekman": 2000, "dair-emotion": 2000, "brighter-ptbr": 1000}
UNLABELLED, SEEDS = 8000, 3
DETECTORS = ("blend", "tfidf", "student", "student-minilm")


def training_rows(data: Corpus) -> np.ndarray:
    """Without the near-duplicates of test texts."""
    groups, scored = near_duplicate_groups(data.items["text"]), data.scored_rows()
    rows = np.random.RandomState(0).permutation(np.flatnonzero(data.items["split"] == "train"))
    rows = np.append(rows, np.flatnonzero(data.items["split"] == "dev"))
    return rows[~np.isin(groups[rows], groups[scored])][: LABELS[data.name] + UNLABELLED]


def trained(data: Corpus, rows: np.ndarray, folder: Path) -> Iterator[tuple[str, Context]]:
    """The first rows keep their labels, and the teacher labels the others."""
    labelled, others = np.split(rows, [LABELS[data.name]])
    texts, task, lesson = data.items["text"], data.task, None
    examples = Examples(
        texts[labelled].to_list(), data.gold[labelled], np.zeros(len(labelled), bool)
    )
    for name in DETECTORS:
        spec, context = detector_spec(name), Context(task, folder / name, vectors=KEPT_VECTORS)
        context.folder.mkdir(exist_ok=True)
        if name.startswith("student"):
            spec.learn(lesson, examples, context)
        else:
            spec.train(examples, context)
        if not lesson:
            said = spec.load(context).detect(unlabelled := texts[others].to_list())
            lesson = DistillationSet(
                unlabelled, task.language, task.emotions, said.scores, said.predicted, True
            )
        yield name, context


def texts_a_second(detector: Detector, texts: list[str]) -> float:
    return len(texts) / timed(lambda: detector.detect(texts))[1]


def report(name: str, folder: Path) -> None:
    data = corpus(name)
    rows, scored = training_rows(data), data.scored_rows()
    texts, scores, contexts = data.items["text"].filter(scored).to_list(), {}, {}
    for seed in range(SEEDS):
        for each, context in trained(data, np.random.RandomState(seed).permutation(rows), folder):
            found, contexts[each] = detector_spec(each).load(context).detect(texts), context
            f1 = f1_score(data.gold[scored], found.predicted, average="macro")
            scores.setdefault(each, []).append(f1)

    def speed(each: str) -> float:
        """Newly loaded, and without kept vectors."""
        detector = detector_spec(each).load(replace(contexts[each], vectors=Vectors()))
        return texts_a_second(detector, texts if each in ("tfidf", "student") else texts[:300])

    speeds = [{each: speed(each) for each in DETECTORS} for _ in range(3)]
    f1 = {each: np.mean(own) for each, own in scores.items()}
    print(f"\n{name}: {LABELS[name]:,} labels, {len(rows) - LABELS[name]:,} unlabelled texts")
    for each in DETECTORS:
        gap = f1["blend"] - f1["tfidf"]
        closed = f"{(f1[each] - f1['tfidf']) / gap:.0%} of the gap" if gap > 0.02 else "no gap"
        times = median(own[each] / own["blend"] for own in speeds)
        seeds = f"{min(scores[each]):.3f} to {max(scores[each]):.3f}"
        print(
            f"  {each:15} macro-F1 {f1[each]:.3f} ({seeds}), {closed}, {times:,.1f} times as fast",
            flush=True,
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or LABELS:
        with TemporaryDirectory() as folder:
            report(name, Path(folder))
