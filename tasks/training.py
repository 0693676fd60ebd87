"""Training a detector."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np

from ..core.corpus import Examples
from ..core.errors import Unavailable
from ..corpora.queries import versions
from ..db.connection import exclusive
from ..detection.pooled_corpora import pooled_examples
from ..detection.queries import detectors
from ..detection.resolution import ResolvedDetector, kept_vectors, make_room_for
from ..models.base import TRAINING_FACTS, Context, TrainableSpec
from ..models.students.spec import StudentSpec
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace import store
from ..workspace.progress import log
from ..workspace.settings import Settings


def _run_name(parameters: dict[str, Any]) -> str:
    fold = parameters["fold"]
    return f"train {parameters['detector'].spec.name}" + ("" if fold is None else f", fold {fold}")


@task(_run_name)
def train(detector: ResolvedDetector, fold: int | None, run: Run, is_private: bool = False) -> None:
    """Trains on everything but the held-out split, or but one fold; or adapts. Done once."""
    folder, part = detector.folder(fold), detector.part(fold)
    with exclusive(f"train {detector.model_id} {fold}"):
        shared, name = Settings().store, f"models/{detector.identity}/{part}"
        if not folder.exists() and not (shared and store.get_folder(name, folder)):
            make_room_for(detector.spec, run)
            _train_into(folder, detector, fold, is_private)
        if shared:
            store.put_folder(folder, name)
        if lead := detector.trained_on:
            facts = json.loads((folder / TRAINING_FACTS).read_text())
            detectors.store_training(detector.model_id, part, lead.id, run.id, **facts)


def _train_into(
    folder: Path, detector: ResolvedDetector, fold: int | None, is_private: bool
) -> None:
    # The draft survives a kill, so that a long training resumes from its checkpoint.
    spec, vectors = detector.spec, kept_vectors(is_private and bool(detector.sample))
    context = Context(detector.task, folder.with_suffix(".draft"), vectors=vectors)
    context.folder.mkdir(parents=True, exist_ok=True)
    lesson = detector.course and detector.course.lesson(fold)
    texts, started = detector.sample or _examples(detector, fold), time.perf_counter()
    count = len(texts) + (len(lesson.texts) if lesson else 0)
    if not isinstance(texts, Examples):
        log.info("Adapting %s to %d of the texts", spec.name, count)
        details = spec.adapt(texts, context)
    else:
        if not spec.guesses:
            log.info("Training %s (%s) on %d texts", spec.name, detector.part(fold), count)
        if lesson:
            assert isinstance(spec, StudentSpec)
            details = spec.learn(lesson, texts, context)
        else:
            assert isinstance(spec, TrainableSpec)
            details = spec.train(texts, context)
    facts = {"texts": count, "seconds": time.perf_counter() - started, "details": details}
    (context.folder / TRAINING_FACTS).write_text(json.dumps(facts))
    context.folder.rename(folder)


def _examples(detector: ResolvedDetector, fold: int | None) -> Examples:
    """Only the leading corpus has a fold held out."""
    if not detector.teachers:
        return Examples([], np.zeros((0, len(detector.task.emotions)), np.int8), np.zeros(0, bool))
    parts = []
    for number, teacher in enumerate(detector.teachers):
        examples = versions.training_examples(teacher, without_fold=None if number else fold)
        if not len(examples):
            raise Unavailable(
                f"{teacher.corpus} leaves no labelled text to train {detector.spec.name} on. "
                "It needs labels in its training split, or texts in more than one group."
            )
        parts.append((teacher.task, examples))
    return pooled_examples(parts)
