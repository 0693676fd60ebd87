"""The flow `measure`."""

from ..measurement.request import MeasureRequest
from ..measurement.result import MeasureResult
from ..models.base import DetectorSpec
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.measuring import announce_moves, correct_shares, group_texts, show_shares
from .steps.corpora import count_llm_requests, stored_or_ingested
from .steps.detector_choice import favoured_guide, named_guide, predictions_of


@flow("measure", "measure {corpus}")
def measure(request: MeasureRequest, run: Run) -> MeasureResult | None:
    """Run a detector on all texts, and correct its shares with the labels. A dry run returns None."""
    version = stored_or_ingested(request.corpus, run)
    breakdowns = group_texts(version, request.by, request.dates)
    guide = (
        named_guide(request.detector, version) if request.detector else favoured_guide(version, run)
    )
    if run.is_dry:
        specs = [guide] if isinstance(guide, DetectorSpec) else []
        count_llm_requests(specs, version, version.sample(), run, measures=True)
        return None
    evaluation = predictions_of(guide, version, version.sample(), run)
    measured = correct_shares(
        version, evaluation, breakdowns, request.random_labels, request.dates, run
    )
    announce_moves(measured)
    show_shares(measured, run)
    return measured
