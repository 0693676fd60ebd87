"""In Python, messages name keyword arguments and data frames, and not flags and files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import UserError
from ..core.options import as_keyword, options_spelled
from ..workspace.settings import Settings

FRAMES_FOLDER = "incoming"
"""The workspace's folder in which a data frame is a file for as long as it is read."""


def without_frame_paths(message: str) -> str:
    """Replace the name of a data frame's temporary file by "The frame"."""
    folder = re.escape(str(Settings().home / FRAMES_FOLDER))
    return re.sub(folder + r"/\w+/frame\.\w+", "The frame", message)


@contextmanager
def python_messages() -> Iterator[None]:
    """Word the block's messages for Python, and raise a file's error as a `UserError`."""
    try:
        with options_spelled(as_keyword):
            yield
    except UserError as error:
        error.args = (without_frame_paths(str(error)),)
        raise
    except OSError as error:
        if not error.filename:
            raise
        raise UserError(f"{error.filename}: {error.strerror}.") from error
