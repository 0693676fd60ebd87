"""Running the detector that guides a draw for training or for a review."""

from ...annotation.request import DrawRequest
from ...core.corpus import TextSelection
from ...corpora.queries.versions import CorpusVersion
from ...detection.queries.evaluations import Evaluation
from ...runs.run import Run
from ...tasks.sampling import has_enough_disputes
from .detector_choice import ensure_predictions, find_named_detector, score_candidates_and_choose

_MIN_CANDIDATES = 5000
_CANDIDATES_PER_DRAWN_TEXT = 20


def run_guide(request: DrawRequest, version: CorpusVersion, run: Run) -> Evaluation | None:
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


def _needs_guide(request: DrawRequest, version: CorpusVersion) -> bool:
    """Return whether the draw has a use for a detector, and the corpus has labels to choose one."""
    if request.purpose == "review" and has_enough_disputes(request, version):
        return False
    return request.purpose in ("training", "review") and version.labelled_texts > 0


def _texts_to_score(request: DrawRequest, version: CorpusVersion) -> TextSelection:
    """Return the labelled texts and, for active learning, a pool of unlabelled candidates."""
    candidate_count = 0
    if request.purpose == "training":
        candidate_count = max(_MIN_CANDIDATES, _CANDIDATES_PER_DRAWN_TEXT * request.size)
    return TextSelection(
        version.labelled_texts, min(version.selection().unlabelled, candidate_count)
    )
