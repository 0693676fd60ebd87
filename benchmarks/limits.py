"""The least work that a command could do: the bare detector, or polars and COPY on the same rows.

Each limit runs as a new process, as in `python limits.py read posts.csv`, so that it pays for its
imports as a command does.
"""

import sys
from io import BytesIO
from pathlib import Path

import polars as pl

_ROWS_PER_WRITE = 50_000


def start() -> None:
    """Do nothing but import polars and the database driver."""
    import psycopg  # noqa: F401


def read(file: str) -> pl.DataFrame:
    """Read a CSV or Parquet file."""
    if file.endswith(".parquet"):
        return pl.read_parquet(file)
    return pl.read_csv(file, infer_schema=False)


def copy_in(file: str, url: str) -> None:
    """Read a file, and COPY its rows into a new table without indexes."""
    import psycopg

    rows = read(file)
    columns = ", ".join(f"{name} text" for name in rows.columns)
    with psycopg.connect(url) as connection:
        connection.execute(f"DROP TABLE IF EXISTS plain_rows; CREATE TABLE plain_rows ({columns})")
        with connection.cursor().copy("COPY plain_rows FROM STDIN (FORMAT csv)") as copy:
            for part in rows.iter_slices(_ROWS_PER_WRITE):
                copy.write(part.write_csv(include_header=False))


def copy_out(url: str) -> None:
    """COPY the table of `copy_in` into a frame."""
    import psycopg

    content = BytesIO()
    statement = "COPY plain_rows TO STDOUT (FORMAT csv, HEADER)"
    with psycopg.connect(url) as connection, connection.cursor().copy(statement) as copy:
        content.writelines(copy)
    pl.read_csv(content.getvalue(), infer_schema=False)


def detect(file: str, detector: str, output: str, count: str | None = None) -> None:
    """Run a detector on a file's texts, or its first `count`, and save the labels as Parquet."""
    import numpy as np

    from affectbench.core.corpus import DetectionTask
    from affectbench.models.base import Context
    from affectbench.models.exports.folder import Export
    from affectbench.models.registry import detector_spec

    spec = detector_spec(detector)
    export = Export.open(spec.export) if spec.export else None
    task = export.task if export else DetectionTask("en", ())
    model = spec.load(Context(task, export.model_folder if export else Path()))
    texts = read(file)["text"][: int(count) if count else None]
    starts = range(0, len(texts), spec.batch_size)
    batches = (texts.slice(first, spec.batch_size).to_list() for first in starts)
    predicted = np.vstack([model.detect(batch).predicted for batch in batches])
    pl.DataFrame(predicted, list(spec.emotions(task)), orient="row").write_parquet(output)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
