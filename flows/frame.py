from collections.abc import Sequence
from typing import Any

from prefect import flow
from pydantic import PositiveInt

from ..core.frames import FrameRequest
from ..core.paths import user_path
from ..jobs.runs import recorded_run
from ..runtime.artifacts import show_table
from ..runtime.progress import log
from ..runtime.settings import Settings
from ..tasks.frames import export_frames, make_frames, profiles
from .preparing import stored_or_ingested


@flow(name="frame", flow_run_name="frame '{request.word}' in {request.corpus}")
def frame(
    request: FrameRequest, limit: PositiveInt | None = None, output: str | None = None
) -> Sequence[Any]:
    """Builds a word's semantic frame and emotion profile in each group of a corpus's texts.

    Args:
        request: The corpus, the word, and the attribute to group by.
        limit: Use only a fixed random sample of this many texts of each group.
        output: The folder for the GraphML files. The default is in the workspace.
    """
    with recorded_run():
        rows = make_frames(stored_or_ingested(request.corpus), request, limit)
        folder = user_path(output) if output else Settings().folder("frames")
        export_frames(rows, folder)
        log.info("Wrote the networks as GraphML to %s", folder)
        show_table("Emotion z-scores", profiles(rows))
        return rows
