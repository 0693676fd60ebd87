"""The tasks of `predict`: checking its input and its table, and writing the predictions."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import polars as pl

from ..core.wording import count_of
from ..corpora.queries.versions import CorpusVersion
from ..corpora.spec import Layout, SourceFile
from ..db.connection import advisory_lock
from ..db.external import ExternalDatabase
from ..detection.corpus_predictions import labelled_items, write_labelled_items
from ..detection.jobs.file import FileJob
from ..detection.prediction_table import PredictionTable
from ..detection.request import PredictRequest
from ..detection.resolution.resolved import ResolvedDetector
from ..detection.texts_file import TextsFile, scan_file
from ..runs.decorators import task
from ..runs.run import Run
from ..runs.secrets import read_secret


@task("read {source.label}")
def check_file(
    source: SourceFile, layout: Layout, request: PredictRequest
) -> tuple[TextsFile, list[str]]:
    """Check the destination and every row of a file. Return the file and its first texts."""
    file, first_texts = scan_file(source, layout, request.output)
    if request.to_table:
        file.ids()
    return file, first_texts


@task("check the table")
def check_table(request: PredictRequest, detector: ResolvedDetector) -> None:
    """Create the table or check its shape, before a model has spent time or money."""
    with _open_table(request, detector):
        pass


@task("write the labelled rows")
def write_file_predictions(job: FileJob, request: PredictRequest, run: Run) -> int:
    """Write a finished job's output, remove its batches, and return the number of rows written."""
    run.summary.add("What was read", f"{count_of(job.file.rows, 'row')} of {job.file.source.label}")
    if request.to_table:
        rows = _upsert(job.predictions_by_id(), request, job.detector, run)
    else:
        run.summary.add_file(job.write_output(request.output))
        rows = job.file.rows
    job.clear()
    return rows


@task("write the predictions of {version.corpus}")
def write_corpus_predictions(
    version: CorpusVersion, detector: ResolvedDetector, request: PredictRequest, run: Run
) -> int:
    """Write a corpus's stored predictions, and return the number of rows written."""
    if request.to_table:
        return _upsert(labelled_items(version, detector), request, detector, run)
    run.summary.add_file(write_labelled_items(version, detector, request.output))
    return version.texts


def _upsert(
    chunks: Iterable[pl.DataFrame], request: PredictRequest, detector: ResolvedDetector, run: Run
) -> int:
    with _open_table(request, detector) as table:
        rows = table.upsert(chunks)
    run.summary.add("Result", f"Wrote {count_of(rows, 'new or changed row')} to {table.name}.")
    return rows


@contextmanager
def _open_table(request: PredictRequest, detector: ResolvedDetector) -> Iterator[PredictionTable]:
    """Provide the request's table, under a lock. The URL is no task's parameter, as those are logged."""
    assert request.to_table
    url, origin = read_secret(request.database_env, request.database_secret)
    with ExternalDatabase(url, origin) as database, advisory_lock(f"upsert {request.to_table}"):
        table = PredictionTable(database, request.to_table, detector.emotions, detector.identity)
        table.create_or_check()
        yield table
