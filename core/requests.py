"""The base of every flow's request model, and the options that several flows share."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from .specs import Spec

DateOrder = Literal["day-first", "month-first"]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)
]
Share = Annotated[float, Field(ge=0, le=1)]
PositiveShare = Annotated[float, Field(gt=0, le=1)]


class Budget(Spec):
    """Limits on what one run may spend on LLMs. A run that reaches one stops, and can resume."""

    dollars: PositiveFloat | None = None
    tokens: PositiveInt | None = None
    dry_run: bool = False
    """Only count the requests and tokens still to do."""
