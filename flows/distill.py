from dataclasses import replace
from functools import partial

from pydantic import PositiveInt

from ..benchmarking.result import BenchmarkResult
from ..core.corpus import Sample
from ..core.errors import UserError
from ..core.requests import Budget, PositiveShare
from ..corpora.queries.versions import CorpusVersion, sample_of_texts
from ..corpora.spec import Layout
from ..detection.distillation.students import blank_student, check_student_name, enrolled
from ..detection.references import detector_specs, with_baselines
from ..detection.resolution import resolve
from ..models.base import DetectorSpec
from ..models.students.spec import StudentSpec
from ..runs.decorators import flow
from ..runs.llm_session import SharedSession
from ..runs.run import Run, recorded_run
from ..tasks.distilling import draw_lesson, name_student
from ..tasks.scoring import score
from ..tasks.summarising import show_leaderboards
from ..tasks.validation import validate_labels, validate_predictions
from .detecting import detect_with
from .preparing import (
    TrainedOn,
    named_versions,
    resolved_for_corpus,
    resolved_for_new_texts,
    stored_or_ingested,
)
from .teaching import label_lesson, teach_and_train


@flow("distill", "distill {teacher}")
def distill(
    teacher: str,
    corpus: str,
    name: str,
    student: str = "student",
    size: PositiveInt | None = None,
    share: PositiveShare | None = None,
    trained_on: TrainedOn = None,
    budget: Budget | None = None,
    session: SharedSession = None,
) -> BenchmarkResult | None:
    """Lets a slow detector label unlabelled texts, and trains a fast one on that and on any labels.

    Args:
        teacher: A catalog name, or the path of a YAML spec or of an export.
        corpus: The corpus with the unlabelled texts.
        name: The student's name, which any other run then takes as a detector.
        student: student is the fastest; student-minilm comes closer to its teacher.
        size: How many texts the teacher labels. The default is 10,000, or all if there are fewer.
        share: Or which share of them, as in 0.1.
        trained_on: Other corpora with labels to learn from, as A,B.
        budget: Limits on LLM tokens and money.
    """
    with recorded_run(budget, session) as run:
        (spec,), blank = detector_specs([teacher]), blank_student(student)
        if isinstance(spec, StudentSpec) and not spec.export:
            raise UserError(f"{spec.name} is a student. Choose its teacher, or an export of it.")
        check_student_name(name)
        version = stored_or_ingested(corpus, run)
        labelled = named_versions(trained_on or spec.teachers, run)
        if lacking := [each.corpus for each in labelled if not each.emotions]:
            raise UserError(f"{lacking[0]} has no labels to learn from.")
        scored = next((each for each in (version, *labelled) if each.labelled_texts), None)
        if scored:
            validate_labels(scored)

        task, teacher_id = replace((scored or version).task, language=version.language), None
        lesson = draw_lesson(version, size, share)
        if not spec.needs_training:
            ready = resolve(spec, task, run, version, [], partial(sample_of_texts, version))
            if scored and not {*ready.emotions} & {*scored.emotions}:
                raise UserError(f"{spec.name} names none of {scored.corpus}'s labels.")
            label_lesson(ready, lesson, [None], run)
            task, teacher_id = replace(task, emotions=ready.emotions), ready.id
        made = enrolled(blank, name, spec, lesson, labelled, task, teacher_id)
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
