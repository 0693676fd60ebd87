"""The flow `annotate`. Its steps are described in `annotation/__init__.py`."""

from ..annotation.request import AnnotateRequest
from ..annotation.results import AnnotateResult
from ..core.errors import UserError
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.measuring import group_texts
from ..tasks.sampling import draw_for_page, resolve_request
from .steps.corpora import find_or_ingest
from .steps.guides import run_guide


@flow("annotate", "annotate {corpus}")
def annotate(request: AnnotateRequest, run: Run) -> AnnotateResult:
    """Draw texts for the annotation page. The caller issues the links, which no run may record."""
    if run.is_dry_run:
        raise UserError("annotate has no dry run.")
    version = find_or_ingest(request.corpus, run)
    request = resolve_request(request, version)
    breakdowns = group_texts(version, request.by, request.dates)
    guide = run_guide(request, version, run)
    result = draw_for_page(request, version, breakdowns, guide, run)
    run.summary.add("Result", *result.messages)
    run.summary.add_next_step("Create the annotators' links", version.corpus)
    return result
