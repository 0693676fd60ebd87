"""Binding a detector's spec to a corpus, which gives it an identity, and training it."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from ..core import store
from ..core.corpus import Task
from ..core.errors import Unavailable, UserError
from ..core.progress import log
from ..core.settings import Settings
from ..db import corpora, detectors
from ..db.connection import exclusive
from ..db.corpora import Version
from ..models.base import Context, Detector, DetectorSpec, TrainableSpec
from ..models.llm.model import LanguageModel
from .chat import StoredChat, current_session
from .corpora import find_corpus
from .runs import run_id, step

_FACTS = "training.json"


@dataclass(frozen=True)
class Bound:
    """A detector whose identity is settled."""

    id: int
    identity: str
    spec: DetectorSpec
    task: Task
    trained_on: Version | None = None
    cross_validated: bool = False

    def part(self, fold: int | None) -> str:
        return "model" if fold is None else f"fold-{fold}"

    def folder(self, fold: int | None) -> Path:
        return Settings().folder("models") / self.identity[:20] / self.part(fold)


def bind(spec: DetectorSpec, task: Task, scored: Version | None) -> Bound:
    """`scored` is the corpus that it will be scored on, if any."""
    if not isinstance(spec, TrainableSpec) or not spec.learns:
        return Bound(*detectors.register_detector(spec.resolved(task)), spec, task)
    teacher = find_corpus(spec.trained_on) if spec.trained_on else scored
    if not teacher or not teacher.emotions:
        raise UserError(f"{spec.name} has to learn first. Name a labelled corpus to be trained on.")
    on_itself = scored is not None and scored.training_hash == teacher.training_hash
    cross_validated = on_itself and teacher.scored_split is None
    resolved = spec.resolved(teacher.task) | {
        "training": "cross-validation" if cross_validated else "held-out",
        "training_data": teacher.training_hash,
    }
    detector_id, identity = detectors.register_detector(resolved, guesses=spec.guesses)
    return Bound(detector_id, identity, spec, teacher.task, teacher, cross_validated)


@step
def train(bound: Bound, fold: int | None) -> None:
    """Trains on everything but the held-out split, or but one fold. Done once."""
    teacher, folder = bound.trained_on, bound.folder(fold)
    assert teacher
    with exclusive(f"train {bound.id} {fold}"):
        shared, name = Settings().store, f"models/{bound.identity}/{bound.part(fold)}"
        if not folder.exists() and not (shared and store.get_folder(name, folder)):
            _train_into(folder, bound, teacher, fold)
        if shared:
            store.put_folder(folder, name)
        if not bound.cross_validated:
            detectors.store_training_texts(bound.id, teacher.id)
        facts = json.loads((folder / _FACTS).read_text())
        detectors.store_training(bound.id, bound.part(fold), teacher.id, run_id(), **facts)


def _train_into(folder: Path, bound: Bound, teacher: Version, fold: int | None) -> None:
    spec, examples = bound.spec, corpora.training_examples(teacher, without_fold=fold)
    assert isinstance(spec, TrainableSpec)
    if not len(examples):
        raise Unavailable(
            f"{teacher.corpus} leaves no labelled text to train {spec.name} on. "
            "It needs labels in its training split, or texts that are not all near-duplicates."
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
        bound.folder(fold).exists() and detectors.is_trained(bound.id, bound.part(fold))
    ):
        train(bound, fold)
    return bound.spec.load(Context(bound.task, bound.folder(fold), StoredChat))
