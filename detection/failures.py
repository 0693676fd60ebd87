"""One detector's failure spares the others."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import Unavailable, UserError, first_line
from ..db.connection import OUTAGES
from .problems import Problems


@contextmanager
def isolate_failure(problems: Problems, detector: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, OUTAGES) or getattr(error, "errno", None) == errno.ENOSPC:
            raise  # It would stop every detector.
        reasons = problems.left_out if isinstance(error, Unavailable) else problems.failed
        unexpected = f"It failed unexpectedly, with {type(error).__name__}: {first_line(error)}"
        reasons[detector] = str(error) if isinstance(error, UserError) else unexpected
