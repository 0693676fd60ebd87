"""The flow `frame`."""

from collections.abc import Sequence
from typing import Any

from ..frames.corpus_frames import z_score_table
from ..frames.request import FrameRequest
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.frames import export_frames, make_frames
from .steps.corpora import find_or_ingest


@flow("frame", "frame '{request.word}' in {request.corpus}")
def frame(request: FrameRequest, run: Run) -> Sequence[Any]:
    """Build a word's frame in each group of texts, and return their rows of the view `frames`."""
    version = find_or_ingest(request.request.corpus, run)
    rows = make_frames(version, request.request, request.limit)
    export_frames(rows, request.output, run)
    run.summary.add("Emotion z-scores", rows=z_score_table(rows))
    return rows
