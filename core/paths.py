"""Paths as users type them."""

from pathlib import Path

from .errors import UserError


def user_path(path: str | Path) -> Path:
    if "\0" in str(path):
        raise UserError(f"{str(path)!r} is not a path: it holds a NUL character.")
    try:
        return Path(path).expanduser()
    except RuntimeError:
        home = Path(path).parts[0]
        raise UserError(f"{path}: there is no home folder {home}. Write the full path.") from None
