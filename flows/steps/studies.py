"""Running the steps of a study, each as a subflow."""

from contextlib import AbstractContextManager

from ... import flows
from ...annotation.results import AddLabelsResult, SampleResult
from ...benchmarking.result import BenchmarkResult, IncompleteBenchmark
from ...core.errors import Unavailable
from ...core.flow_registry import FLOWS
from ...core.options import as_yaml, current_spelling, options_spelled
from ...core.requests import Budget
from ...core.wording import count_of
from ...generation.result import GenerationResult, NothingAccepted
from ...measurement.result import MeasureResult
from ...runs.run import Run
from ...studies.plan import Plan
from ...studies.result import StudyResult
from ...studies.steps import DistillStep, IngestStep, Phase, PredictStep, Step
from ...workspace.progress import log
from .corpora import find_or_ingest

_NOT_MADE = "A dry run does not make it"


def study_spelling() -> AbstractContextManager[None]:
    """Make messages name options as keys of the study's YAML, apart from the whole run's limits."""
    outer_spelling = current_spelling()

    def spell(name: str, value: object) -> str:
        is_of_the_run = name == "limit" or name in Budget.model_fields
        return outer_spelling(name, value) if is_of_the_run else as_yaml(name, value)

    return options_spelled(spell)


def run_steps(steps: list[Step], plan: Plan, limit: int | None, run: Run) -> StudyResult:
    """Run the steps in order. What a step cannot get or make is added to `plan.lacking`."""
    outcome = StudyResult(left_out=plan.lacking)
    for planned_step in steps:
        step = plan.runnable_part(planned_step)
        if not step or (run.is_dry_run and not step.runs_in_a_dry_run):
            continue
        try:
            _run_step(step, plan, limit, outcome, run)
        except IncompleteBenchmark as incomplete:
            outcome.results += incomplete.results
        except (Unavailable, NothingAccepted) as error:
            plan.lacking[_lost_with(step)] = str(error)
    return outcome


def _run_step(step: Step, plan: Plan, limit: int | None, outcome: StudyResult, run: Run) -> None:
    if isinstance(step, IngestStep):
        find_or_ingest(step.corpus, run)
        return
    subflow = getattr(flows, FLOWS[step.step].function_name)
    new_corpus = step.new_corpus()
    for parameters in step.flow_calls(limit):
        result = subflow(**parameters, session=run.session)
        match result:
            case BenchmarkResult():
                outcome.results.append(result)
            case GenerationResult():
                log.info("%s", result)
                outcome.generated.append(result)
            case SampleResult() | AddLabelsResult() | MeasureResult():
                outcome.measuring.append(result)
            case int() if isinstance(step, PredictStep):
                log.info("%s: %s written", step.describe(), count_of(result, "row"))
            case None if isinstance(step, DistillStep) and run.is_dry_run:
                plan.lacking[step.name] = f"{_NOT_MADE}."
            case None if new_corpus:
                reason = f"{_NOT_MADE}, so the requests for its texts are not counted."
                plan.lacking[new_corpus.name] = reason


def _lost_with(step: Step) -> str:
    """Return what later steps must do without, now that this one could not run."""
    new_corpus = step.new_corpus()
    if isinstance(step, DistillStep):
        return step.name
    if new_corpus:
        return new_corpus.name
    return step.describe() if step.phase == Phase.ANALYSE else step.input_corpora()[0]
