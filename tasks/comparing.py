"""Comparing two translations of one corpus."""

from ..core.errors import UserError
from ..core.specs import is_spec_file
from ..db import paired_corpora
from ..db.corpora import Version
from ..models.registry import detector_spec
from ..publishing.across_corpora import compare_item_by_item
from ..runtime.prefect_runs import task
from ..scoring.differences import Difference


def shown_name(detector: str) -> str:
    """The name that a detector has in the views. An imported one has a name and no spec."""
    is_spec = is_spec_file(detector) or "=" in detector
    return detector_spec(detector).name if is_spec else detector


def current_result(version: Version, detector: str) -> int | None:
    return paired_corpora.current_evaluation(version.corpus, detector)


@task("compare item by item")
def compare_results(evaluation_a: int, evaluation_b: int) -> tuple[int, list[Difference]]:
    shared, differences = compare_item_by_item(evaluation_a, evaluation_b)
    if not differences:
        raise UserError("The two corpora have no scored text with the same source.")
    return shared, differences
