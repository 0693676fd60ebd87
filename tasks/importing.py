"""The task that puts an outside system's predictions into the warehouse."""

from ..benchmarking.imported.storing import import_predictions
from ..corpora.queries.versions import CorpusVersion
from ..corpora.spec import Layout, MatchBy, SourceFile
from ..detection.queries.evaluations import Evaluation
from ..runs.decorators import task
from ..runs.run import run_id


@task("import {name}")
def import_file(
    source: SourceFile,
    layout: Layout,
    threshold: float | None,
    match_by: MatchBy,
    version: CorpusVersion,
    name: str,
    declared_versions: list[int] | None,
) -> Evaluation:
    """Store a file's predictions as those of the detector `name`, and return their evaluation."""
    return import_predictions(
        source,
        layout,
        threshold=threshold,
        match_by=match_by,
        version=version,
        name=name,
        declared_versions=declared_versions,
        run_id=run_id(),
    )
