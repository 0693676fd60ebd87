"""In Python, messages name keyword arguments and data frames, and not flags and files."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import UserError
from ..core.options import as_keyword, options_spelled
from ..workspace.files import FRAMES_FOLDER
from ..workspace.settings import Settings


def without_frame_paths(message: str) -> str:
    """Replace the name of a data frame's temporary file by "the frame"."""
    path = re.escape(str(Settings().home / FRAMES_FOLDER)) + r"/\w+/frame\.\w+"
    capitalised = re.sub(rf"(^|\n|\. ){path}", r"\1The frame", message)
    return re.sub(path, "the frame", capitalised)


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
