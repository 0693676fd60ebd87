"""The flow `distill`."""

from dataclasses import replace
from itertools import chain

from ..benchmarking.result import BenchmarkResult
from ..core.corpus import TextSelection
from ..core.errors import UserError
from ..corpora.queries.versions import CorpusVersion
from ..detection.distillation.students import check_student_name, make_student, student_template
from ..detection.request import DistillRequest
from ..detection.resolution.references import detector_specs, with_baselines
from ..detection.resolution.resolved import ResolvedDetector
from ..models.students.spec import StudentSpec
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.benchmarking import score
from ..tasks.distillation import draw_unlabelled_texts, register_student
from ..tasks.summaries import show_leaderboards
from ..tasks.validation import validate_labels, validate_predictions
from .steps.corpora import find_or_ingest, make_resolver
from .steps.detection import resolve_each, train_and_detect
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

    resolver = make_resolver(run)
    version = find_or_ingest(request.corpus, run)
    labelled = resolver.corpora.named(request.trained_on or teacher_spec.corpora_to_train_on)
    scored = _corpus_to_score_on(version, labelled)
    distillation_set_id = draw_unlabelled_texts(version, request.size, request.share)

    # A teacher that needs training is resolved later with its student, whose folds it shares.
    task = replace((scored or version).task, language=version.language)
    teacher_id = None
    if not teacher_spec.needs_training:
        teacher = resolver.for_teaching(teacher_spec, task, version)
        if scored and set(teacher.emotions).isdisjoint(scored.emotions):
            raise UserError(f"{teacher.spec.name} names none of {scored.corpus}'s labels.")
        label_distillation_set(teacher, distillation_set_id, [None], run)
        task = replace(task, emotions=teacher.emotions)
        teacher_id = teacher.id
    student_spec = make_student(
        template,
        name=request.name,
        teacher=teacher_spec,
        teacher_id=teacher_id,
        distillation_set_id=distillation_set_id,
        labelled=labelled,
        task=task,
    )

    # The student that is scored holds out the scored texts. The one for new texts need not.
    student_to_score = resolver.for_corpus(student_spec, scored or version)
    student_for_new_texts = resolver.for_new_texts(student_spec)
    _train_students([student_to_score, student_for_new_texts], distillation_set_id, run)
    if run.is_dry_run:
        return None
    register_student(student_spec, run)
    return _score_student(student_to_score, scored, run) if scored else None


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


def _train_students(students: list[ResolvedDetector], distillation_set_id: int, run: Run) -> None:
    """Have any trainable teachers label the distillation set, and then train the students.

    A dry run only counts the requests of those teachers.
    """
    teachers = {student.teacher.id: student.teacher for student in students if student.teacher}
    for teacher in teachers.values():
        label_distillation_set(teacher, distillation_set_id, teacher.folds, run)
    if not run.is_dry_run:
        for student in students:
            train_models(student, student.folds, run)


def _score_student(student: ResolvedDetector, version: CorpusVersion, run: Run) -> BenchmarkResult:
    """Benchmark a student on the labelled texts alone, of which there may be few among millions."""
    result = BenchmarkResult(version.corpus, version.id, TextSelection(version.labelled_texts, 0))
    baselines = resolve_each(with_baselines([], version), version, result, run)
    jobs = train_and_detect(chain(baselines, [student]), version, result, run)
    valid = [
        job.evaluation
        for job in jobs
        if validate_predictions(job.evaluation, result, job.detector.spec)
    ]
    score(version, valid)
    show_leaderboards([result], run)
    return result.raise_for_failures()
