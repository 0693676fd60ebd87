"""The tasks of `sample`."""

from collections.abc import Sequence

from ..annotation import drawing, sample_options, targeted_sampling
from ..annotation.request import SampleRequest
from ..annotation.results import SampleResult
from ..corpora.breakdowns import Breakdown
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from ..runs.decorators import task
from ..runs.run import Run


@task("check the sheet {request.output}")
def resolve_request(request: SampleRequest, version: CorpusVersion) -> SampleRequest:
    """Check the request, and return it with its emotions, annotators and overlap filled in."""
    return sample_options.resolve_request(request, version)


@task("find the disputed texts of {version.corpus}")
def has_enough_disputes(request: SampleRequest, version: CorpusVersion) -> bool:
    """Return whether the annotators disagree on enough texts to fill a review without a guide."""
    return targeted_sampling.has_enough_disputes(request, version.corpus)


@task("draw from {version.corpus}")
def draw_sheets(
    request: SampleRequest,
    version: CorpusVersion,
    breakdowns: Sequence[Breakdown],
    guide: Evaluation | None,
    run: Run,
) -> SampleResult:
    """Draw texts, store the draw, and write a sheet for each annotator."""
    return drawing.draw_sheets(request, version, breakdowns, guide, run)
