"""The flow `sample`. Its steps are described in `annotation/__init__.py`."""

from ..annotation.request import SampleRequest
from ..annotation.results import SampleResult
from ..core.errors import UserError
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.measuring import group_texts
from ..tasks.sampling import draw_sheets, resolve_request
from .steps.corpora import find_or_ingest
from .steps.guides import run_guide


@flow("sample", "sample {corpus}")
def sample(request: SampleRequest, run: Run) -> SampleResult:
    """Draw texts, and write a sheet on which to label them. Drawing again gives other texts."""
    if run.is_dry_run:
        raise UserError("sample has no dry run.")
    version = find_or_ingest(request.corpus, run)
    request = resolve_request(request, version)
    breakdowns = group_texts(version, request.by, request.dates)
    guide = run_guide(request, version, run)
    result = draw_sheets(request, version, breakdowns, guide, run)
    run.summary.add("Result", *result.messages)
    run.summary.add_next_step("Add the filled sheets", version.corpus)
    return result
