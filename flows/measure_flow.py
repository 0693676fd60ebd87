"""The flow `measure`. The package `measurement` explains its method."""

from ..measurement.request import MeasureRequest
from ..measurement.result import MeasureResult
from ..models.base import DetectorSpec
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.drift import watch_for_drift
from ..tasks.measuring import announce_drifts, choose_breakdowns, measure_shares, show_shares
from .steps.corpora import find_or_ingest
from .steps.detection import count_llm_requests
from .steps.detector_choice import choose_detector, ensure_predictions


@flow("measure", "measure {corpus}")
def measure(request: MeasureRequest, run: Run) -> MeasureResult | None:
    """Run a detector on all texts, and correct its shares with the labels. A dry run returns None."""
    version = find_or_ingest(request.corpus, run)
    plan = choose_breakdowns(request, version)
    detector = choose_detector(request.detector, version, run)

    all_texts = version.selection()
    if run.is_dry_run:
        specs = [detector] if isinstance(detector, DetectorSpec) else []
        count_llm_requests(specs, version, all_texts, run, for_measurement=True)
        return None
    evaluation = ensure_predictions(detector, version, all_texts, run)
    watch_for_drift(version, evaluation, request.drift, run)

    result = measure_shares(request, version, evaluation, plan, run)
    announce_drifts(result)
    show_shares(result, run)
    run.summary.add_next_step("Write the report", version.corpus)
    return result
