"""The tasks of `measure`, and those by which `sample` groups the texts and chooses a detector."""

from collections.abc import Sequence

from ..core.requests import DateOrder
from ..corpora.breakdowns import Breakdown, build_breakdowns
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from ..measurement.detector_ranking import DetectorChoice, best_scored_detector
from ..measurement.drift import DRIFT_EVENT, describe_drift, event_resource
from ..measurement.pipeline import run_measurement
from ..measurement.refreshing import BreakdownPlan, plan_breakdowns
from ..measurement.request import MeasureRequest
from ..measurement.result import MeasureResult
from ..report.share_summary import summarise_measurements
from ..runs.alerts import corpus_topic, emit_alert
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace.progress import log


@task("group the texts of {version.corpus}")
def group_texts(
    version: CorpusVersion, by: Sequence[str], dates: DateOrder | None
) -> list[Breakdown]:
    """Divide the texts into groups, with one breakdown for each attribute."""
    return build_breakdowns(version, by, dates)


@task("group the texts of {version.corpus}")
def choose_breakdowns(request: MeasureRequest, version: CorpusVersion) -> BreakdownPlan:
    """Divide the texts into groups, by the request's attributes or else by the earlier ones."""
    return plan_breakdowns(request, version)


@task("choose a detector for {version.corpus}")
def pick_best_scored(version: CorpusVersion, must_learn: bool) -> DetectorChoice | None:
    """Choose the scored detector that fits the labels best. Return None if none qualifies."""
    return best_scored_detector(version, must_learn)


@task("correct the shares of {evaluation.detector}")
def measure_shares(
    request: MeasureRequest,
    version: CorpusVersion,
    evaluation: Evaluation,
    plan: BreakdownPlan,
    run: Run,
) -> MeasureResult:
    """Correct a detector's shares with the sampled labels, test them, and store the results."""
    return run_measurement(request, version, evaluation, plan, run.id)


@task("announce what moved in {result.corpus}")
def announce_drifts(result: MeasureResult) -> None:
    """Log each significant drift, and emit its Prefect event."""
    for payload in result.drift_events:
        sentence = describe_drift(payload)
        log.warning("%s", sentence)
        topic = corpus_topic(result.corpus)
        emit_alert(DRIFT_EVENT, event_resource(payload), topic, payload | {"text": sentence})


@task("show the shares of {result.corpus}")
def show_shares(result: MeasureResult, run: Run) -> None:
    """Add the tables of shares, and the sentences about them, to the run's summary."""
    for section in summarise_measurements(result):
        run.summary.add(section.title, rows=section.rows)
        run.summary.add(section.title, *section.notes)
