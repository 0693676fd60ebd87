"""The flow `frame`."""

from collections.abc import Sequence
from typing import Any

from ..frames.corpus_frames import z_score_table
from ..frames.request import FrameFlowRequest
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.frames import export_frames, make_frames
from .steps.corpora import stored_or_ingested


@flow("frame", "frame '{request.word}' in {request.corpus}")
def frame(request: FrameFlowRequest, run: Run) -> Sequence[Any]:
    """Build a word's frame in each group of texts, and return their rows of the view `frames`."""
    version = stored_or_ingested(request.request.corpus, run)
    rows = make_frames(version, request.request, request.limit)
    export_frames(rows, request.output, run)
    run.summary.add("Emotion z-scores", rows=z_score_table(rows))
    return rows
