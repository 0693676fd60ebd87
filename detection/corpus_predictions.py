"""A stored corpus's predictions, in the columns that `predict` writes."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ..core.detections import Detections
from ..corpora import writers
from ..corpora.queries.contents import open_version
from ..corpora.queries.versions import CorpusVersion
from ..models.output_columns import added_columns, added_table
from ..runs import outputs
from ..workspace import files
from .prediction_table import ID_COLUMN
from .queries.predictions import read_predictions
from .resolution.resolved import ResolvedDetector

_CHUNK_ROWS = 50_000


def labelled_items(
    version: CorpusVersion, detector: ResolvedDetector, *names: str
) -> Iterator[pl.DataFrame]:
    """Yield the items' ids, their columns in `names`, and the stored predictions, in order."""
    width = len(detector.emotions)
    columns = {
        # An unreadable answer has no scores, and `added_table` leaves these out again.
        "scores": (f"coalesce(scores, array_fill(0, ARRAY[{width}]))", pl.Array(pl.Float32, width)),
        "predicted": ("predicted", pl.Array(pl.Boolean, width)),
        "status": ("status", pl.String),
    }
    with open_version(version) as contents:
        for start in range(0, version.texts, _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            items = pl.concat(contents.items("item_id", *names, rows=rows))
            stored = pl.concat(read_predictions(contents, detector.id, rows, columns))
            detections = Detections(
                stored["scores"].to_numpy(),
                stored["predicted"].to_numpy(),
                stored["status"].to_list(),
            )
            added = added_table([detections], range(len(stored)), detector.emotions)
            yield items.rename({"item_id": ID_COLUMN}).hstack(added)


def write_labelled_items(
    version: CorpusVersion, detector: ResolvedDetector, destination: str | None
) -> Path:
    """Write the items' ids, texts and predictions to a file, by default a new one in the store."""
    schema = pl.Schema({ID_COLUMN: pl.String, "text": pl.String} | added_columns(detector.emotions))

    def fill(path: Path) -> None:
        writers.write(path, writers.Output(schema, labelled_items(version, detector, "text")))

    if destination:
        return outputs.write(destination, "predictions", fill)
    return outputs.write_new(f"{files.SCHEME}{version.corpus}-labelled.csv", "predictions", fill)
