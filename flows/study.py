from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain

from pydantic import PositiveInt

from ..annotation.results import AddLabelsResult, SampleResult
from ..benchmarking.result import BenchmarkResult, Incomplete
from ..core.errors import Unavailable
from ..core.requests import Budget
from ..corpora.queries.versions import current_version
from ..generation.result import GenerationResult, NothingAccepted
from ..measurement.result import MeasureResult
from ..runs.decorators import flow
from ..runs.llm_session import SharedSession
from ..runs.run import Run, recorded_run
from ..studies.plan import Plan
from ..studies.result import StudyResult
from ..studies.spec import study_spec
from ..studies.steps import AnyStep, DistillStep, Phase
from ..tasks.handover import run_steps_on_gpu_pool
from ..tasks.measuring import show_shares
from ..tasks.planning import plan_study
from ..tasks.reporting import report_study
from ..tasks.summarising import show_health, show_leaderboards
from ..workspace.progress import log
from .add_labels import add_labels
from .benchmark import benchmark
from .distill import distill
from .frame import frame
from .measure import measure
from .preparing import stored_or_ingested
from .sample import sample
from .synthesize import synthesize
from .translate import compare_translations, translate

_FLOWS: dict[str, Callable[..., object]] = {
    each.name: each
    for each in (
        add_labels,
        benchmark,
        compare_translations,
        distill,
        frame,
        measure,
        sample,
        synthesize,
        translate,
    )
}


@flow("study", "study {study}")
def study(
    study: str,
    detectors: list[str] | None = None,
    limit: PositiveInt | None = None,
    budget: Budget | None = None,
    session: SharedSession = None,
) -> StudyResult:
    """Runs the part of a study that this machine can, and names what it left out.

    Args:
        study: A catalog name, or the path of a YAML spec.
        detectors: Use these detectors instead of the study's own.
        limit: Use only a fixed random sample of this many texts of each corpus.
        budget: Limits on LLM tokens and money, for the whole study.
    """
    spec = study_spec(study)
    with recorded_run(budget or spec.budget, session) as run:
        plan, limit = plan_study(spec, detectors, run), limit or spec.limit
        log.info("%s", plan)
        if not plan.steps:
            raise Unavailable(f"No step of {spec.name} can run on this machine.")
        run = replace(run, reads_files_again=True)
        for corpus in filter(current_version, chain(plan.inputs(), *plan.teachers.values())):
            stored_or_ingested(corpus, run)

        outcome = StudyResult(left_out=plan.lacking)
        for served_model, steps in plan.turns():
            if served_model and run.has_gpu_pool and not run.is_dry:
                turn = plan.model_copy(update={"steps": steps})
                outcome.add(run_steps_on_gpu_pool(turn, limit, served_model, run))
            else:
                outcome.add(_run_steps(steps, plan, limit, run))

        show_leaderboards(outcome.results, run)
        run.summary.add("Result", *map(str, outcome.generated))
        for each in outcome.measuring:
            if isinstance(each, MeasureResult):
                show_shares(each, run)
            else:
                run.summary.add("Result", *each.said)
        run.summary.add("Left out", *(f"{name}: {why}" for name, why in outcome.left_out.items()))
        for version in filter(
            None, map(current_version, dict.fromkeys(r.corpus for r in outcome.results))
        ):
            show_health(version, run)
        if not run.is_dry:
            corpora = [*(result.corpus for result in outcome.results), *plan.inputs()]
            outcome.report = report_study(spec.name, corpora, run)
        if any(result.failed for result in outcome.results):
            raise Incomplete(outcome.results)
        return outcome


@flow("study-turn", "a model's turn")
def study_turn(plan: Plan, limit: PositiveInt | None = None, budget: Budget | None = None) -> None:
    """Runs the steps that need one large model, which is loaded once. Other flows start it.

    Args:
        plan: The steps, and what is known to be lacking.
        limit: The study's sample size.
        budget: What is left of the other run's budget.
    """
    with recorded_run(budget) as run:
        run.report_back(_run_steps(plan.steps, plan, limit, run))


def _run_steps(steps: list[AnyStep], plan: Plan, limit: int | None, run: Run) -> StudyResult:
    outcome = StudyResult(left_out=plan.lacking)
    runners = dict(_FLOWS, ingest=partial(stored_or_ingested, run=run))
    for step in filter(None, map(plan.possible, steps)):
        if run.is_dry and step.phase == Phase.ANALYSE and not step.counts_requests:
            continue
        made, shared = (
            step.makes(),
            {"session": run.session} if step.models() or step.counts_requests else {},
        )
        try:
            for call in step.calls(limit):
                match runners[call.flow](**call.arguments, **shared):
                    case BenchmarkResult() as result:
                        outcome.results.append(result)
                    case GenerationResult() as generated:
                        log.info("%s", generated)
                        outcome.generated.append(generated)
                    case SampleResult() | AddLabelsResult() | MeasureResult() as measuring:
                        outcome.measuring.append(measuring)
                    case None if isinstance(step, DistillStep) and run.is_dry:
                        plan.lacking[step.name] = "A dry run does not make it."
                    case None if made:
                        plan.lacking[made.corpus] = (
                            "A dry run does not make it, so the requests for its texts are not counted."
                        )
        except Incomplete as incomplete:
            outcome.results += incomplete.results
        except (Unavailable, NothingAccepted) as error:
            is_about_a_corpus = step.phase != Phase.ANALYSE
            lost = (
                made.corpus if made else step.reads()[0] if is_about_a_corpus else step.described()
            )
            plan.lacking[step.name if isinstance(step, DistillStep) else lost] = str(error)
    return outcome
