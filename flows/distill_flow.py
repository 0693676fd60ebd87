"""The flow `distill`."""

from dataclasses import replace

from ..benchmarking.result import BenchmarkResult
from ..core.corpus import Sample
from ..core.errors import UserError
from ..corpora.queries.versions import CorpusVersion
from ..detection.distillation.students import check_student_name, make_student, student_template
from ..detection.references import detector_specs, with_baselines
from ..detection.request import DistillRequest
from ..detection.resolution.resolver import Resolver
from ..models.students.spec import StudentSpec
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.distilling import draw_unlabelled_texts, name_student
from ..tasks.scoring import score
from ..tasks.summarising import show_leaderboards
from ..tasks.validation import validate_labels, validate_predictions
from .steps.corpora import corpus_lookup, stored_or_ingested
from .steps.detection import detect_with
from .steps.training import label_distillation_set, train_models


@flow("distill", "distill {teacher}")
def distill(request: DistillRequest, run: Run) -> BenchmarkResult | None:
    """Have a slow detector label unlabelled texts, and train a fast one on that and on any labels."""
    (teacher_spec,) = detector_specs([request.teacher])
    template = student_template(request.student)
    if isinstance(teacher_spec, StudentSpec) and not teacher_spec.export:
        raise UserError(
            f"{teacher_spec.name} is a student. Choose its teacher, or an export of it."
        )
    check_student_name(request.name)

    resolver = Resolver(run, corpus_lookup(run))
    version = stored_or_ingested(request.corpus, run)
    labelled = resolver.corpora.named(request.trained_on or teacher_spec.teachers)
    scored = _corpus_to_score_on(version, labelled)
    distillation_set_id = draw_unlabelled_texts(version, request.size, request.share)

    task = replace((scored or version).task, language=version.language)
    teacher_id = None
    if not teacher_spec.needs_training:
        teacher = resolver.for_teaching(teacher_spec, task, version)
        if scored and set(teacher.emotions).isdisjoint(scored.emotions):
            raise UserError(f"{teacher.spec.name} names none of {scored.corpus}'s labels.")
        label_distillation_set(teacher, distillation_set_id, [None], run)
        task = replace(task, emotions=teacher.emotions)
        teacher_id = teacher.id
    student = make_student(
        template,
        name=request.name,
        teacher=teacher_spec,
        teacher_id=teacher_id,
        distillation_set_id=distillation_set_id,
        labelled=labelled,
        task=task,
    )

    _train_student(student, scored or version, resolver)
    if run.is_dry:
        return None
    name_student(student, run)
    return _score_student(student, scored, run) if scored else None


def _corpus_to_score_on(
    version: CorpusVersion, labelled: list[CorpusVersion]
) -> CorpusVersion | None:
    """Check the corpora's labels, and return the first corpus that has labelled texts to score."""
    for training in labelled:
        if not training.emotions:
            raise UserError(f"{training.corpus} has no labels to learn from.")
    for candidate in (version, *labelled):
        if candidate.labelled_texts:
            validate_labels(candidate)
            return candidate
    return None


def _train_student(student: StudentSpec, scored: CorpusVersion, resolver: Resolver) -> None:
    """Train a student both for scoring on a corpus and for new texts, after any teacher of each.

    A dry run only counts the requests of those teachers.
    """
    run = resolver.run
    detectors = [resolver.for_corpus(student, scored), resolver.for_new_texts(student)]
    teachers = {detector.teacher.id: detector.teacher for detector in detectors if detector.teacher}
    for teacher in teachers.values():
        label_distillation_set(teacher, student.taught().lesson, teacher.folds, run)
    if not run.is_dry:
        for detector in detectors:
            train_models(detector, detector.folds, run)


def _score_student(student: StudentSpec, version: CorpusVersion, run: Run) -> BenchmarkResult:
    """Benchmark a student on the labelled texts alone, of which there may be few among millions."""
    result = BenchmarkResult(version.corpus, version.id, Sample(version.labelled_texts, 0))
    jobs = detect_with(with_baselines([student], version), version, result, run)
    valid = [job.evaluation for job in jobs if validate_predictions(job.evaluation, result)]
    score(version, valid)
    show_leaderboards([result], run)
    return result.checked(False)
