"""Reading a user's file, and writing its rows in order with labels and scores added."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

import polars as pl

from ..core.errors import UserError
from ..core.hashing import file_digest
from ..corpora import writers
from ..corpora.columns import id_column, key_columns, text_column
from ..corpora.readers import open_rows
from ..corpora.references import check_is_no_source
from ..corpora.spec import Layout, SourceFile
from ..corpora.texts import CommonTexts, TextPreparation, check_text_lengths
from ..detection.jobs.file import FileJob, TextsFile
from ..models.output_columns import added_cells, added_columns
from ..runs import outputs
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace import files

_SAMPLE_TEXTS = 200


@task("read {source.label}")
def check_file(
    source: SourceFile, layout: Layout, destination: str | None
) -> tuple[TextsFile, list[str]]:
    """Finds any bad row before a model has spent time or money. Also gives the first texts."""
    source = source.model_copy(update={"path": files.absolute_reference(str(source.path))})
    path = files.local_path(str(source.path))
    if destination:
        writers.check_destination(files.destination(destination), path)
        check_is_no_source(destination)
        outputs.check_may_write(destination, "predictions")
    rows = open_rows(source, key_columns(layout), layout.named_columns())
    total, sample, columns = 0, [], set()
    prepare, common = TextPreparation(layout.raw_texts), CommonTexts()
    for table, _ in rows.chunks():
        columns.add(text := text_column(table, layout))
        id_column(table, layout)
        check_text_lengths(table, text)
        common.count(texts := prepare(table.frame[text]))
        total += len(texts)
        sample = sample or texts.drop_nulls().head(_SAMPLE_TEXTS).to_list()
    rows.announce()
    prepare.announce(rows.source.name)
    common.announce(rows.source.name)
    text, *others = sorted(columns)
    if others:
        raise UserError(
            f"{source.label} has both '{text}' and '{others[0]}'. Choose: --text-column."
        )
    return TextsFile(source, layout, text, total, file_digest(path)), sample


@task("write the labelled rows")
def write_labelled(job: FileJob, destination: str | None, run: Run) -> None:
    """Without a destination, it writes a new file in the store, named after the input."""
    rows, emotions = job.file.open(), job.detector.emotions
    added, prefix = added_columns(emotions), ""
    while any(prefix + name in rows.columns for name in added):
        prefix += f"{job.name}_"
    own = {name: rows.schema.get(name, pl.String) for name in rows.columns}
    schema = pl.Schema(chain(own.items(), ((prefix + n, kind) for n, kind in added.items())))

    def labelled() -> Iterator[list[list[Any]]]:
        for values, places, found in job.results():
            each = zip(values, added_cells(found, places, emotions), strict=True)
            yield [[*row, *cells] for row, cells in each]

    fill = partial(writers.write, output=writers.Output(schema, labelled(), rows.delimiter))
    if destination:
        output = outputs.write(destination, "predictions", fill)
    else:
        name = f"{files.SCHEME}{PurePosixPath(job.file.source.label).stem}-labelled.csv"
        output = outputs.write_new(name, "predictions", fill)
    run.summary.add("What was read", f"{job.file.rows:,} rows of {job.file.source.label}")
    run.summary.add_file(output)
    job.clear()
