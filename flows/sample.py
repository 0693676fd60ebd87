from ..annotation.request import Overlap, Purpose, SampleRequest, SheetSize
from ..annotation.results import SampleResult
from ..core.corpus import Sample
from ..core.errors import UserError
from ..core.requests import Budget, DateOrder
from ..core.specs import Seed
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from ..runs.decorators import flow
from ..runs.llm_session import SharedSession
from ..runs.run import Run, recorded_run
from ..tasks.measuring import group_texts
from ..tasks.sampling import check_request, draw_sheet, has_enough_disputes
from .guiding import favoured_guide, named_guide, predictions_of
from .preparing import stored_or_ingested

_LEAST_CANDIDATES, _CANDIDATES_FOR_A_TEXT = 5000, 20


@flow("sample", "sample {corpus}")
def sample(
    corpus: str,
    size: SheetSize,
    output: str,
    purpose: Purpose = "estimate",
    emotions: list[str] = [],  # noqa: B006 - the UI shows an empty list
    by: list[str] = [],  # noqa: B006
    dates: DateOrder | None = None,
    detector: str | None = None,
    only_new: bool = False,
    seed: Seed | None = None,
    budget: Budget | None = None,
    annotators: list[str] = [],  # noqa: B006
    overlap: Overlap | None = None,
    session: SharedSession = None,
) -> SampleResult:
    """Draws texts, and writes a sheet on which to label them. Drawing again gives other texts.

    Args:
        corpus: A stored corpus, a catalog name, or the path of a YAML spec.
        size: How many texts to put on the sheet.
        output: The XLSX or CSV file to write, or a JSON file of Label Studio tasks.
        purpose: estimate draws at random, training what teaches most, review disputed or doubtful labels,
            and overlap texts that others have labelled.
        emotions: The sheet's columns. By default the last sheet's, the corpus's, or Plutchik's eight.
        by: Attributes whose every group is to get labels. For dates, add a period, as in date:week.
        dates: Which comes first in a date such as 03/04/2024, where the column does not show it.
        detector: The one to go by for training or review. By default, the labels choose.
        only_new: Draw only among the texts that came since the last sheet, and never replace a sheet.
        seed: For other texts than the corpus's name would give.
        budget: Limits on LLM tokens and money.
        annotators: Deal the texts to these people, with a sheet for each. By default, as last time.
        overlap: The part of the texts that all annotators get. By default as last time, or 0.2.
    """
    with recorded_run(budget, session) as run:
        if run.is_dry:
            raise UserError("sample has no dry run.")
        version = stored_or_ingested(corpus, run)
        wanted = SampleRequest(
            size=size,
            output=output,
            purpose=purpose,
            emotions=tuple(emotions),
            by=tuple(by),
            detector=detector,
            only_new=only_new,
            seed=seed,
            annotators=tuple(annotators),
            overlap=overlap,
        )
        request = check_request(wanted, version)
        breakdowns = group_texts(version, by, dates)
        drawn = draw_sheet(request, version, breakdowns, _guide(request, version, run), run)
        run.summary.add("Result", *drawn.said)
        return drawn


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
