"""Finding the part of a study that this machine can run."""

from itertools import product

from ..benchmarking.groupings import grouping_spec
from ..core.corpus import DetectionTask
from ..core.errors import Unavailable, UserError
from ..core.labels import PLUTCHIK
from ..core.specs import is_spec_file
from ..corpora.building.sources import check_supplied
from ..corpora.references import corpus_spec, stored_corpus
from ..detection.resolution.references import language_model_spec, named_spec
from ..models import spacy_pipelines
from ..models.llm.detector import LlmSpec
from ..runs.run import Run
from .plan import Plan, on_corpus
from .spec import StudySpec
from .steps import BenchmarkStep, DistillStep, Step


def make_plan(study: StudySpec, detectors: tuple[str, ...] | None, run: Run) -> Plan:
    """Check every step, and return the plan. A mistake in a step is raised before any has run.

    Args:
        study: The study.
        detectors: Detectors to use instead of the study's own.
        run: The run, which knows whether there is a gpu pool.
    """
    steps = [step.with_detectors(detectors) if detectors else step for step in study.steps]
    planner = _Planner(run, students={s.name for s in steps if isinstance(s, DistillStep)})
    for step in steps:
        planner.add(step.with_default_name(corpus_name, _model_name))
    _merge_reasons(planner.plan, steps)
    planner.plan.order_by_model()
    return planner.plan


def corpus_name(reference: str) -> str:
    """Return the name under which the corpus that a step refers to is stored."""
    return corpus_spec(reference).name if is_spec_file(reference) else reference


def _model_name(reference: str) -> str:
    return language_model_spec(reference).name


def _merge_reasons(plan: Plan, steps: list[Step]) -> None:
    """List a detector that runs on none of its corpora once, under its own name."""
    running = {model for step in plan.steps for model in step.required_models()}
    for step in steps:
        for model, corpus in product(set(step.required_models()) - running, step.input_corpora()):
            reason = plan.lacking.pop(on_corpus(model, corpus), None)
            if reason:
                plan.lacking.setdefault(model, reason)


class _Planner:
    """Adds steps to a plan, and records what each of them lacks."""

    def __init__(self, run: Run, students: set[str]) -> None:
        self.plan = Plan()
        self._run = run
        self._students = students
        self._languages: dict[str, str] = {}
        """The language of each corpus so far, under its reference and under its name."""

    def add(self, step: Step) -> None:
        for corpus in step.input_corpora():
            if corpus not in self._languages:
                self._check_corpus(corpus)
        new_corpus = step.new_corpus()
        if new_corpus:
            self._languages[new_corpus.name] = new_corpus.language
        language = new_corpus.language if new_corpus else self._languages[step.input_corpora()[0]]

        if isinstance(step, BenchmarkStep) and step.grouping:
            grouping_spec(step.grouping)
        if step.needs_parser:
            try:
                spacy_pipelines.describe(language, needs="parser")
            except Unavailable as error:
                self.plan.lacking[step.describe()] = str(error)
        for reference in step.required_models():
            if reference not in self._students:
                self._check_model(reference, step, language)

        runnable = self.plan.runnable_part(step)
        if runnable:
            self.plan.steps.append(runnable)

    def _check_corpus(self, corpus: str) -> None:
        stored = stored_corpus(corpus, also_known=list(self._languages))
        if stored:
            self._languages[corpus] = stored.language
            return
        spec = corpus_spec(corpus)
        try:
            for source in spec.files:
                check_supplied(source)
        except Unavailable as error:
            self.plan.lacking[corpus] = str(error)
        self._languages |= dict.fromkeys((corpus, spec.name), spec.language)

    def _check_model(self, reference: str, step: Step, language: str) -> None:
        plan = self.plan
        spec = language_model_spec(reference) if step.new_corpus() else named_spec(reference)
        if spec.corpora_to_train_on:
            plan.corpora_to_train_on[reference] = spec.corpora_to_train_on
        if isinstance(spec, LlmSpec):
            plan.llms[reference] = spec.model
            if spec.requires_gpu:
                plan.served_on_gpu.add(spec.model)
        if reference in plan.lacking:
            return

        key = reference
        try:
            self._run.check_can_run(spec)
            if not isinstance(spec, LlmSpec):
                # Its lexicon or its parser may exist for another corpus's language.
                key = on_corpus(reference, step.input_corpora()[0])
            elif self._run.is_dry_run:
                spec = spec.for_a_dry_run()
            spec.resources(DetectionTask(language, PLUTCHIK))
        except Unavailable as error:
            plan.lacking[key] = str(error)
        except UserError:
            raise
        except Exception:
            return  # Its own step meets this fault again and reports it, and the others go on.
