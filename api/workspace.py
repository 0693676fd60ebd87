"""The workspace from a notebook or a script. Each call starts the servers that it needs."""

import csv
import json
import logging
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from os import PathLike, fspath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_origin
from uuid import UUID

import polars as pl

from ..core.errors import UserError, first_line, suggest_choices
from ..corpora.spec import CorpusSpec
from ..db.reader import check_distinct, read_only
from ..deployments.server import connect_quietly
from ..runs.stopping import flush_to_prefect
from ..workspace.progress import log, show_notice
from ..workspace.settings import Settings
from .wording import FRAMES_FOLDER, in_python_words, python_messages

Reference = str | PathLike[str]
_connecting = threading.Lock()
_notices = logging.Handler()
_notices.emit = lambda record: show_notice(in_python_words(record.getMessage()), record.levelno)


@contextmanager
def _flow(name: str) -> Iterator[Any]:
    log.addHandler(_notices)
    log.propagate = False
    with python_messages():
        with _connecting:
            connect_quietly()
            from .. import flows

            flow = getattr(flows, name)  # This imports it, which two threads must not do at once.
        try:
            yield flow
        finally:
            flush_to_prefect()


def ingest(
    source: Any, name: str | None = None, language: str | None = None, **options: Any
) -> pl.DataFrame:
    """Stores and validates a corpus, and returns its row of the view `corpus_health`.

    Args:
        source: A pandas or polars frame. Or a file, a YAML spec, or a built-in name.
        name: The corpus's name. A frame needs it.
        language: A language code. A frame and a file need it.
        options: Those of the command, such as `text_column="post"` or `label_columns=["joy"]`.
    """
    detach_labels = options.pop("detach_labels", False)
    given = options | {
        key: value for key, value in (("name", name), ("language", language)) if value
    }
    with (
        _flow("ingest") as flow,
        TemporaryDirectory(dir=Settings().folder(FRAMES_FOLDER)) as scratch,
    ):
        version = flow(_corpus_spec(source, given, Path(scratch)), detach_labels=detach_labels)
    return sql("SELECT * FROM corpus_health WHERE corpus = %s", [version.corpus])


def _corpus_spec(source: Any, given: dict[str, Any], scratch: Path) -> CorpusSpec:
    from ..corpora.references import spec_to_ingest

    for name, field in CorpusSpec.model_fields.items():
        if get_origin(field.annotation) is tuple and isinstance(given.get(name), str):
            given[name] = [given[name]]
    if isinstance(source, str | PathLike):
        return spec_to_ingest([fspath(source)], given)
    if "name" not in given:
        raise UserError('Name the corpus, as in name="reviews".')
    path, dialect = _saved(
        source.collect() if isinstance(source, pl.LazyFrame) else source, scratch
    )
    return spec_to_ingest([str(path)], dialect | given).model_copy(update={"is_frame": True})


def _saved(frame: Any, folder: Path) -> tuple[Path, dict[str, Any]]:
    """As the file that its own library writes, a frame gets the readers' every check."""
    is_pandas = hasattr(frame, "to_csv") and hasattr(frame, "columns")
    if not is_pandas and not isinstance(frame, pl.DataFrame):
        raise UserError(f"Give a pandas or polars DataFrame, not a {type(frame).__name__}.")
    if not len(frame):
        raise UserError("The frame has no rows.")
    if isinstance(frame, pl.DataFrame):
        try:
            frame.write_parquet(folder / "frame.parquet")
        except pl.exceptions.PolarsError as error:
            raise UserError(f"The frame cannot be read: {first_line(error)}") from None
        return folder / "frame.parquet", {}
    if frame.columns.nlevels > 1 or not frame.columns.is_unique:
        raise UserError("The frame's column names must be unique, and of one level.")
    named = [name for name in frame.index.names if name and name not in frame.columns]
    whole = frame.reset_index(named) if named else frame
    whole.to_csv(folder / "frame.csv", index=False, quoting=csv.QUOTE_ALL, errors="replace")
    dialect = {"delimiter": ",", "quoting": "standard", "encoding": "utf-8", "header_row": 1}
    return folder / "frame.csv", dialect


def benchmark(
    corpus: Reference, detectors: Reference | Sequence[Reference], **options: Any
) -> pl.DataFrame:
    """Scores detectors on a corpus, and returns its leaderboard, best first.

    Args:
        corpus: A stored corpus, a catalog name or a YAML spec.
        detectors: Catalog names, YAML specs or exported folders.
        options: Those of the flow, such as `limit=200` or `budget={"dollars": 5}`.
    """
    named = [detectors] if isinstance(detectors, str | PathLike) else detectors
    with _flow("benchmark") as flow:
        known = flow.parameters.properties.keys() - {"corpus", "detectors"}
        if unknown := sorted(options.keys() - known):
            raise UserError(
                f"benchmark has no option {unknown[0]}. {suggest_choices(unknown[0], sorted(known))}"
            )
        result = flow(fspath(corpus), list(map(_spelled, named)), **options)
    return sql("SELECT * FROM leaderboard WHERE corpus = %s", [result.corpus])


def _spelled(detector: Reference) -> str:
    """A path is never taken for a built-in name."""
    return detector if isinstance(detector, str) else str(Path(detector).expanduser().absolute())


def export(
    detector: Reference,
    output: Reference,
    trained_on: str | Sequence[str] | None = None,
    language: str | None = None,
) -> Path:
    """Writes a detector into a folder for `load`, and returns the folder."""
    with _flow("export") as flow:
        return flow(_spelled(detector), fspath(output), trained_on, language)


def sql(query: str, parameters: Sequence[Any] | None = None) -> pl.DataFrame:
    """Runs one query, read-only. Each `%s` in it stands for one of the parameters."""
    if isinstance(parameters, str):
        parameters = [parameters]
    with read_only(query, parameters) as (columns, rows):
        check_distinct(columns)
        cells = list(zip(*rows, strict=True)) or [()] * len(columns)
    return pl.DataFrame([_series(*each) for each in zip(columns, cells, strict=True)])


def _series(name: str, values: Iterable[Any]) -> pl.Series:
    return pl.Series(name, list(map(_plain, values)), strict=False)


def _plain(value: Any) -> Any:
    """A JSON object stays JSON, since its keys may differ from row to row."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, Decimal):  # Such as the sum of whole numbers.
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    return str(value) if isinstance(value, UUID) else value
