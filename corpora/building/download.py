"""Downloading the files of public corpora into a cache."""

from pathlib import Path

from ...core.errors import Unavailable, first_line
from ...core.hashing import file_digest
from ...workspace.progress import log
from ...workspace.settings import Settings
from ..spec import Download


def fetch(download: Download) -> Path:
    """Return the path of a cached file, downloading it if needed, after checking its SHA-256."""
    path = Settings().corpus_dir / download.file
    advice = f"Get it from {download.url} and save it as {path}"
    if path.exists():
        if file_digest(path) != download.sha256:
            # It may be the user's own edit, so it is not replaced.
            raise Unavailable(f"{path} is not the published file: its SHA-256 differs. {advice}")
        return path
    import pooch

    log.info("Downloading %s", download.url)
    pooch.get_logger().setLevel("ERROR")
    try:
        pooch.retrieve(download.url, download.sha256, fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        cause = "its SHA-256 differs" if isinstance(error, ValueError) else first_line(error)[:120]
        raise Unavailable(f"Could not download {download.file} ({cause}).\n{advice}") from None
    return path
