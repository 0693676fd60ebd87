"""Training a detector."""

import json
import time
from pathlib import Path
from typing import Any

from ..core.errors import Unavailable
from ..db import corpora, detectors
from ..db.connection import exclusive
from ..db.corpora import Version
from ..jobs.detectors import ResolvedDetector, make_room_for
from ..jobs.runs import Run
from ..models.base import Context, TrainableSpec
from ..runtime import store
from ..runtime.prefect_runs import task
from ..runtime.progress import log
from ..runtime.settings import Settings

_FACTS = "training.json"


def _run_name(parameters: dict[str, Any]) -> str:
    fold = parameters["fold"]
    return f"train {parameters['detector'].spec.name}" + ("" if fold is None else f", fold {fold}")


@task(_run_name)
def train(detector: ResolvedDetector, fold: int | None, run: Run) -> None:
    """Trains on everything but the held-out split, or but one fold. Done once."""
    teacher, folder, part = detector.trained_on, detector.folder(fold), detector.part(fold)
    assert teacher
    with exclusive(f"train {detector.model_id} {fold}"):
        shared, name = Settings().store, f"models/{detector.identity}/{part}"
        if not folder.exists() and not (shared and store.get_folder(name, folder)):
            make_room_for(detector.spec, run)
            _train_into(folder, detector, teacher, fold)
        if shared:
            store.put_folder(folder, name)
        facts = json.loads((folder / _FACTS).read_text())
        detectors.store_training(detector.model_id, part, teacher.id, run.id, **facts)


def _train_into(
    folder: Path, detector: ResolvedDetector, teacher: Version, fold: int | None
) -> None:
    spec, examples = detector.spec, corpora.training_examples(teacher, without_fold=fold)
    assert isinstance(spec, TrainableSpec)
    if not len(examples):
        raise Unavailable(
            f"{teacher.corpus} leaves no labelled text to train {spec.name} on. "
            "It needs labels in its training split, or texts in more than one group."
        )
    if not spec.guesses:
        log.info("Training %s (%s) on %d texts", spec.name, detector.part(fold), len(examples))
    # The draft survives a kill, so that a long training resumes from its checkpoint.
    draft, started = folder.with_suffix(".draft"), time.perf_counter()
    draft.mkdir(parents=True, exist_ok=True)
    details = spec.train(examples, Context(detector.task, draft))
    facts = {"texts": len(examples), "seconds": time.perf_counter() - started, "details": details}
    (draft / _FACTS).write_text(json.dumps(facts))
    draft.rename(folder)
