"""The options of `measure`."""

from typing import Annotated

from ..core.drift_options import Drift
from ..core.requests import DETECTOR, Cli, CorpusReference, Dates, GroupBy, LlmBudget, Request


class MeasureRequest(Request):
    """The options of `measure`. Each field's docstring is its help in every interface."""

    corpus: CorpusReference
    detector: Annotated[str | None, DETECTOR] = None
    """The detector whose scores narrow the intervals. The default is the one that fits your labels best."""
    by: GroupBy = ()
    """Attributes to group the texts by. For dates, add a period, as in date:week. Cross two
    as in stance*date:month. The default is those that the corpus was measured by before."""
    dates: Dates = None
    random_labels: bool = False
    """Treat the labels of texts that `sample` did not draw, such as those in the corpus's file, as
    a random sample."""
    budget: LlmBudget = None
    refresh: bool = True
    """When no attribute is given, measure by the earlier ones again. Turn it off to measure only
    the whole corpus."""
    forget: GroupBy = ()
    """Attributes to stop refreshing. Their shares leave the views once they are outdated."""
    drift: Drift = None
    event: Annotated[tuple[str, ...], Cli(metavar="ATTRIBUTE=DAY")] = ()
    """Days at which to test for a change in the level and the slope of the shares, as in
    date=2021-01-17."""
    hypothesis: Annotated[tuple[str, ...], Cli(metavar="EMOTION[~ATTRIBUTE]")] = ()
    """The study's questions, as in anger, anger~stance or anger~trend(date:month). Their p-values
    are corrected only for each other, and all other tests are marked as exploratory."""
    control: Annotated[tuple[str, ...], Cli(metavar="ATTRIBUTE[:log|category|PERIOD]")] = ()
    """Attributes to adjust the differences, trends and changes at events for, by regression."""
    weight: Annotated[str | None, Cli(metavar="ATTRIBUTE")] = None
    """A numeric attribute, such as likes. The shares are then of its total, and not of the texts."""
    texts: bool = True
    """Find each emotion's distinctive words and typical texts. Turn it off to store and show none."""
