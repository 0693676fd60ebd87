"""Binding a detector's spec to a corpus, which gives it an identity, and training it."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core import store
from ..core.corpus import Task
from ..core.errors import Unavailable, UserError
from ..core.hashing import digest
from ..core.progress import log
from ..core.settings import Settings
from ..db import corpora, detectors
from ..db.connection import exclusive
from ..db.corpora import Version
from ..db.evaluations import Declarations
from ..models.base import Context, Detector, DetectorSpec, TrainableSpec
from ..models.grouped import Grouped
from ..models.identity import essence
from ..models.llm.model import LanguageModel
from .chat import StoredChat
from .corpora import find_corpus, version_ids
from .runs import run_id, step
from .sessions import current_session

_FACTS = "training.json"


@dataclass(frozen=True)
class Bound:
    """A detector whose identity is settled."""

    id: int
    """Of its predictions. It is `model_id`, unless they are mapped through a grouping."""
    model_id: int
    identity: str
    """Of the model."""
    spec: DetectorSpec
    task: Task
    trained_on: Version | None
    cross_validated: bool
    sources: dict[str, list[str]]
    """The model's emotions that stand for each group, if they need mapping."""

    @property
    def emotions(self) -> tuple[str, ...]:
        return tuple(self.sources) or self.spec.emotions(self.task)

    def part(self, fold: int | None) -> str:
        return "model" if fold is None else f"fold-{fold}"

    def folder(self, fold: int | None) -> Path:
        return Settings().folder("models") / self.identity[:20] / self.part(fold)


def bind(spec: DetectorSpec, task: Task, scored: Version | None) -> Bound:
    """`scored` is the corpus that it will be scored on, if any."""
    teacher, cross_validated = _teacher(spec, scored)
    own_task = teacher.task if teacher else task
    resolved = spec.resolved(own_task)
    if teacher:
        resolved["training"] = "cross-validation" if cross_validated else "held-out"
        resolved["training_data"] = teacher.training_hash
        if cross_validated and teacher.folds_hash:
            resolved["folds"] = teacher.folds_hash
    model_id, identity = _registered(spec, resolved)
    detector_id = model_id
    if sources := task.sources(resolved["emotions"]):
        grouped = resolved | {"emotions": list(sources), "grouped": sources}
        detector_id, _ = _registered(spec, grouped)
    return Bound(detector_id, model_id, identity, spec, own_task, teacher, cross_validated, sources)


def _registered(spec: DetectorSpec, resolved: dict[str, Any]) -> tuple[int, str]:
    """A detector keeps the identity under which it was first stored."""
    wanted = essence(spec, json.loads(json.dumps(resolved)))
    same = {
        identity: detector_id
        for detector_id, identity, stored in detectors.of_kind(spec.kind)
        if essence(spec, stored) == wanted
    }
    if not same:
        return detectors.register_detector(resolved, guesses=spec.guesses)
    identity = digest(resolved) if digest(resolved) in same else next(iter(same))
    return same[identity], identity


def _teacher(spec: DetectorSpec, scored: Version | None) -> tuple[Version | None, bool]:
    """The corpus that it learns from, and whether it does so by cross-validation."""
    if not isinstance(spec, TrainableSpec) or not spec.learns:
        return None, False
    teacher = find_corpus(spec.trained_on) if spec.trained_on else scored
    if not teacher or not teacher.emotions:
        raise UserError(f"{spec.name} has to learn first. Name a labelled corpus to be trained on.")
    if scored and scored.training_hash == teacher.training_hash and teacher.scored_split is None:
        return scored, True  # An equal corpus under another name may have other folds.
    return teacher, False


def declarations(bound: Bound) -> Declarations:
    spec, teacher = bound.spec, None if bound.cross_validated else bound.trained_on
    prices = (spec.input_price, spec.output_price) if isinstance(spec, LanguageModel) else ()
    return Declarations(
        teacher.id if teacher else None, version_ids(spec.training_corpora), *prices
    )


@step
def train(bound: Bound, fold: int | None) -> None:
    """Trains on everything but the held-out split, or but one fold. Done once."""
    teacher, folder = bound.trained_on, bound.folder(fold)
    assert teacher
    with exclusive(f"train {bound.model_id} {fold}"):
        shared, name = Settings().store, f"models/{bound.identity}/{bound.part(fold)}"
        if not folder.exists() and not (shared and store.get_folder(name, folder)):
            _train_into(folder, bound, teacher, fold)
        if shared:
            store.put_folder(folder, name)
        facts = json.loads((folder / _FACTS).read_text())
        detectors.store_training(bound.model_id, bound.part(fold), teacher.id, run_id(), **facts)


def _train_into(folder: Path, bound: Bound, teacher: Version, fold: int | None) -> None:
    spec, examples = bound.spec, corpora.training_examples(teacher, without_fold=fold)
    assert isinstance(spec, TrainableSpec)
    if not len(examples):
        raise Unavailable(
            f"{teacher.corpus} leaves no labelled text to train {spec.name} on. "
            "It needs labels in its training split, or texts in more than one group."
        )
    if not spec.guesses:
        log.info("Training %s (%s) on %d texts", spec.name, bound.part(fold), len(examples))
    # The draft survives a kill, so that a long training resumes from its checkpoint.
    draft, started = folder.with_suffix(".draft"), time.perf_counter()
    draft.mkdir(parents=True, exist_ok=True)
    details = spec.train(examples, Context(bound.task, draft))
    facts = {"texts": len(examples), "seconds": time.perf_counter() - started, "details": details}
    (draft / _FACTS).write_text(json.dumps(facts))
    draft.rename(folder)


def load(bound: Bound, fold: int | None = None) -> Detector:
    if bound.spec.uses_gpu and not isinstance(bound.spec, LanguageModel):
        current_session().release()  # One model to a card.
    # The models folder may outlive a warehouse, or the other way round.
    if bound.trained_on and not (
        bound.folder(fold).exists() and detectors.is_trained(bound.model_id, bound.part(fold))
    ):
        train(bound, fold)
    detector = bound.spec.load(Context(bound.task, bound.folder(fold), StoredChat))
    if bound.sources:
        return Grouped(detector, bound.spec.emotions(bound.task), bound.sources)
    return detector
