"""Tasks that build and export semantic frames."""

from collections.abc import Sequence
from typing import Any

from ..corpora.queries.versions import CorpusVersion
from ..frames import queries
from ..frames.corpus_frames import ensure_frames
from ..frames.request import FrameSpec
from ..report.exports import as_graphml, file_name
from ..runs import outputs
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace import files
from ..workspace.progress import log
from ..workspace.settings import Settings


@task("frame '{request.word}'")
def make_frames(version: CorpusVersion, request: FrameSpec, limit: int | None) -> Sequence[Any]:
    """Build the frames unless they are stored, and return their rows of the view `frames`."""
    return ensure_frames(version, request, limit)


@task("export the frames")
def export_frames(rows: Sequence[Any], output: str | None, run: Run) -> None:
    """Write each frame's network as a GraphML file, by default into the workspace's `frames`."""
    settings = Settings()
    output = output or str("frames" if settings.pool else settings.folder("frames"))
    for row in rows:
        name = file_name(row.corpus, row.word, row.value, str(row.frame_id))
        nodes = queries.frame_part(row.frame_id, "nodes")
        edges = queries.frame_part(row.frame_id, "edges")
        path = outputs.write_or_number(
            f"{output}/{name}.graphml", "frame", as_graphml(nodes, edges)
        )
        run.summary.add_file(path)
    log.info("Wrote the networks as GraphML to %s", files.shown_path(files.destination(output)))
