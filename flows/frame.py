from collections.abc import Sequence
from typing import Any

from pydantic import PositiveInt

from ..frames.request import FrameRequest
from ..runs.decorators import flow
from ..runs.run import recorded_run
from ..tasks.frames import export_frames, make_frames, profiles
from .preparing import stored_or_ingested


@flow("frame", "frame '{request.word}' in {request.corpus}")
def frame(
    request: FrameRequest, limit: PositiveInt | None = None, output: str | None = None
) -> Sequence[Any]:
    """Builds a word's semantic frame and emotion profile in each group of a corpus's texts.

    Args:
        request: The corpus, the word, and the attribute to group by.
        limit: Use only a fixed random sample of this many texts of each group.
        output: The folder for the GraphML files. The default is in the workspace.
    """
    with recorded_run() as run:
        rows = make_frames(stored_or_ingested(request.corpus, run), request, limit)
        export_frames(rows, output, run)
        run.summary.add("Emotion z-scores", rows=profiles(rows))
        return rows
