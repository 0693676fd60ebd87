"""In Python, messages name keyword arguments and frames, and not the command line's flags and files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import UserError
from ..core.options import flags_as_fields
from ..workspace.settings import Settings

FRAMES_FOLDER = "incoming"
"""In the workspace, where a frame is a file for as long as it is read."""


def in_python_words(message: str) -> str:
    as_file = re.escape(str(Settings().home / FRAMES_FOLDER)) + r"/\w+/frame\.\w+"
    message = re.sub(as_file, "The frame", message)
    return flags_as_fields(message, lambda name, has_value: f"{name}{'=' * has_value}")


@contextmanager
def python_messages() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        error.args = (in_python_words(str(error)),)
        raise
    except OSError as error:
        if not error.filename:
            raise
        raise UserError(f"{error.filename}: {error.strerror}.") from error
