"""The flow `sample`."""

from ..annotation.request import SampleRequest
from ..annotation.results import SampleResult
from ..core.corpus import Sample
from ..core.errors import UserError
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.measuring import group_texts
from ..tasks.sampling import check_request, draw_sheet, has_enough_disputes
from .steps.corpora import stored_or_ingested
from .steps.detector_choice import favoured_guide, named_guide, predictions_of

_LEAST_CANDIDATES, _CANDIDATES_FOR_A_TEXT = 5000, 20


@flow("sample", "sample {corpus}")
def sample(request: SampleRequest, run: Run) -> SampleResult:
    """Draw texts, and write a sheet on which to label them. Drawing again gives other texts."""
    if run.is_dry:
        raise UserError("sample has no dry run.")
    version = stored_or_ingested(request.corpus, run)
    request = check_request(request, version)
    breakdowns = group_texts(version, request.by, request.dates)
    result = draw_sheet(request, version, breakdowns, _guide(request, version, run), run)
    run.summary.add("Result", *result.said)
    return result


def _guide(request: SampleRequest, version: CorpusVersion, run: Run) -> Evaluation | None:
    is_training = request.purpose == "training"
    if (
        request.purpose == "review"
        and not request.detector
        and has_enough_disputes(request, version)
    ):
        return None
    if request.detector:
        guide = named_guide(request.detector, version)
    elif request.purpose in ("training", "review") and version.labelled_texts:
        guide = favoured_guide(version, run, must_learn=is_training)
    else:
        return None
    candidates = max(_LEAST_CANDIDATES, _CANDIDATES_FOR_A_TEXT * request.size) * is_training
    texts = Sample(version.labelled_texts, min(version.sample().unlabelled, candidates))
    return predictions_of(guide, version, texts, run)
