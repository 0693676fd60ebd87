"""Training or adapting one model of a resolved detector."""

import json
import time
from typing import Any

import numpy as np

from ..core.corpus import Examples
from ..core.errors import Unavailable
from ..corpora.queries.contents import training_examples
from ..db.connection import advisory_lock
from ..models.base import TRAINING_FACTS_FILE, Context, TrainableSpec
from ..models.students.distillation_set import DistillationSet
from ..models.students.spec import StudentSpec
from ..runs.run import Run
from ..workspace import store
from ..workspace.progress import log
from ..workspace.settings import Settings
from .loading import free_gpu_for, vector_cache
from .pooled_corpora import pooled_examples
from .queries import detectors
from .resolution.resolved import Fold, ResolvedDetector


def ensure_trained(detector: ResolvedDetector, fold: Fold, run: Run, is_private: bool) -> None:
    """Train a fold's model unless this machine or the shared store has it, and record that.

    With `is_private`, the vectors of the texts that it adapts to are not cached.
    """
    folder = detector.folder(fold)
    part = detector.model_name(fold)
    name_in_store = f"models/{detector.identity}/{part}"
    with advisory_lock(f"train {detector.model_id} {fold}"):
        has_shared_store = bool(Settings().store)
        if has_shared_store and not folder.exists():
            store.get_folder(name_in_store, folder)
        if not folder.exists():
            free_gpu_for(detector.spec, run)
            _build_model(detector, fold, is_private)
        if has_shared_store:
            store.put_folder(folder, name_in_store)
        version = detector.primary_version
        if version:
            facts = json.loads((folder / TRAINING_FACTS_FILE).read_text())
            detectors.store_training(detector.model_id, part, version.id, run.id, **facts)


def _build_model(detector: ResolvedDetector, fold: Fold, is_private: bool) -> None:
    """Train or adapt the model in a draft folder, and rename that once it is complete."""
    folder = detector.folder(fold)
    # The draft survives a kill, so that a long training resumes from its checkpoint.
    draft = folder.with_suffix(".draft")
    draft.mkdir(parents=True, exist_ok=True)
    vectors = vector_cache(is_private and bool(detector.adaptation_texts))
    context = Context(detector.task, draft, vectors=vectors)
    facts = (
        _adapt(detector, context) if detector.adaptation_texts else _fit(detector, fold, context)
    )
    (draft / TRAINING_FACTS_FILE).write_text(json.dumps(facts))
    draft.rename(folder)


def _adapt(detector: ResolvedDetector, context: Context) -> dict[str, Any]:
    """Adapt the model to its unlabelled texts, and return the facts to record."""
    texts = detector.adaptation_texts
    started = time.perf_counter()
    log.info("Adapting %s to %d of the texts", detector.spec.name, len(texts))
    details = detector.spec.adapt(texts, context)
    return {"texts": len(texts), "seconds": time.perf_counter() - started, "details": details}


def _fit(detector: ResolvedDetector, fold: Fold, context: Context) -> dict[str, Any]:
    """Train the model on its labels and any teacher's scores, and return the facts to record."""
    spec = detector.spec
    distillation_set: DistillationSet | None = None
    if detector.distillation:
        distillation_set = detector.distillation.distillation_set(fold)
    examples = _labelled_examples(detector, fold)
    count = len(examples) + (len(distillation_set.texts) if distillation_set else 0)

    started = time.perf_counter()
    if not spec.is_random_guesser:
        log.info("Training %s (%s) on %d texts", spec.name, detector.model_name(fold), count)
    if distillation_set:
        assert isinstance(spec, StudentSpec)
        details = spec.learn(distillation_set, examples, context)
    else:
        assert isinstance(spec, TrainableSpec)
        details = spec.train(examples, context)
    return {"texts": count, "seconds": time.perf_counter() - started, "details": details}


def _labelled_examples(detector: ResolvedDetector, fold: Fold) -> Examples:
    """Return the pooled examples of its corpora. Only the primary corpus has the fold held out."""
    if not detector.training_versions:
        no_labels = np.zeros((0, len(detector.task.emotions)), np.int8)
        return Examples([], gold=no_labels, is_dev=np.zeros(0, bool))
    parts = []
    for number, version in enumerate(detector.training_versions):
        examples = training_examples(version, without_fold=fold if number == 0 else None)
        if not len(examples):
            raise Unavailable(
                f"{version.corpus} leaves no labelled text to train {detector.spec.name} on. "
                "It needs labels in its training split, or texts in more than one group."
            )
        parts.append((version.task, examples))
    return pooled_examples(parts)
