"""A study's plan: its steps in the order that loads each model once, and what this machine lacks."""

from dataclasses import dataclass, field

from ..core.corpus import Task
from ..core.corpus_spec import corpus_spec
from ..core.errors import Unavailable, UserError, choices
from ..core.labels import PLUTCHIK
from ..core.llm_specs import grouping_spec
from ..core.specs import catalog_names, is_spec_file
from ..core.study_spec import (
    BenchmarkStep,
    CompareStep,
    FrameStep,
    Step,
    StudySpec,
    SynthesizeStep,
    TranslateStep,
)
from ..corpora.sources import check_supplied
from ..db import corpora
from ..models import spacy_pipelines
from ..models.llm.detector import LlmSpec
from ..models.registry import detector_spec
from .generation import language_model, translation_name


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    lacking: dict[str, str] = field(default_factory=dict)
    """Corpora, detectors and models that cannot be had here, with the reason."""
    languages: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        lines = [f"  {number}. {_described(step)}" for number, step in enumerate(self.steps, 1)]
        lacks = [f"  {name}: {why}" for name, why in self.lacking.items()]
        return "\n".join(
            ["Plan:", *lines, *(["Left out on this machine:"] if lacks else []), *lacks]
        )

    def inputs(self) -> list[str]:
        return list(dict.fromkeys(corpus for step in self.steps for corpus in corpora_read(step)))

    def models(self) -> list[str]:
        writers = [s.model for s in self.steps if isinstance(s, TranslateStep | SynthesizeStep)]
        return writers + [
            d for s in self.steps if isinstance(s, BenchmarkStep) for d in s.detectors
        ]

    def leave_out(self, corpus: str, why: str) -> None:
        self.lacking[corpus] = why

    def possible(self, step: Step) -> Step | None:
        """What remains of a step without the things that are lacking."""
        if any(corpus in self.lacking for corpus in corpora_read(step)):
            if made := corpus_made(step):
                self.leave_out(made, f"It is made from {corpora_read(step)[0]}.")
            return None
        if isinstance(step, BenchmarkStep | CompareStep):
            for reference in step.detectors:
                if (teacher := getattr(_spec(reference, step), "trained_on", None)) in self.lacking:
                    self.lacking[reference] = f"It is trained on {teacher}."
            kept = tuple(reference for reference in step.detectors if reference not in self.lacking)
            return step.model_copy(update={"detectors": kept}) if kept else None
        if isinstance(step, TranslateStep | SynthesizeStep) and step.model in self.lacking:
            self.leave_out(str(corpus_made(step)), f"It is made by {step.model}.")
            return None
        return None if _described(step) in self.lacking else step


def _spec(reference: str, step: Step) -> object:
    return detector_spec(reference) if isinstance(step, BenchmarkStep) else None


def corpora_read(step: Step) -> tuple[str, ...]:
    if isinstance(step, CompareStep):
        return step.corpora
    return () if isinstance(step, SynthesizeStep) else (step.corpus,)


def corpus_made(step: Step) -> str | None:
    if isinstance(step, TranslateStep):
        return translation_name(
            step, corpus_spec(step.corpus).name if is_spec_file(step.corpus) else step.corpus
        )
    return step.name if isinstance(step, SynthesizeStep) else None


def make_plan(study: StudySpec, detectors: list[str] | None) -> Plan:
    plan = Plan()
    for step in study.steps:
        if detectors and isinstance(step, BenchmarkStep | CompareStep):
            step = step.model_copy(update={"detectors": tuple(detectors)})
        _check(step, plan)
        if remaining := plan.possible(step):
            plan.steps.append(remaining)
    plan.steps = _one_load_each(plan.steps)
    return plan


def _check(step: Step, plan: Plan) -> None:
    for corpus in corpora_read(step):
        if corpus not in plan.languages:
            plan.languages[corpus] = _language(corpus, plan)
    if isinstance(step, BenchmarkStep):
        if step.grouping:
            grouping_spec(step.grouping)
        specs = {reference: detector_spec(reference) for reference in step.detectors}
        language = plan.languages[step.corpus]
    elif isinstance(step, TranslateStep | SynthesizeStep):
        specs = {step.model: language_model(step.model)}
        language = step.to if isinstance(step, TranslateStep) else step.language
        plan.languages[str(corpus_made(step))] = language
    else:
        if isinstance(step, FrameStep):
            try:
                spacy_pipelines.describe(plan.languages[step.corpus], needs="parser")
            except Unavailable as error:
                plan.lacking[_described(step)] = str(error)
        return
    for reference, spec in specs.items():
        try:
            if reference not in plan.lacking:
                spec.resources(Task(language, PLUTCHIK))
        except Unavailable as error:
            plan.lacking[reference] = str(error)
        except UserError:
            raise
        except Exception:
            continue  # Its own step meets this fault again and reports it, and the others go on.


def _language(corpus: str, plan: Plan) -> str:
    if not is_spec_file(corpus) and (stored := corpora.current_version(corpus)):
        return stored.language
    if not is_spec_file(corpus) and corpus not in catalog_names("corpora"):
        known = sorted({*corpora.stored_names(), *catalog_names("corpora"), *plan.languages})
        raise UserError(f"There is no corpus '{corpus}'. {choices(corpus, known)}")
    spec = corpus_spec(corpus)
    plan.languages[spec.name] = spec.language
    try:
        for source in spec.files:
            check_supplied(source)
    except Unavailable as error:
        plan.leave_out(corpus, str(error))
    return spec.language


def _one_load_each(steps: list[Step]) -> list[Step]:
    """Corpora are made first. The benchmarks then go model by model, starting with the one in use."""
    making = [
        step for step in steps if not isinstance(step, BenchmarkStep | CompareStep | FrameStep)
    ]
    writers = [
        language_model(s.model).model
        for s in making
        if isinstance(s, TranslateStep | SynthesizeStep)
    ]
    by_model: dict[str | None, list[Step]] = {model: [] for model in writers[-1:]}
    for step in steps:
        if isinstance(step, BenchmarkStep):
            specs = {reference: detector_spec(reference) for reference in step.detectors}
            models = {
                r: spec.model if isinstance(spec, LlmSpec) else None for r, spec in specs.items()
            }
            for model in dict.fromkeys(models.values()):
                chosen = tuple(reference for reference in models if models[reference] == model)
                by_model.setdefault(model, []).append(step.model_copy(update={"detectors": chosen}))
    benchmarks = [step for group in by_model.values() for step in group]
    return [
        *making,
        *benchmarks,
        *(step for step in steps if isinstance(step, CompareStep | FrameStep)),
    ]


def _described(step: Step) -> str:
    subject = " and ".join(corpora_read(step))
    if isinstance(step, TranslateStep | SynthesizeStep):
        return " ".join(
            filter(None, [step.step, subject, f"with {step.model} as {corpus_made(step)}"])
        )
    if isinstance(step, BenchmarkStep):
        subject += f", grouping {step.grouping}" if step.grouping else ""
        subject += f", prompts {'/'.join(step.prompts)}" if step.prompts else ""
    if isinstance(step, BenchmarkStep | CompareStep):
        subject += f": {', '.join(step.detectors)}"
    if isinstance(step, FrameStep):
        subject += f": {step.word}"
    return f"{step.step} {subject}"
