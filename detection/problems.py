"""Recording the detectors of a run that fail, so that the others can go on."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ..core.errors import Unavailable, UserError, first_line
from ..db.connection import OUTAGES


@dataclass(kw_only=True)
class Problems:
    """The detectors of a run that failed or were left out, by name."""

    failed: dict[str, str] = field(default_factory=dict)
    """Detectors that did not reach the leaderboard, with the reason."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Detectors that this machine cannot run, with what it lacks."""

    def __contains__(self, detector: str) -> bool:
        return detector in self.failed or detector in self.left_out

    def raise_any(self) -> None:
        """Raise a `UserError` with a line for each detector, if there is any problem."""
        reasons = self.failed | self.left_out
        if reasons:
            raise UserError("\n".join(f"{name}: {reason}" for name, reason in reasons.items()))


@contextmanager
def isolate_failure(problems: Problems, detector: str) -> Iterator[None]:
    """Record an error in the block as this detector's problem, instead of raising it.

    A lost database or a full disk is still raised, since it would stop every detector.
    """
    try:
        yield
    except Exception as error:
        if isinstance(error, OUTAGES) or getattr(error, "errno", None) == errno.ENOSPC:
            raise
        if isinstance(error, UserError):
            reason = str(error)
        else:
            reason = f"It failed unexpectedly, with {type(error).__name__}: {first_line(error)}"
        reasons = problems.left_out if isinstance(error, Unavailable) else problems.failed
        reasons[detector] = reason
