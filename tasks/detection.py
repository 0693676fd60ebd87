"""Running a detector over the texts that it has not seen."""

import time

from ..core.errors import UserError
from ..core.progress import progress
from ..db import evaluations, predictions
from ..db.connection import exclusive
from ..db.corpora import Version
from ..db.evaluations import Evaluation
from ..models.base import DetectorSpec
from .detectors import Bound, bind, load
from .runs import run_id, step


def request(version: Version, spec: DetectorSpec, n: int) -> tuple[Bound, Evaluation]:
    bound = bind(spec, version.task, version)
    named = spec.emotions(bound.task)
    if version.emotions and not set(named) & set(version.emotions):
        raise UserError(
            f"{spec.name} names none of {version.corpus}'s labels. It names: {', '.join(named)}."
        )
    return bound, evaluations.request_evaluation(version.id, spec.name, bound.id, n, run_id())


@step
def detect(bound: Bound, evaluation: Evaluation) -> None:
    """Each batch commits alone, so a killed run resumes. With nothing to do it loads no model."""
    with exclusive(f"detect {bound.id}"):
        if evaluation.status == "rejected":
            predictions.discard_malformed(evaluation.id)
        by_fold = predictions.pending_texts(evaluation.id)
        work: dict[int | None, list[int]] = {}
        for fold, text_ids in by_fold.items():
            work.setdefault(fold if bound.cross_validated else None, []).extend(text_ids)
        with progress(bound.spec.name, sum(map(len, work.values()))) as advance:
            for fold, text_ids in work.items():
                detector, size = load(bound, fold), bound.spec.batch_size
                text_ids.sort()
                for batch in (text_ids[at : at + size] for at in range(0, len(text_ids), size)):
                    texts = predictions.fetch_texts(batch)
                    started = time.perf_counter()
                    detections = detector.detect(texts)
                    seconds = time.perf_counter() - started
                    predictions.store_batch(evaluation.id, batch, detections, seconds, run_id())
                    advance(len(batch))
