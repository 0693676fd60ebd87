"""The user's file that `predict` labels. It is read in chunks, and never enters the warehouse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.errors import UserError
from ..core.hashing import file_digest
from ..core.options import option
from ..corpora import writers
from ..corpora.columns import id_column, key_columns, text_column
from ..corpora.readers import open_rows
from ..corpora.readers.rows import Rows
from ..corpora.references import check_not_a_source
from ..corpora.spec import Layout, SourceFile
from ..corpora.text_sample import adaptation_sample
from ..corpora.texts import CommonTexts, TextPreparation, check_text_lengths
from ..runs import outputs
from ..workspace import files

MAX_ROWS_IN_A_CHUNK = 10_000
_FIRST_TEXTS = 200


@dataclass(frozen=True)
class TextsFile:
    """A file that has been read through once, without a fault."""

    source: SourceFile
    layout: Layout
    text_column: str
    rows: int
    content_hash: str

    def open(self) -> Rows:
        """Open the file for reading its rows."""
        return open_rows(self.source, key_columns(self.layout), self.layout.named_columns())

    def check_unchanged(self) -> None:
        """Raise a `UserError` if the file has changed since it was first read."""
        if file_digest(files.local_path(str(self.source.path))) != self.content_hash:
            raise UserError(
                f"{self.source.label} changed while it was labelled. Run the command again."
            )

    def chunks(self, size: int) -> Iterator[tuple[list[Sequence[Any]], list[str]]]:
        """Yield the rows in chunks, with their cleaned texts. A missing text is an empty string."""
        self.check_unchanged()
        prepare = TextPreparation(self.layout.raw_texts)
        for table, rows in self.open().chunks(size):
            yield rows, prepare(table.frame[self.text_column]).fill_null("").to_list()

    def sample(self) -> list[str]:
        """Return a sample of its texts, for a detector to adapt to."""
        return adaptation_sample(
            text for _, texts in self.chunks(MAX_ROWS_IN_A_CHUNK) for text in texts
        )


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
        writers.check_destination(files.destination(destination), path)
        check_not_a_source(destination)
        outputs.check_may_write(destination, "predictions")

    rows = open_rows(source, key_columns(layout), layout.named_columns())
    prepare = TextPreparation(layout.raw_texts)
    common_texts = CommonTexts()
    row_count = 0
    first_texts: list[str] = []
    text_columns: set[str] = set()
    for table, _ in rows.chunks():
        column = text_column(table, layout)
        text_columns.add(column)
        id_column(table, layout)  # Only for its error, if the layout names a missing column.
        check_text_lengths(table, column)
        texts = prepare(table.frame[column])
        common_texts.count(texts)
        row_count += len(texts)
        first_texts = first_texts or texts.drop_nulls().head(_FIRST_TEXTS).to_list()
    rows.log_notices()
    prepare.log_warnings(rows.source.name)
    common_texts.log_warnings(rows.source.name)

    column, *other_columns = sorted(text_columns)
    if other_columns:
        raise UserError(
            f"{source.label} has both '{column}' and '{other_columns[0]}'. "
            f"Choose: {option('text_column')}."
        )
    file = TextsFile(source, layout, column, rows=row_count, content_hash=file_digest(path))
    return file, first_texts
