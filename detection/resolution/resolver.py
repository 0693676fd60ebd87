"""The entry point of resolution: from a spec and a purpose to a `ResolvedDetector`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ...core.corpus import DetectionTask
from ...core.errors import UserError
from ...core.hashing import digest
from ...core.options import option
from ...corpora.queries.versions import CorpusVersion, get_version, sample_of_texts
from ...corpora.spec import Layout
from ...corpora.text_sample import MIN_SAMPLE_TEXTS
from ...models.base import DetectorSpec
from ...models.exports.folder import Export
from ...models.llm.detector import LlmSpec
from ...models.llm.model import LanguageModel
from ...models.registry import spec_from_fields
from ...models.students.spec import StudentSpec, Teaching
from ...models.terms import as_sentences
from ...runs.run import Run
from ...workspace.commercial_use import check_commercial_use
from ...workspace.machine import gpus
from ...workspace.progress import log
from ..distillation.training_set import DistillationSource
from ..queries.codebooks import codebook_for_prompts
from ..terms import accept_terms, spec_terms
from .corpus_lookup import CorpusLookup
from .identity import find_or_register, with_chosen_precision
from .new_texts import task_for_new_texts
from .outside_training import outside_training_ids
from .resolved import ResolvedDetector
from .target import Target
from .training_plan import TrainingPlan, plan_training


class Resolver:
    """Resolves detectors for one run. Corpora that a spec names are ingested if they are new."""

    def __init__(self, run: Run, corpora: CorpusLookup) -> None:
        self.run = run
        self.corpora = corpora

    def for_corpus(
        self, spec: DetectorSpec, version: CorpusVersion, for_measurement: bool = False
    ) -> ResolvedDetector:
        """Resolve a detector that is to be run and scored on a stored corpus."""
        check_commercial_use(spec.name, spec_terms(spec))  # Before its corpora are downloaded.
        named_corpora = self.corpora.named(spec.corpora_to_train_on)
        if isinstance(spec, StudentSpec) and "grouping" in version.source:
            # The grouped corpus takes its parent's place, so that its labels are held out too.
            named_corpora = [
                version if version.corpus.startswith(f"{parent.corpus}/") else parent
                for parent in named_corpora
            ]
        declared_versions = outside_training_ids(spec, version, self.corpora)
        detector = self._resolve(spec, Target.of_corpus(version, for_measurement), named_corpora)
        if detector.task.language != version.language:
            log.warning(
                "%s was made for '%s', and %s is in '%s'",
                spec.name,
                detector.task.language,
                version.corpus,
                version.language,
            )
        return replace(detector, declared_versions=declared_versions)

    def for_new_texts(
        self,
        spec: DetectorSpec,
        *,
        trained_on: str | Sequence[str] | None = None,
        language: str | None = None,
        layout: Layout | None = None,
        first_texts: Sequence[str] = (),
        draw_sample: Callable[[], list[str]] = list,
    ) -> ResolvedDetector:
        """Resolve a detector for texts that are in no corpus, and are not scored.

        Args:
            spec: The detector.
            trained_on: Corpora to train on, in place of those that the spec names. The first also
                gives the labels, the language and the texts to adapt to, even to a detector that
                learns nothing.
            language: The texts' language, if the user gave it.
            layout: The emotions to ask for, where no corpus gives them.
            first_texts: Texts from which to detect the language, where nothing else gives it.
            draw_sample: Returns the texts to adapt to, where no corpus gives them.
        """
        if trained_on and spec.is_fitted_export:
            raise UserError(
                f"{spec.name} is an export, and learns no more. Leave out {option('trained_on')}."
            )
        named_corpora = self.corpora.named(trained_on or spec.corpora_to_train_on)
        if isinstance(spec, StudentSpec) and not named_corpora and not spec.export:
            return self._resolve(spec, Target(spec.require_teaching().task))
        if spec.needs_training and not named_corpora:
            raise _needs_a_corpus(spec)
        if not spec.needs_training and len(named_corpora) > 1:
            raise UserError(
                f"{spec.name} learns from no labels, so give {option('trained_on')} one corpus."
            )
        corpus_task = None
        if named_corpora:
            corpus_task = named_corpora[0].task
            draw_sample = partial(sample_of_texts, named_corpora[0])
        task = task_for_new_texts(spec, corpus_task, language, layout or Layout(), first_texts)
        return self._resolve(spec, Target(task, draw_sample=draw_sample), named_corpora)

    def for_teaching(
        self, spec: DetectorSpec, task: DetectionTask, version: CorpusVersion
    ) -> ResolvedDetector:
        """Resolve a teacher that needs no training, to label texts of a corpus for a student.

        A teacher that needs training is resolved with its student, as `ResolvedDetector.teacher`.
        """
        return self._resolve(spec, Target(task, version, partial(sample_of_texts, version)))

    def for_handed_over_job(self, description: dict[str, Any], target: Target) -> ResolvedDetector:
        """Resolve the detector of a job that another machine has described with `Job.describe`.

        Raises:
            UserError: If it has another identity here than on that machine.
        """
        spec = spec_from_fields(description["spec"], description["spec"]["name"])
        named_corpora = [get_version(version_id) for version_id in description["training_versions"]]
        detector = self._resolve(spec, target, named_corpora, keep_precision=True)
        if detector.id != description["detector"]:
            raise UserError(f"{spec.name} is not the same here: a model, file or release differs.")
        return detector

    def _resolve(
        self,
        spec: DetectorSpec,
        target: Target,
        named_corpora: Sequence[CorpusVersion] = (),
        keep_precision: bool = False,
    ) -> ResolvedDetector:
        """Decide a detector's training and its task, and register the identity that follows.

        Args:
            spec: The detector.
            target: The texts that it will be run on.
            named_corpora: The corpora to train on. Without any, it trains on the one that is scored.
            keep_precision: Whether another machine has already chosen the spec's precision.
        """
        self.run.check_can_run(spec)
        spec = _with_codebook(spec, target.scored or next(iter(named_corpora), None))
        export = Export.open(spec.export) if spec.export else None
        training = plan_training(spec, named_corpora, target.scored, target.task.language)
        task = _model_task(spec, target, training, export)
        inputs = training.hashed_fields()

        teacher = None
        distillation = None
        if export:
            inputs["exported"] = export.digest
        elif isinstance(spec, StudentSpec):
            teaching = spec.require_teaching()
            if not teaching.teacher_id:
                teacher_target = Target(task, target.scored)
                teacher = self._trainable_teacher(
                    teaching, teacher_target, training, keep_precision
                )
                spec = _with_teacher_spec(spec, teacher.spec)
            distillation = _distillation_source(teaching, teacher, target, training)
            inputs |= distillation.hashed_fields() | {"student": teaching.key}

        taught_on = [distillation.drawn_from] if distillation else []
        terms = spec_terms(spec, [*training.versions, *taught_on])
        accept_terms(spec.name, terms, self.run)

        adaptation_texts = _adaptation_texts(spec, target)
        if adaptation_texts:
            inputs["adapted_to"] = digest(adaptation_texts)
        if not keep_precision:
            spec = with_chosen_precision(spec, task, inputs, self._runs_on_gpu(spec, target))

        fields = spec.resolved(task) | inputs
        model_id, identity = find_or_register(spec, fields)
        detector_id = model_id
        group_sources = target.task.group_members_among(fields["emotions"])
        if group_sources:
            grouping = {"emotions": list(group_sources), "grouped": group_sources}
            detector_id, _ = find_or_register(spec, fields | grouping)

        return ResolvedDetector(
            id=detector_id,
            model_id=model_id,
            identity=identity,
            spec=spec,
            task=task,
            requested_task=target.task,
            group_sources=group_sources,
            scored_version_id=target.scored.id if target.scored else None,
            training_versions=training.versions,
            cross_validated=training.cross_validated,
            adaptation_texts=tuple(adaptation_texts),
            export=export,
            distillation=distillation,
            teacher=teacher,
            terms=as_sentences(terms),
        )

    def _trainable_teacher(
        self, teaching: Teaching, target: Target, student: TrainingPlan, keep_precision: bool
    ) -> ResolvedDetector:
        """Resolve a student's teacher that is trained on labels.

        It trains only on corpora of the student's, and holds out what the student holds out.
        """
        spec = spec_from_fields(teaching.teacher, "The teacher")
        names = {get_version(version_id).corpus for version_id in teaching.labelled}
        named_corpora = [version for version in student.versions if version.corpus in names]
        if not student.versions:
            raise _needs_a_corpus(spec)
        return self._resolve(spec, target, named_corpora or student.versions, keep_precision)

    def _runs_on_gpu(self, spec: DetectorSpec, target: Target) -> bool:
        """Return whether the detector will run on a GPU, be it this machine's or a worker's."""
        # Unscored texts go to the gpu pool only if the detector cannot run without a GPU.
        is_handed_over = self.run.delegates_to_gpu_pool(spec) and bool(
            target.scored or spec.requires_gpu
        )
        return spec.uses_gpu and (is_handed_over or bool(gpus()))


def _needs_a_corpus(spec: DetectorSpec) -> UserError:
    return UserError(f"{spec.name} has to learn first. Add {option('trained_on', 'CORPUS')}.")


def _with_codebook(spec: DetectorSpec, version: CorpusVersion | None) -> DetectorSpec:
    """Give an LLM the corpus's codebook, so that it is asked what the annotators are."""
    if not version or not isinstance(spec, LlmSpec) or not spec.follows_corpus_codebook:
        return spec
    codebook = codebook_for_prompts(version)
    if not codebook:
        return spec
    # Only the categories that it is offered, so that a change to another one costs no requests.
    offered = spec.model_copy(update={"codebook": codebook}).emotions(version.task)
    categories = tuple(each for each in codebook.categories if each.emotion in offered)
    if not categories:
        return spec
    relevant = codebook.model_copy(update={"categories": categories})
    return spec.model_copy(update={"codebook": relevant})


def _model_task(
    spec: DetectorSpec, target: Target, training: TrainingPlan, export: Export | None
) -> DetectionTask:
    """Return the task of the model itself, which follows from what it learns from."""
    if export and spec.is_fitted_export:
        return export.task
    task = training.task() if training.versions else target.task
    if isinstance(spec, StudentSpec) and not export:
        taught_task = spec.require_teaching().task
        return replace(task, language=taught_task.language) if training.versions else taught_task
    return task


def _adaptation_texts(spec: DetectorSpec, target: Target) -> list[str]:
    """Return the texts to adapt to. There are none if the detector does not adapt, or too few."""
    if not spec.adapts or spec.export:
        return []
    sample = target.draw_sample()
    return sample if len(sample) >= MIN_SAMPLE_TEXTS else []


def _with_teacher_spec(student: StudentSpec, teacher: DetectorSpec) -> StudentSpec:
    """Put the resolved teacher into a student's spec, so that a worker keeps its precision."""
    teaching = student.require_teaching().model_copy(
        update={"teacher": teacher.model_dump(mode="json")}
    )
    return student.model_copy(update={"teaching": teaching})


def _distillation_source(
    teaching: Teaching, teacher: ResolvedDetector | None, target: Target, training: TrainingPlan
) -> DistillationSource:
    """Return what a student learns from. `teacher` is None if the teacher needs no training."""
    teacher_id = teacher.id if teacher else teaching.teacher_id
    assert teacher_id
    saw_all_labels = (
        teacher is not None
        and len(teacher.training_versions) == len(training.versions)
        and not isinstance(teacher.spec, LanguageModel)  # Its prompt holds only a few examples.
    )
    return DistillationSource.select(
        teaching.lesson,
        target.scored,
        training.cross_validated,
        teacher_id=teacher_id,
        teacher_is_cross_validated=teacher is not None and teacher.cross_validated,
        teacher_saw_all_labels=saw_all_labels,
    )
