"""The user's file that `predict` labels. It is read in chunks, and never enters the warehouse."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import polars as pl

from ..core.chunked import ChunkedTable
from ..core.errors import EmptyFile, UserError
from ..core.hashing import file_digest
from ..core.options import option
from ..core.read_ahead import read_ahead
from ..corpora import writers
from ..corpora.columns import id_column, key_columns, read_ids, text_column
from ..corpora.readers import READERS, open_rows
from ..corpora.readers.delimited import read_delimited
from ..corpora.readers.parquet import read_parquet, typed_frames
from ..corpora.readers.rows import Rows
from ..corpora.references import check_not_a_source
from ..corpora.spec import Layout, SourceFile
from ..corpora.table import ROW, Table
from ..corpora.text_sample import adaptation_sample
from ..corpora.texts import CommonTexts, TextPreparation, check_text_lengths
from ..runs import outputs
from ..workspace import files

MAX_ROWS_IN_A_CHUNK = 10_000
_FIRST_TEXTS = 200
_CLEANED_TEXT = "\0text"


@dataclass(frozen=True)
class TextsFile:
    """A file that has been read through once, without a fault."""

    source: SourceFile
    layout: Layout
    text_column: str
    rows: int
    content_hash: str

    @cached_property
    def _kept(self) -> ChunkedTable:
        """What `_read` keeps. Only a worker that was handed the job has to read the file for it."""
        kept, _ = _read(self.source, self.layout)
        self.check_unchanged()
        return kept

    def open(self) -> Rows:
        """Open the file for reading its rows."""
        return _open(self.source, self.layout)

    def check_unchanged(self) -> None:
        """Raise a `UserError` if the file has changed since it was first read."""
        if file_digest(files.local_path(str(self.source.path))) != self.content_hash:
            raise UserError(
                f"{self.source.label} changed while it was labelled. Run the command again."
            )

    def texts(self, size: int) -> Iterator[list[str]]:
        """Yield the cleaned texts in chunks. A missing text is an empty string."""
        for frame in self._kept.select(_CLEANED_TEXT).slices(size):
            yield frame.to_series().to_list()

    def chunks(self, size: int) -> Iterator[writers.Chunk]:
        """Yield the rows in chunks, with each cell as the file holds it."""
        cells = self._kept.drop([_CLEANED_TEXT])
        if cells.columns:
            yield from cells.slices(size)
        else:
            self.check_unchanged()
            yield from (rows for _, rows in self.open().chunks(size))
        self.check_unchanged()

    def ids(self) -> pl.Series:
        """Return the rows' ids as `ingest` reads them, and refuse missing or repeated ones."""
        table = self.open().table(files.disk_spill_buffer())
        column = id_column(table, self.layout)
        if not column:
            raise UserError(
                f"{self.source.label} has no ids, which a table needs. "
                f"Name their column with {option('id_column')}."
            )
        ids = read_ids(table, column)
        if ids.is_duplicated().any():
            table.fail(ids.is_duplicated(), "its id is also another row's.")
        return ids

    def sample(self) -> list[str]:
        """Return a sample of its texts, for a detector to adapt to."""
        return adaptation_sample(
            text for texts in self.texts(MAX_ROWS_IN_A_CHUNK) for text in texts
        )


def check_output(destination: str, source: Path | None = None) -> None:
    """Refuse an output file of an unknown format, or one that `predict` may not replace."""
    writers.check_destination(files.destination(destination), source)
    check_not_a_source(destination)
    outputs.check_may_write(destination, "predictions")


def scan_file(
    source: SourceFile, layout: Layout, destination: str | None
) -> tuple[TextsFile, list[str]]:
    """Check the destination and every row, before a model has spent time or money.

    Returns:
        The file, and its first texts, from which the language can be detected.
    """
    source = source.model_copy(update={"path": files.absolute_reference(str(source.path))})
    path = files.local_path(str(source.path))
    if destination:
        check_output(destination, path)

    # Hashed first, so that a change during the reading is noticed. `_read` reports a missing file.
    content_hash = file_digest(path) if path.is_file() else ""
    kept, column = _read(source, layout)
    file = TextsFile(source, layout, column, len(kept), content_hash)
    file.check_unchanged()
    vars(file)["_kept"] = kept
    texts = (text for texts in file.texts(_FIRST_TEXTS) for text in texts if text)
    return file, list(islice(texts, _FIRST_TEXTS))


def _open(source: SourceFile, layout: Layout) -> Rows:
    return open_rows(source, key_columns(layout), layout.named_columns())


def _read(source: SourceFile, layout: Layout) -> tuple[ChunkedTable, str]:
    """Read and check every row, and log the warnings.

    Returns:
        A table in a temporary file, and the name of the text column. The table has the cleaned
        texts, and also the file's own columns if a data frame can hold their cells exactly.
    """
    rows = _open(source, layout)
    prepare = TextPreparation(layout.raw_texts)
    common_texts = CommonTexts()
    text_columns: set[str] = set()

    def checked_chunks() -> Generator[pl.DataFrame]:
        for table, cells in _chunks(rows):
            column = text_column(table, layout)
            text_columns.add(column)
            id_column(table, layout)  # Only for its error, if the layout names a missing column.
            check_text_lengths(table, column)
            texts = prepare(table.frame[column])
            common_texts.count(texts)
            yield texts.fill_null("").to_frame(_CLEANED_TEXT).hstack(cells)

    with read_ahead(checked_chunks(), 2) as chunks:
        kept = ChunkedTable.from_chunks(chunks, files.disk_spill_buffer())
    rows.log_notices()
    prepare.log_warnings(rows.source.name)
    common_texts.log_warnings(rows.source.name)

    column, *other_columns = sorted(text_columns)
    if other_columns:
        raise UserError(
            f"{source.label} has both '{column}' and '{other_columns[0]}'. "
            f"Choose: {option('text_column')}."
        )
    return kept, column


def _chunks(rows: Rows) -> Iterator[tuple[Table, list[pl.Series]]]:
    """Yield each chunk as a table of text, and as the file's own columns.

    There are no such columns if one may mix types, as in a workbook, in JSON or in a converted export.
    """
    is_converted = bool(rows.format or rows.postprocessors)
    reader = None if is_converted else READERS[rows.source.content.suffix]
    key_types = [dtype for name, dtype in rows.schema.items() if rows.source.has_key_column([name])]
    if reader is read_parquet and all(dtype == pl.String for dtype in key_types):
        yield from _parquet_chunks(rows)
        return
    for table, _ in rows.chunks():
        yield (
            table,
            [table.frame[name].alias(name) for name in rows.columns if reader is read_delimited],
        )


def _parquet_chunks(rows: Rows) -> Iterator[tuple[Table, list[pl.Series]]]:
    """Yield the chunks of a Parquet file. No check needs a column that is not text, so it is null."""
    name = rows.source.name
    not_text = {column: None for column, dtype in rows.schema.items() if dtype != pl.String}
    has_rows = False
    for frame in typed_frames(rows.source):
        for chunk in frame.iter_slices(MAX_ROWS_IN_A_CHUNK):
            has_rows = True
            table = Table(name, ChunkedTable.from_frame(chunk)).with_values(not_text)
            yield table, chunk.drop(ROW).get_columns()
    if not has_rows:
        raise EmptyFile(f"{name} has no rows of data.")
