"""The text and id columns of a table."""

import polars as pl

from ..core.corpus_spec import Layout
from ..core.errors import UserError
from ..core.progress import log
from .table import ROW, Table, is_blank

USUAL_TEXT_NAMES = ("text", "texto")
MAX_TEXT_CHARACTERS = 100_000
_MAX_ID_CHARACTERS = 500
_ITEM_ID = "\0item_id"


def key_columns(layout: Layout) -> list[str]:
    """The names by which a file's header is known."""
    return [layout.text_column] if layout.text_column else list(USUAL_TEXT_NAMES)


def text_column(table: Table, layout: Layout) -> str:
    if layout.text_column:
        return table.column(layout.text_column)
    if found := table.find(*USUAL_TEXT_NAMES):
        return found
    shown = ", ".join(name[:30] for name in table.columns[:20] if not name.startswith("\0"))
    raise UserError(f"{table.name} has no column 'text'. Pass --text-column with one of: {shown}.")


def id_column(table: Table, layout: Layout) -> str | None:
    return table.column(layout.id_column) if layout.id_column else table.find("id", "item_id")


def item_ids(table: Table, layout: Layout) -> tuple[str | None, pl.Series]:
    """The id column, if there is one, and each row's id: the file's own, else its number from 1."""
    if not (column := id_column(table, layout)):
        return None, pl.int_range(1, len(table.frame) + 1, eager=True).cast(pl.String).alias(
            _ITEM_ID
        )
    ids = table.frame[column].str.strip_chars().alias(_ITEM_ID)
    if (blank := is_blank(ids)).any():
        table.fail(blank, f"the id in column '{column}' is empty.")
    if (long := ids.str.len_chars() > _MAX_ID_CHARACTERS).any():
        table.fail(long, f"the id in column '{column}' is over {_MAX_ID_CHARACTERS} characters.")
    if (repeated := ~ids.is_first_distinct()).any():
        value = ids.filter(repeated)[0]
        first = table.frame[ROW].filter(ids == value)[0]
        table.fail(repeated, f"the id '{value}' is repeated; row {first} has it too.")
    return column, ids


def check_text_lengths(table: Table, column: str) -> None:
    if (long := table.frame[column].str.len_chars() > MAX_TEXT_CHARACTERS).any():
        table.fail(long, f"the text is over the limit of {MAX_TEXT_CHARACTERS:,} characters.")


def clean_texts(texts: pl.Series) -> pl.Series:
    """Undoes what saving a file may do to a text: other line ends, padding, decomposed accents."""
    unified = texts.str.replace_all("\0", "").str.replace_all(r"\r+\n?", "\n")
    return unified.str.replace_all("\xa0", " ").str.strip_chars().str.normalize("NFC")


def with_texts(table: Table, column: str) -> Table:
    """The rows that have a text, with that text cleaned."""
    check_text_lengths(table, column)
    blank = is_blank(table.frame[column])
    if blank.all():
        raise UserError(f"{table.name} holds no texts in column '{column}'.")
    if blank.any():
        rows = ", ".join(map(str, table.frame[ROW].filter(blank).head(10)))
        log.warning("%s: left out %d rows without a text (row %s)", table.name, blank.sum(), rows)
    frame = table.frame.filter(~blank)
    return Table(table.name, frame.with_columns(clean_texts(frame[column])))
