"""Finding the part of a study that this machine can run."""

from itertools import product

from ..benchmarking.groupings import grouping_spec
from ..core.corpus import DetectionTask
from ..core.errors import Unavailable, UserError
from ..core.labels import PLUTCHIK
from ..core.specs import is_spec_file
from ..corpora.references import corpus_spec, stored_corpus
from ..corpora.sources import check_supplied
from ..detection.distillation.students import named_spec
from ..detection.references import language_model
from ..models import spacy_pipelines
from ..models.llm.detector import LlmSpec
from ..runs.decorators import task
from ..runs.run import Run
from ..studies.plan import Plan, on_corpus
from ..studies.spec import StudySpec
from ..studies.steps import AnyStep, DistillStep


@task("plan {study.name}")
def plan_study(study: StudySpec, detectors: list[str] | None, run: Run) -> Plan:
    plan, languages = Plan(), {}
    students = {step.name for step in study.steps if isinstance(step, DistillStep)}
    for step in study.steps:
        step = step.with_detectors(tuple(detectors)) if detectors else step
        step = step.named(_corpus_name, lambda model: language_model(model).name)
        _check(step, plan, languages, students, run)
        if remaining := plan.possible(step):
            plan.steps.append(remaining)
    _name_once(
        plan, [step.with_detectors(tuple(detectors)) if detectors else step for step in study.steps]
    )
    plan.order_by_model()
    return plan


def _name_once(plan: Plan, steps: list[AnyStep]) -> None:
    """A detector that runs on none of its corpora is left out under its own name."""
    running = {model for step in plan.steps for model in step.needs()}
    for step in steps:
        for model, corpus in product(set(step.needs()) - running, step.reads()):
            if reason := plan.lacking.pop(on_corpus(model, corpus), None):
                plan.lacking.setdefault(model, reason)


def _corpus_name(reference: str) -> str:
    return corpus_spec(reference).name if is_spec_file(reference) else reference


def _check(
    step: AnyStep, plan: Plan, languages: dict[str, str], students: set[str], run: Run
) -> None:
    """Notes in the plan what the step lacks. A mistake in it is raised, before any step has run."""
    for corpus in step.reads():
        if corpus not in languages:
            languages |= _languages_of(corpus, plan, list(languages))
    if made := step.makes():
        languages[made.corpus] = made.language
    language = made.language if made else languages[step.reads()[0]]
    if grouping := getattr(step, "grouping", None):
        grouping_spec(grouping)
    if step.needs_parser:
        try:
            spacy_pipelines.describe(language, needs="parser")
        except Unavailable as error:
            plan.lacking[step.described()] = str(error)
    for reference in step.needs():
        if reference in students:
            continue
        spec = language_model(reference) if made else named_spec(reference)
        if spec.teachers:
            plan.teachers[reference] = spec.teachers
        if isinstance(spec, LlmSpec):
            plan.llms[reference] = spec.model
            plan.served_on_gpu |= {spec.model} if spec.requires_gpu else set()
        lacked = reference
        try:
            if reference not in plan.lacking:
                run.check_can_run(spec)
                if isinstance(spec, LlmSpec):
                    spec = spec.for_a_dry_run() if run.is_dry else spec
                elif not made:  # Its lexicon or its parser may exist for another corpus's language.
                    lacked = on_corpus(reference, step.reads()[0])
                spec.resources(DetectionTask(language, PLUTCHIK))
        except Unavailable as error:
            plan.lacking[lacked] = str(error)
        except UserError:
            raise
        except Exception:
            continue  # Its own step meets this fault again and reports it, and the others go on.


def _languages_of(corpus: str, plan: Plan, planned: list[str]) -> dict[str, str]:
    """Under its reference and under its name."""
    if stored := stored_corpus(corpus, also_known=planned):
        return {corpus: stored.language}
    spec = corpus_spec(corpus)
    try:
        for source in spec.files:
            check_supplied(source)
    except Unavailable as error:
        plan.lacking[corpus] = str(error)
    return dict.fromkeys((corpus, spec.name), spec.language)
