"""In Python, messages name keyword arguments and not the command line's flags."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import UserError
from ..core.messages import flags_as_fields


def in_python_words(message: str) -> str:
    return flags_as_fields(message, lambda name, has_value: f"{name}{'=' * has_value}")


@contextmanager
def python_messages() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        error.args = (in_python_words(str(error)),)
        raise
