"""The flow `distill`."""

from dataclasses import replace
from functools import partial

from ..benchmarking.result import BenchmarkResult
from ..core.corpus import Sample
from ..core.errors import UserError
from ..corpora.queries.versions import CorpusVersion, sample_of_texts
from ..corpora.spec import Layout
from ..detection.distillation.students import blank_student, check_student_name, enrolled
from ..detection.references import detector_specs, with_baselines
from ..detection.request import DistillRequest
from ..detection.resolution import resolve
from ..models.base import DetectorSpec
from ..models.students.spec import StudentSpec
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.distilling import draw_lesson, name_student
from ..tasks.scoring import score
from ..tasks.summarising import show_leaderboards
from ..tasks.validation import validate_labels, validate_predictions
from .steps.corpora import (
    named_versions,
    resolved_for_corpus,
    resolved_for_new_texts,
    stored_or_ingested,
)
from .steps.detection import detect_with
from .steps.training import label_lesson, teach_and_train


@flow("distill", "distill {teacher}")
def distill(request: DistillRequest, run: Run) -> BenchmarkResult | None:
    """Have a slow detector label unlabelled texts, and train a fast one on that and on any labels."""
    (spec,) = detector_specs([request.teacher])
    blank = blank_student(request.student)
    if isinstance(spec, StudentSpec) and not spec.export:
        raise UserError(f"{spec.name} is a student. Choose its teacher, or an export of it.")
    check_student_name(request.name)
    version = stored_or_ingested(request.corpus, run)
    labelled = named_versions(request.trained_on or spec.teachers, run)
    if lacking := [each.corpus for each in labelled if not each.emotions]:
        raise UserError(f"{lacking[0]} has no labels to learn from.")
    scored = next((each for each in (version, *labelled) if each.labelled_texts), None)
    if scored:
        validate_labels(scored)

    task, teacher_id = replace((scored or version).task, language=version.language), None
    lesson = draw_lesson(version, request.size, request.share)
    if not spec.needs_training:
        ready = resolve(spec, task, run, version, [], partial(sample_of_texts, version))
        if scored and not {*ready.emotions} & {*scored.emotions}:
            raise UserError(f"{spec.name} names none of {scored.corpus}'s labels.")
        label_lesson(ready, lesson, [None], run)
        task, teacher_id = replace(task, emotions=ready.emotions), ready.id
    made = enrolled(blank, request.name, spec, lesson, labelled, task, teacher_id)
    to_score = resolved_for_corpus(made, scored or version, run)
    to_use = resolved_for_new_texts(made, None, None, Layout(), [], run)
    teachers = {each.teacher.id: each.teacher for each in (to_score, to_use) if each.teacher}
    for each in teachers.values():
        label_lesson(each, lesson, each.folds, run)
    if run.is_dry:
        return None
    for each in (to_score, to_use):
        teach_and_train(each, each.folds, run)
    name_student(made, run)
    return scored and _scored(made, scored, run)


def _scored(spec: DetectorSpec, version: CorpusVersion, run: Run) -> BenchmarkResult:
    """On the labelled texts alone, of which there may be few among millions."""
    result = BenchmarkResult(version.corpus, version.id, Sample(version.labelled_texts, 0))
    jobs = detect_with(with_baselines([spec], version), version, result, run)
    score(version, [job.evaluation for job in jobs if validate_predictions(job.evaluation, result)])
    show_leaderboards([result], run)
    return result.checked(False)
