"""A detector's spec meets a corpus, which settles its identity."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..core.corpus import FOLDS, DetectionTask
from ..core.errors import UserError
from ..core.hashing import digest
from ..corpora.queries.versions import (
    CorpusVersion,
    first_large_version,
    get_version,
    sample_of_texts,
)
from ..corpora.text_sample import LEAST_SAMPLE_TEXTS
from ..models.base import Context, Detector, DetectorSpec
from ..models.encoders.vectors import Vectors
from ..models.exports.folder import Export
from ..models.grouped import load_grouped
from ..models.identity import identity_fields
from ..models.llm.model import LanguageModel
from ..models.registry import spec_from_fields
from ..models.settling import in_each_precision, settled
from ..models.students.spec import StudentSpec, Teaching
from ..runs.run import Run
from ..workspace.machine import free_gpu_memory, gpus
from ..workspace.settings import Settings
from .distillation.training_set import DistillationSource, lesson_texts
from .pooled_corpora import check_can_teach, pooled_task
from .queries import detectors
from .queries.evaluations import Declarations
from .stored_chat import StoredChat

VECTORS = "vectors"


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
    teachers: tuple[CorpusVersion, ...]
    """The corpora that it learns from here. The first leads."""
    cross_validated: bool
    sources: dict[str, list[str]]
    """The model's emotions that stand for each group, if they need mapping."""
    declared_versions: list[int] | None
    """The corpora that it learned from elsewhere. None is unknown."""
    sample: tuple[str, ...] = field(repr=False)
    """The texts that it adapts to."""
    export: Export | None
    asked: DetectionTask
    """What it was resolved for."""
    scored_id: int | None
    course: DistillationSource | None
    """A student's."""
    teacher: "ResolvedDetector | None"
    """A student's, if it learns from labels too."""

    @property
    def has_own_model(self) -> bool:
        return bool(self.teachers or self.sample or self.course)

    @property
    def folds(self) -> list[int | None]:
        return list(range(FOLDS)) if self.cross_validated else [None]

    @property
    def trained_on(self) -> CorpusVersion | None:
        """The corpus that leads its training."""
        return self.teachers[0] if self.teachers else self.course and self.course.drawn_from

    @property
    def emotions(self) -> tuple[str, ...]:
        return tuple(self.sources) or self.spec.emotions(self.task)

    def part(self, fold: int | None) -> str:
        return "model" if fold is None else f"fold-{fold}"

    def folder(self, fold: int | None) -> Path:
        if self.export:
            return self.export.model_folder
        return model_folder(self.identity) / self.part(fold)

    def is_trained(self, fold: int | None) -> bool:
        """The models folder may outlive a warehouse, or the other way round."""
        if not self.trained_on:
            return not self.sample or self.folder(fold).exists()
        return self.folder(fold).exists() and detectors.is_trained(self.model_id, self.part(fold))

    def declarations(self) -> Declarations:
        spec, teacher = self.spec, None if self.cross_validated else next(iter(self.teachers), None)
        prices = (spec.input_price, spec.output_price) if isinstance(spec, LanguageModel) else ()
        return Declarations(teacher.id if teacher else None, self.declared_versions, *prices)


def texts_to_adapt_to(version: CorpusVersion, measures: bool) -> list[str]:
    """A corpus that is measured may keep growing, and only its new texts are to be detected."""
    return sample_of_texts(first_large_version(version) if measures else version)


def resolve(
    spec: DetectorSpec,
    task: DetectionTask,
    run: Run,
    scored: CorpusVersion | None,
    teachers: Sequence[CorpusVersion],
    sample_of_texts: Callable[[], list[str]],
    declared_versions: list[int] | None = None,
    is_settled: bool = False,
) -> ResolvedDetector:
    """`scored` is the corpus that it will be scored on, and by default the one that it learns from.
    A spec `is_settled` if another machine has chosen its precision.
    """
    run.check_can_run(spec)
    export = Export.open(spec.export) if spec.export else None
    teachers, cross_validated = _teaching(spec, teachers, scored, task.language)
    own_task = _own_task(spec, task, teachers, export)
    given, course, teacher = _training_hashes(teachers, cross_validated), None, None
    if isinstance(spec, StudentSpec) and not export:
        teaching = spec.taught()
        own_task = replace(own_task if teachers else teaching.task, language=teaching.task.language)
        if not teaching.teacher_id:
            teacher = _learning_teacher(teaching, own_task, run, scored, teachers, is_settled)
            fields = {"teacher": teacher.spec.model_dump(mode="json")}
            spec = spec.model_copy(update={"teaching": teaching.model_copy(update=fields)})
        course = _course(teaching, teacher, scored, teachers, cross_validated)
        given |= course.identity() | {"student": teaching.key}
    given |= {"exported": export.digest} if export else {}
    sample = sample_of_texts() if spec.adapts and not export else []
    if len(sample) >= LEAST_SAMPLE_TEXTS:
        given["adapted_to"] = digest(sample)
    if not is_settled:
        is_handed_over = run.hands_over(spec) and bool(scored or spec.requires_gpu)
        on_card = spec.uses_gpu and (is_handed_over or bool(gpus()))
        spec = _settled(spec, on_card, lambda each: each.resolved(own_task) | given)
    resolved = spec.resolved(own_task) | given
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
        teachers,
        cross_validated,
        sources,
        declared_versions,
        tuple(sample) if "adapted_to" in resolved else (),
        export,
        task,
        scored and scored.id,
        course,
        teacher,
    )


def _learning_teacher(
    teaching: Teaching,
    task: DetectionTask,
    run: Run,
    scored: CorpusVersion | None,
    corpora: Sequence[CorpusVersion],
    is_settled: bool,
) -> ResolvedDetector:
    """It learns from none but the student's corpora, and holds out what the student does."""
    spec = spec_from_fields(teaching.teacher, "The teacher")
    named = {get_version(version_id).corpus for version_id in teaching.labelled}
    if not (corpora := [each for each in corpora if each.corpus in named] or corpora):
        raise UserError(f"{spec.name} has to learn first. Add --trained-on CORPUS.")
    return resolve(spec, task, run, scored, corpora, list, is_settled=is_settled)


def _course(
    teaching: Teaching,
    teacher: ResolvedDetector | None,
    scored: CorpusVersion | None,
    corpora: Sequence[CorpusVersion],
    cross_validated: bool,
) -> DistillationSource:
    texts = lesson_texts(teaching.lesson, scored, cross_validated)
    if not teacher:
        assert teaching.teacher_id
        return DistillationSource(teaching.lesson, *texts, teaching.teacher_id, False, False)
    # A few examples in a prompt are not the labels.
    knows = len(teacher.teachers) == len(corpora) and not isinstance(teacher.spec, LanguageModel)
    return DistillationSource(teaching.lesson, *texts, teacher.id, teacher.cross_validated, knows)


def _training_hashes(teachers: Sequence[CorpusVersion], cross_validated: bool) -> dict[str, Any]:
    if not teachers:
        return {}
    lead, *others = teachers
    found: dict[str, Any] = {"training": "cross-validation" if cross_validated else "held-out"}
    found["training_data"] = lead.training_hash
    if cross_validated and lead.folds_hash:
        found["folds"] = lead.folds_hash
    if others:
        found["also_trained_on"] = [other.training_hash for other in others]
    return found


def _settled(
    spec: DetectorSpec, on_card: bool, resolved: Callable[[DetectorSpec], dict[str, Any]]
) -> DetectorSpec:
    """A trained model keeps its precision, so that no other machine has to train it again."""
    best = settled(spec, on_card)
    if not spec.needs_training:
        return best
    others = [each for each in in_each_precision(spec, on_card) if each != best]
    if not others or _stored(best, resolved(best)):
        return best
    return next((each for each in others if _stored(each, resolved(each))), best)


def _teaching(
    spec: DetectorSpec, named: Sequence[CorpusVersion], scored: CorpusVersion | None, language: str
) -> tuple[tuple[CorpusVersion, ...], bool]:
    """The corpora that it learns from, and whether it does so by cross-validation. The one that is
    scored leads, else the first in the texts' language.
    """
    if not spec.needs_training or (isinstance(spec, StudentSpec) and not named):
        return (), False
    named = named or ([scored] if scored else [])
    if not named or not all(each.emotions for each in named):
        lacks = "".join(f" {each.corpus} has no labels." for each in named if not each.emotions)
        raise UserError(
            f"{spec.name} has to learn first.{lacks} Name a labelled corpus to be trained on."
        )
    scored_hash = scored and scored.training_hash
    lead = min(
        named, key=lambda each: (each.training_hash != scored_hash, each.language != language)
    )
    by_hash = {each.training_hash: each for each in named}
    others = [by_hash[key] for key in sorted(by_hash.keys() - {lead.training_hash})]
    if scored and lead.training_hash == scored_hash and lead.scored_split is None:
        return (scored, *others), True  # An equal corpus under another name may have other folds.
    return (lead, *others), False


def _own_task(
    spec: DetectorSpec,
    task: DetectionTask,
    teachers: Sequence[CorpusVersion],
    export: Export | None,
) -> DetectionTask:
    if export and spec.is_fitted_export:
        return export.task
    if not teachers:
        return task
    pooled = pooled_task([each.task for each in teachers])
    for each in teachers[1:]:
        check_can_teach(each.corpus, each.task, pooled)
    return pooled


def _stored(spec: DetectorSpec, resolved: dict[str, Any]) -> dict[str, int]:
    """The identities and the ids that this detector has."""
    wanted = identity_fields(spec, json.loads(json.dumps(resolved)))
    return {
        identity: detector_id
        for detector_id, identity, stored in detectors.of_kind(spec.kind)
        if identity_fields(spec, stored) == wanted
    }


def _registered(spec: DetectorSpec, resolved: dict[str, Any]) -> tuple[int, str]:
    """A detector keeps the identity under which it was first stored."""
    if not (same := _stored(spec, resolved)):
        return detectors.register_detector(resolved, guesses=spec.guesses)
    identity = digest(resolved) if digest(resolved) in same else next(iter(same))
    return same[identity], identity


def make_room_for(spec: DetectorSpec, run: Run) -> None:
    """One model to a card. An LLM's session sees to that itself."""
    if spec.uses_gpu and not isinstance(spec, LanguageModel):
        run.session.release()
        free_gpu_memory()


def kept_vectors(is_private: bool) -> Vectors:
    settings = Settings()
    return Vectors(settings.home / VECTORS, 0 if is_private else settings.vectors_gb * 2**30)


def load(
    detector: ResolvedDetector, fold: int | None, run: Run, is_private: bool = False
) -> Detector:
    spec, chat = detector.spec, partial(StoredChat, run=run, is_private=is_private)
    make_room_for(spec, run)
    context = Context(detector.task, detector.folder(fold), chat, kept_vectors(is_private))
    return load_grouped(spec, context, detector.sources)
