"""The file tasks of `predict`: checking the input, and writing its rows with predictions added."""

from ..core.wording import count_of
from ..corpora.spec import Layout, SourceFile
from ..detection.jobs.file import FileJob
from ..detection.texts_file import TextsFile, scan_file
from ..runs.decorators import task
from ..runs.run import Run


@task("read {source.label}")
def check_file(
    source: SourceFile, layout: Layout, destination: str | None
) -> tuple[TextsFile, list[str]]:
    """Check the destination and every row of a file. Return the file and its first texts."""
    return scan_file(source, layout, destination)


@task("write the labelled rows")
def write_predictions(job: FileJob, destination: str | None, run: Run) -> None:
    """Write the output of a finished job, and then remove its batches from the store."""
    output = job.write_output(destination)
    run.summary.add("What was read", f"{count_of(job.file.rows, 'row')} of {job.file.source.label}")
    run.summary.add_file(output)
    job.clear()
