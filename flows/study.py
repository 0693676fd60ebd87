from dataclasses import dataclass, field
from pathlib import Path

from prefect import flow
from pydantic import PositiveInt

from ..core.errors import Unavailable
from ..core.frames import FrameRequest
from ..core.llm_specs import Budget
from ..core.progress import log
from ..core.study_spec import (
    BenchmarkStep,
    CompareStep,
    FrameStep,
    IngestStep,
    Step,
    SynthesizeStep,
    TranslateStep,
    study_spec,
)
from ..tasks.benchmarking import Incomplete, Result
from ..tasks.corpora import find_corpus, refresh_corpus
from ..tasks.generation import Generated, NothingAccepted
from ..tasks.handover import run_on_gpu_pool_first
from ..tasks.planning import corpus_made, make_plan
from ..tasks.reporting import study_report
from ..tasks.runs import recorded_run
from ..tasks.sessions import current_session, llm_session
from ..tasks.summaries import show_leaderboards
from .benchmark import benchmark
from .frame import frame
from .synthesize import synthesize
from .translate import compare_translations, translate


@dataclass
class StudyResult:
    results: list[Result] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    report: Path | None = None


@flow(name="study", flow_run_name="study {study}")
def study(
    study: str = "demo",
    detectors: list[str] | None = None,
    limit: PositiveInt | None = None,
    budget: Budget | None = None,
) -> StudyResult:
    """Runs the part of a study that this machine can, and names what it left out.

    Args:
        study: A catalog name, or the path of a YAML spec.
        detectors: Use these detectors instead of the study's own.
        limit: Use only a fixed random sample of this many texts of each corpus.
        budget: Limits on LLM tokens and money, for the whole study.
    """
    spec = study_spec(study)
    with recorded_run(), llm_session(budget or spec.budget):
        plan = make_plan(spec, detectors)
        log.info("%s", plan)
        if not plan.steps:
            raise Unavailable(f"No step of {spec.name} can run on this machine.")
        run_on_gpu_pool_first(plan.models())
        for corpus in plan.inputs():
            refresh_corpus(corpus)
        outcome = StudyResult(left_out=plan.lacking)
        for step in filter(None, map(plan.possible, plan.steps)):
            try:
                _run(step, limit or spec.limit, outcome)
            except Incomplete as incomplete:
                outcome.results += incomplete.results
            except (Unavailable, NothingAccepted) as error:
                plan.leave_out(corpus_made(step) or getattr(step, "corpus", step.step), str(error))
        show_leaderboards(outcome.results)
        if not current_session().budget.dry_run:
            outcome.report = study_report(
                spec.name, [*(r.corpus for r in outcome.results), *plan.inputs()]
            )
        if any(result.failed for result in outcome.results):
            raise Incomplete(outcome.results)
        return outcome


def _run(step: Step, limit: int | None, outcome: StudyResult) -> None:
    match step:
        case IngestStep():
            find_corpus(step.corpus)
        case TranslateStep():
            _announce(translate(step, limit))
        case SynthesizeStep():
            _announce(synthesize(step, limit))
        case BenchmarkStep():
            detectors = list(step.detectors)
            outcome.results.append(
                benchmark(
                    step.corpus,
                    detectors,
                    limit,
                    step.grouping,
                    step,
                    skip_unavailable=True,
                    least_coverage=step.least_coverage,
                )
            )
        case FrameStep() if not current_session().budget.dry_run:
            frame(FrameRequest(**step.model_dump(exclude={"step"})), limit)
        case CompareStep() if not current_session().budget.dry_run:
            for detector in step.detectors:
                compare_translations(*step.corpora, detector)


def _announce(made: Generated | None) -> None:
    if not made:
        raise Unavailable(
            "A dry run does not make it, so the requests for its texts are not counted."
        )
    log.info("%s", made)
