"""The download cache."""

from pathlib import Path

from ..core.errors import Unavailable, first_line
from ..core.hashing import file_digest
from ..workspace.progress import log
from ..workspace.settings import Settings
from .spec import Download


def fetch(download: Download) -> Path:
    """The cached file, downloaded first unless it is there with the right hash."""
    path = Settings().corpus_dir / download.file
    by_hand = f"Get it from {download.url} and save it as {path}"
    if path.exists():
        if file_digest(path) != download.sha256:
            # It may be the user's own edit, so it is not replaced.
            raise Unavailable(f"{path} is not the published file: its SHA-256 differs. {by_hand}")
        return path
    import pooch

    log.info("Downloading %s", download.url)
    pooch.get_logger().setLevel("ERROR")
    try:
        pooch.retrieve(download.url, download.sha256, fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        cause = "its SHA-256 differs" if isinstance(error, ValueError) else first_line(error)[:120]
        raise Unavailable(f"Could not download {download.file} ({cause}).\n{by_hand}") from None
    return path
