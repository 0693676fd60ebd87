from ..core.requests import Budget, DateOrder
from ..measurement.result import MeasureResult
from ..models.base import DetectorSpec
from ..runs.decorators import flow
from ..runs.llm_session import SharedSession
from ..runs.run import recorded_run
from ..tasks.measuring import announce_moves, correct_shares, group_texts, show_shares
from .guiding import favoured_guide, named_guide, predictions_of
from .preparing import count_llm_requests, stored_or_ingested


@flow("measure", "measure {corpus}")
def measure(
    corpus: str,
    detector: str | None = None,
    by: list[str] = [],  # noqa: B006 - the UI shows an empty list
    dates: DateOrder | None = None,
    random_labels: bool = False,
    budget: Budget | None = None,
    session: SharedSession = None,
) -> MeasureResult | None:
    """Gives each emotion's share of a corpus, corrected by a random sample of labels.

    Args:
        corpus: A stored corpus, a catalog name, or the path of a YAML spec.
        detector: A catalog name, or the path of a YAML spec or of an export. By default, the labels choose.
        by: Attributes to group the texts by. For dates, add a period, as in date:week.
        dates: Which comes first in a date such as 03/04/2024, where the column does not show it.
        random_labels: The labels that came with the file are a random sample of its texts.
        budget: Limits on LLM tokens and money.
    """
    with recorded_run(budget, session) as run:
        version = stored_or_ingested(corpus, run)
        breakdowns = group_texts(version, by, dates)
        guide = named_guide(detector, version) if detector else favoured_guide(version, run)
        if run.is_dry:
            specs = [guide] if isinstance(guide, DetectorSpec) else []
            count_llm_requests(specs, version, version.sample(), run, measures=True)
            return None
        evaluation = predictions_of(guide, version, version.sample(), run)
        measured = correct_shares(version, evaluation, breakdowns, random_labels, dates, run)
        announce_moves(measured)
        show_shares(measured, run)
        return measured
