"""Running a detector over the texts that it has not seen."""

import time
from contextlib import suppress

from ..core.errors import UserError
from ..core.progress import progress
from ..db import evaluations, predictions
from ..db.connection import exclusive
from ..db.corpora import Version
from ..db.evaluations import Evaluation
from ..models.base import Detector, DetectorSpec
from ..models.llm.model import LanguageModel
from .chat import Counted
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


def _pending(bound: Bound, version_id: int, n: int) -> dict[int | None, list[int]]:
    """The ids of the texts to do, for each model: one, or one for each fold."""
    work: dict[int | None, list[int]] = {}
    for fold, text_ids in predictions.pending_texts(bound.id, version_id, n).items():
        work.setdefault(fold if bound.cross_validated else None, []).extend(text_ids)
    return {fold: sorted(text_ids) for fold, text_ids in work.items()}


@step
def detect(bound: Bound, evaluation: Evaluation) -> None:
    """Each batch commits alone, so a killed run resumes. With nothing to do it loads no model."""
    with exclusive(f"detect {bound.id}"):
        if evaluation.status == "rejected":
            predictions.discard_malformed(evaluation.id)
        work = _pending(bound, evaluation.version_id, evaluation.n)
        with progress(bound.spec.name, sum(map(len, work.values()))) as advance:
            for fold, text_ids in work.items():
                detector, size = load(bound, fold), bound.spec.batch_size
                for batch in (text_ids[at : at + size] for at in range(0, len(text_ids), size)):
                    _detect_batch(detector, batch, evaluation.id)
                    advance(len(batch))


def _detect_batch(detector: Detector, text_ids: list[int], evaluation_id: int) -> None:
    texts = predictions.fetch_texts(text_ids)
    started = time.perf_counter()
    detections = detector.detect(texts)
    seconds = time.perf_counter() - started + detections.earlier_seconds
    if detections.answers:  # Reading stored answers again does not make a model fast.
        seconds = sum(answer.seconds for answer in detections.answers)
    predictions.store_batch(evaluation_id, text_ids, detections, seconds, run_id())


@step
def count_requests(version: Version, specs: list[DetectorSpec], n: int) -> None:
    """In a dry run, adds the requests that have no stored answer to the session's usage."""
    for spec in specs:
        if isinstance(spec, LanguageModel):
            bound = bind(spec, version.task, version)
            for fold, text_ids in _pending(bound, version.id, n).items():
                with suppress(Counted):
                    load(bound, fold).detect(predictions.fetch_texts(text_ids))
