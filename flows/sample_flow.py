"""The flow `sample`. Its steps are described in `annotation/__init__.py`."""

from ..annotation.request import SampleRequest
from ..annotation.results import SampleResult
from ..core.corpus import TextSelection
from ..core.errors import UserError
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.measuring import group_texts
from ..tasks.sampling import draw_sheets, has_enough_disputes, resolve_request
from .steps.corpora import find_or_ingest
from .steps.detector_choice import (
    ensure_predictions,
    find_named_detector,
    score_candidates_and_choose,
)

_MIN_CANDIDATES = 5000
_CANDIDATES_PER_DRAWN_TEXT = 20


@flow("sample", "sample {corpus}")
def sample(request: SampleRequest, run: Run) -> SampleResult:
    """Draw texts, and write a sheet on which to label them. Drawing again gives other texts."""
    if run.is_dry_run:
        raise UserError("sample has no dry run.")
    version = find_or_ingest(request.corpus, run)
    request = resolve_request(request, version)
    breakdowns = group_texts(version, request.by, request.dates)
    guide = _run_guide(request, version, run)
    result = draw_sheets(request, version, breakdowns, guide, run)
    run.summary.add("Result", *result.messages)
    return result


def _run_guide(request: SampleRequest, version: CorpusVersion, run: Run) -> Evaluation | None:
    """Run the detector whose predictions select the texts. Return None if the draw needs none."""
    if request.detector:
        detector = find_named_detector(request.detector, version)
    elif _needs_guide(request, version):
        detector = score_candidates_and_choose(
            version, run, must_learn=request.purpose == "training"
        )
    else:
        return None
    return ensure_predictions(detector, version, _texts_to_score(request, version), run)


def _needs_guide(request: SampleRequest, version: CorpusVersion) -> bool:
    """Return whether the draw has a use for a detector, and the corpus has labels to choose one."""
    if request.purpose == "review" and has_enough_disputes(request, version):
        return False
    return request.purpose in ("training", "review") and version.labelled_texts > 0


def _texts_to_score(request: SampleRequest, version: CorpusVersion) -> TextSelection:
    """Return the labelled texts and, for active learning, a pool of unlabelled candidates."""
    candidate_count = 0
    if request.purpose == "training":
        candidate_count = max(_MIN_CANDIDATES, _CANDIDATES_PER_DRAWN_TEXT * request.size)
    return TextSelection(
        version.labelled_texts, min(version.selection().unlabelled, candidate_count)
    )
