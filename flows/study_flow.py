"""The flow `study`, which the command `run` starts."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain

from httpx import HTTPError

from ..benchmarking.result import IncompleteBenchmark
from ..core.errors import Unavailable
from ..core.specs import is_spec_file
from ..corpora.queries.versions import current_version
from ..measurement.result import MeasureResult
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..studies.planning import corpus_name
from ..studies.request import StudyRequest
from ..studies.result import StudyResult
from ..studies.spec import StudySpec, study_spec
from ..studies.steps import IngestStep
from ..tasks.measuring import show_shares
from ..tasks.planning import plan_study
from ..tasks.report import report_study
from ..tasks.study_alerts import announce_failure, set_up_webhook
from ..tasks.summaries import show_health, show_leaderboards
from ..tasks.work_pools import run_steps_on_gpu_pool
from ..workspace.progress import log
from .steps.corpora import find_or_ingest
from .steps.studies import run_steps, study_spelling


@flow("study", "study {study}")
def study(request: StudyRequest, run: Run) -> StudyResult:
    """Run the part of a study that this machine can, name what it left out, and write a report."""
    spec = study_spec(request.study)
    if run.is_dry_run:
        return _run_study(spec, request, run)
    try:
        set_up_webhook(spec)
        return _run_study(spec, request, run)
    except Exception:
        with suppress(HTTPError):  # The server may be what failed.
            announce_failure(spec.name, run)
        raise


def _run_study(spec: StudySpec, request: StudyRequest, run: Run) -> StudyResult:
    limit = request.limit or spec.limit
    run = replace(run, reads_files_again=True)
    with study_spelling():
        plan = plan_study(spec, request.detectors, run)
        log.info("%s", plan)
        if not plan.steps:
            raise Unavailable(f"No step of {spec.name} can run on this machine.")
        # A stored corpus's files may have changed, and every step is to see the same version.
        used_corpora = chain(plan.input_corpora(), *plan.corpora_to_train_on.values())
        # One that a step ingests from a spec file is left to it, as that file may have changed too.
        ingested = (step.corpus for step in plan.steps if isinstance(step, IngestStep))
        from_spec_files = set(map(corpus_name, filter(is_spec_file, ingested)))
        for corpus in filter(current_version, used_corpora):
            if corpus not in from_spec_files:
                find_or_ingest(corpus, run)

        outcome = StudyResult(left_out=plan.lacking)
        for served_model, steps in plan.turns():
            if served_model and run.has_gpu_pool and not run.is_dry_run:
                turn = plan.model_copy(update={"steps": steps})
                outcome.add(run_steps_on_gpu_pool(turn, limit, served_model, run))
            else:
                outcome.add(run_steps(steps, plan, limit, run))

    _summarise(outcome, run)
    if not run.is_dry_run:
        corpora = [*(result.corpus for result in outcome.results), *plan.input_corpora()]
        outcome.report = report_study(spec.name, corpora, run)
    if any(result.failed for result in outcome.results):
        raise IncompleteBenchmark(outcome.results)
    return outcome


def _summarise(outcome: StudyResult, run: Run) -> None:
    """Put the results of all steps into the run's summary."""
    show_leaderboards(outcome.results, run)
    run.summary.add("Result", *map(str, outcome.generated))
    for result in outcome.measuring:
        if isinstance(result, MeasureResult):
            show_shares(result, run)
        else:
            run.summary.add("Result", *result.messages)
    run.summary.add("Left out", *(f"{name}: {why}" for name, why in outcome.left_out.items()))
    for corpus in dict.fromkeys(result.corpus for result in outcome.results):
        version = current_version(corpus)
        if version:
            show_health(version, run)
