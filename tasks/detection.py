"""Running a detector over the texts that it has not seen, shard by shard."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..core.chat import PROVISIONAL, Outage
from ..core.corpus import Sample
from ..core.errors import UserError
from ..core.machine import gpu_pool_in_use
from ..core.progress import log
from ..core.settings import Settings
from ..core.study_spec import BASELINES
from ..db import evaluations, outdated, predictions, shards
from ..db.connection import exclusive
from ..db.corpora import Version, get_version
from ..db.evaluations import Evaluation
from ..models.base import Detector, DetectorSpec
from ..models.llm.model import LanguageModel
from ..models.registry import spec_from_fields
from ..publishing.boards import publish
from . import pools
from .artifacts import shown_progress
from .detectors import Bound, bind, declarations, load
from .runs import run_id, step
from .sessions import Counted, current_session

BATCHES_IN_A_SHARD = 4


def request(version: Version, spec: DetectorSpec, sample: Sample) -> tuple[Bound, Evaluation]:
    bound = bind(spec, version.task, version)
    if version.emotions and not set(bound.emotions) & set(version.emotions):
        named = ", ".join(bound.emotions)
        raise UserError(f"{spec.name} names none of {version.corpus}'s labels. It names: {named}.")
    return bound, evaluations.request_evaluation(
        version.id, spec.name, bound.id, sample, declarations(bound), run_id()
    )


class Job:
    """What is left of one evaluation. Any number of processes can work on it at once."""

    def __init__(self, bound: Bound, evaluation: Evaluation) -> None:
        self.bound, self.evaluation, self.draws = bound, evaluation, evaluation.sample.draws
        # Under cross-validation each shard would have to load every fold's model.
        self.shard_size = (
            len(self.draws) if bound.cross_validated else bound.spec.batch_size * BATCHES_IN_A_SHARD
        )
        self.loaded: tuple[int | None, Detector] | None = None

    def pending(self) -> dict[int, int]:
        version_id = self.evaluation.version_id
        return shards.pending_by_shard(self.bound.id, version_id, self.draws, self.shard_size)

    def work(self, pending: list[int], advance: Callable[[int], None], wait: bool) -> None:
        """Does the shards that nobody holds. With `wait`, then whatever their holders leave undone."""
        taken = [shard for shard in pending if not self._shard(shard, advance, wait=False)]
        for shard in taken if wait else ():
            self._shard(shard, advance, wait=True)

    def _shard(self, shard: int, advance: Callable[[int], None], wait: bool) -> bool:
        version_id = self.evaluation.version_id
        draws = self.draws[shard * self.shard_size :][: self.shard_size]
        with exclusive(f"detect {self.bound.id} {version_id} {draws.start}", wait) as claim:
            if claim:
                for fold, text_ids in by_model(self.bound, version_id, draws).items():
                    size = self.bound.spec.batch_size
                    for batch in (text_ids[at : at + size] for at in range(0, len(text_ids), size)):
                        self._batch(fold, batch)
                        advance(len(batch))
            return claim is not None

    def _batch(self, fold: int | None, text_ids: list[int]) -> None:
        if not self.loaded or self.loaded[0] != fold:
            self.loaded = None  # Frees the memory first.
            self.loaded = fold, load(self.bound, fold)
        texts = predictions.fetch_texts(text_ids)
        started = time.perf_counter()
        detections = self.loaded[1].detect(texts)
        seconds = time.perf_counter() - started + detections.earlier_seconds
        if detections.answers:  # Reading stored answers again does not make a model fast.
            seconds = sum(answer.seconds for answer in detections.answers)
        predictions.store_batch(self.evaluation, text_ids, detections, seconds, run_id())


def by_model(bound: Bound, version_id: int, draws: range) -> dict[int | None, list[int]]:
    """The ids of the texts to do, for each model: the one, or each fold's."""
    work: dict[int | None, list[int]] = {}
    for fold, text_id in shards.pending_texts(bound.id, version_id, draws):
        work.setdefault(fold if bound.cross_validated else None, []).append(text_id)
    return work


@step
def detect(bound: Bound, evaluation: Evaluation) -> None:
    """Each batch commits alone, so a killed run resumes. With nothing to do it loads no model."""
    if evaluation.status == "rejected":
        predictions.discard_malformed(evaluation.id)
    job, spec = Job(bound, evaluation), bound.spec
    if not (pending := job.pending()):
        return
    order = {
        "evaluation": evaluation.id,
        "spec": spec.model_dump(mode="json"),
        "budget": current_session().left(),
    }
    on_gpu = (
        spec.uses_gpu and gpu_pool_in_use.get() and (spec.requires_gpu or any(pools.workers("gpu")))
    )
    pool = "gpu" if on_gpu or (spec.uses_gpu and Settings().pool == "gpu") else "cpu"
    # An LLM is not shared out, so that one run keeps its budget and its limit on concurrency.
    shared = not isinstance(spec, LanguageModel) and spec.name not in BASELINES and len(pending) > 1
    others = sum(pools.workers(pool)) - (on_gpu or Settings().pool == pool) if shared else 0
    helpers = [
        pools.submit("detect-shards", pool, order) for _ in range(min(others, len(pending) - 1))
    ]
    try:
        if on_gpu:
            run = pools.on_gpu_pool("detect-shards", order | {"finish": True}, spec.name)
            current_session().count_in(run)
            return
        with shown_progress(
            spec.name, sum(pending.values()), in_ui=spec.name not in BASELINES
        ) as advance:
            job.work(list(pending), advance, wait=True)
    finally:
        pools.withdraw(helpers)


def ask_again(bound: Bound, evaluation: Evaluation) -> None:
    """An endpoint's context may have grown, or its fault may have passed. Asking costs nothing."""
    if not isinstance(bound.spec, LanguageModel) or not bound.spec.endpoint:
        return
    waiting: dict[int | None, dict[int, str]] = {}
    for row in predictions.with_status(evaluation.id, PROVISIONAL):
        waiting.setdefault(row.fold if bound.cross_validated else None, {})[row.text_id] = (
            row.status
        )
    try:
        for fold, before in waiting.items():
            found = load(bound, fold).detect(predictions.fetch_texts(list(before)))
            if found.statuses() != list(before.values()):
                predictions.replace_predictions(bound.id, list(before), found)
    except Outage as outage:
        log.warning("%s keeps its stored answers: %s", bound.spec.name, outage)
    for version_id in outdated.unscored_versions():
        publish(get_version(version_id))


@step
def help_detect(evaluation_id: int, fields: dict[str, Any], finish: bool) -> None:
    """Works on another run's job."""
    evaluation = evaluations.get_evaluation(evaluation_id)
    version = get_version(evaluation.version_id)
    bound = bind(spec_from_fields(fields, evaluation.detector), version.task, version)
    if bound.id != evaluation.detector_id:
        raise UserError(
            f"{evaluation.detector} is not the same here: a model, file or release differs."
        )
    job = Job(bound, evaluation)
    pending = job.pending()
    with shown_progress(evaluation.detector, sum(pending.values())) as advance:
        job.work(list(pending), advance, wait=finish)


@step
def count_requests(version: Version, specs: list[DetectorSpec], sample: Sample) -> None:
    """In a dry run, adds the requests that have no stored answer to the session's usage."""
    for spec in specs:
        if isinstance(spec, LanguageModel):
            bound = bind(spec, version.task, version)
            for fold, text_ids in by_model(bound, version.id, sample.draws).items():
                with suppress(Counted):
                    load(bound, fold).detect(predictions.fetch_texts(text_ids))
