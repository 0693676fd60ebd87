"""A detector's spec meets a corpus, which settles its identity."""

import json
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..core.corpus import DetectionTask
from ..core.corpus_spec import Layout
from ..core.errors import UserError
from ..core.hashing import digest
from ..core.labels import PLUTCHIK, emotion_name
from ..core.languages import likely_language
from ..db import detectors
from ..db.corpora import Version
from ..db.evaluations import Declarations
from ..models.base import Context, Detector, DetectorSpec
from ..models.grouped import Grouped
from ..models.identity import essence
from ..models.llm.model import LanguageModel
from ..runtime.progress import log
from ..runtime.settings import Settings
from .chat import StoredChat
from .runs import Run


def model_folder(identity: str) -> Path:
    return Settings().folder("models") / identity[:20]


@dataclass(frozen=True)
class ResolvedDetector:
    id: int
    """Of its predictions. It is `model_id`, unless they are mapped through a grouping."""
    model_id: int
    identity: str
    """Of the model."""
    spec: DetectorSpec
    task: DetectionTask
    trained_on: Version | None
    cross_validated: bool
    sources: dict[str, list[str]]
    """The model's emotions that stand for each group, if they need mapping."""
    declared_versions: list[int] | None
    """The corpora that it learned from elsewhere. None is unknown."""

    @property
    def emotions(self) -> tuple[str, ...]:
        return tuple(self.sources) or self.spec.emotions(self.task)

    def part(self, fold: int | None) -> str:
        return "model" if fold is None else f"fold-{fold}"

    def folder(self, fold: int | None) -> Path:
        return model_folder(self.identity) / self.part(fold)

    def is_trained(self, fold: int | None) -> bool:
        """The models folder may outlive a warehouse, or the other way round."""
        if not self.trained_on:
            return True
        return self.folder(fold).exists() and detectors.is_trained(self.model_id, self.part(fold))

    def declarations(self) -> Declarations:
        spec, teacher = self.spec, None if self.cross_validated else self.trained_on
        prices = (spec.input_price, spec.output_price) if isinstance(spec, LanguageModel) else ()
        return Declarations(teacher.id if teacher else None, self.declared_versions, *prices)


def resolve(
    spec: DetectorSpec,
    task: DetectionTask,
    run: Run,
    scored: Version | None,
    teacher: Version | None,
    declared_versions: list[int] | None = None,
) -> ResolvedDetector:
    """`scored` is the corpus that it will be scored on, and by default the one that it learns from."""
    run.check_can_run(spec)
    teacher, cross_validated = _teaching(spec, teacher or scored, scored)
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
    return ResolvedDetector(
        detector_id,
        model_id,
        identity,
        spec,
        own_task,
        teacher,
        cross_validated,
        sources,
        declared_versions,
    )


def _teaching(
    spec: DetectorSpec, teacher: Version | None, scored: Version | None
) -> tuple[Version | None, bool]:
    """The corpus that it learns from, and whether it does so by cross-validation."""
    if not spec.learns:
        return None, False
    if not teacher or not teacher.emotions:
        raise UserError(f"{spec.name} has to learn first. Name a labelled corpus to be trained on.")
    if scored and scored.training_hash == teacher.training_hash and teacher.scored_split is None:
        return scored, True  # An equal corpus under another name may have other folds.
    return teacher, False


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


def task_for_new_texts(
    corpus: Version | None, language: str | None, layout: Layout, sample: list[str]
) -> DetectionTask:
    """For texts that are in no corpus. The language is told from a sample if nothing else says."""
    if corpus:
        return replace(corpus.task, language=language or corpus.language)
    if not language:
        if not (language := likely_language(sample)):
            raise UserError(
                "The language of these texts is not clear. Add --language, as in pt or en."
            )
        log.info("The texts look like '%s'. Use --language if they are not.", language)
    emotions, single = tuple(map(emotion_name, layout.emotions)), layout.labels == "single"
    return DetectionTask(language, emotions or PLUTCHIK, single, has_neutral=not single)


def make_room_for(spec: DetectorSpec, run: Run) -> None:
    """One model to a card. An LLM's session sees to that itself."""
    if spec.uses_gpu and not isinstance(spec, LanguageModel):
        run.session.release()


def load(
    detector: ResolvedDetector, fold: int | None, run: Run, is_private: bool = False
) -> Detector:
    spec, chat = detector.spec, partial(StoredChat, run=run, is_private=is_private)
    make_room_for(spec, run)
    loaded = spec.load(Context(detector.task, detector.folder(fold), chat))
    return (
        Grouped(loaded, spec.emotions(detector.task), detector.sources)
        if detector.sources
        else loaded
    )
