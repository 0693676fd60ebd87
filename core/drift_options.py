"""The options of the drift check, which `measure` and `predict` share."""

from typing import Annotated

from pydantic import Field

from .requests import Cli, Flatten
from .specs import Spec


class DriftOptions(Spec):
    """How a corpus's new texts are compared with the earlier ones."""

    check_drift: bool = True
    """Compare a corpus's new texts with the earlier ones, and raise an alert if they differ."""
    top_up: Annotated[int, Field(ge=0, le=10_000)] = 100
    """How many of the new texts to draw for labelling after an alert. 0 draws none."""
    top_up_folder: Annotated[str | None, Cli(metavar="PATH")] = None
    """The folder for that sheet. The default is the store."""


Drift = Annotated[
    DriftOptions | None,
    Flatten(DriftOptions),
    Field(description="How a corpus's new texts are compared with the earlier ones."),
]
