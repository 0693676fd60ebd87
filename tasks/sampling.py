"""The tasks of `sample` and `annotate`."""

from collections.abc import Sequence

from ..annotation import drawing, sample_options, targeted_sampling
from ..annotation.request import AnnotateRequest, DrawRequest, SampleRequest
from ..annotation.results import AnnotateResult, SampleResult
from ..annotation.sample_options import AnyDrawRequest
from ..corpora.breakdowns import Breakdown
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from ..runs.decorators import task
from ..runs.run import Run


@task("check the draw from {version.corpus}")
def resolve_request(request: AnyDrawRequest, version: CorpusVersion) -> AnyDrawRequest:
    """Check the request, and return it with its emotions, annotators and overlap filled in."""
    return sample_options.resolve_request(request, version)


@task("find the disputed texts of {version.corpus}")
def has_enough_disputes(request: DrawRequest, version: CorpusVersion) -> bool:
    """Return whether a review needs no guide: it takes only disputes, or they are enough."""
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


@task("draw from {version.corpus}")
def draw_for_page(
    request: AnnotateRequest,
    version: CorpusVersion,
    breakdowns: Sequence[Breakdown],
    guide: Evaluation | None,
    run: Run,
) -> AnnotateResult:
    """Draw texts, and store each annotator's part for the annotation page."""
    return drawing.draw_for_page(request, version, breakdowns, guide, run)
