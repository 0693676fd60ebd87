"""Turning a column's cells into texts: limits, cleaning, repairs and placeholders."""

from collections import Counter
from dataclasses import dataclass, field
from unicodedata import is_normalized

import polars as pl

from ..core.errors import UserError
from ..core.options import option
from ..core.wording import count_of, format_list, inflect
from ..workspace.progress import log
from .repair import are_placeholders, repair_texts
from .table import ROW, Table, is_blank

MAX_TEXT_CHARACTERS = 100_000
# Normalising is slow, and leaves Latin letters, common punctuation and emojis as they are.
_MAY_CHANGE = "[^\x01-\x0c\x0e-\x9f\xa1-\u02ff\u2010-\u2027\u2600-\u27bf\U0001f000-\U0001faff]"
_MIN_COMMON_SHARE = 0.05
_MIN_COMMON_COUNT = 5
_COUNTED_FROM_ONE_IN = 500
_MAX_SHOWN_CHARACTERS = 100


def check_text_lengths(table: Table, column: str) -> None:
    """Raise an error at the first text that is over `MAX_TEXT_CHARACTERS`."""
    is_long = table.exceeds_length(column, MAX_TEXT_CHARACTERS)
    if is_long.any():
        table.fail(is_long, f"the text is over the limit of {MAX_TEXT_CHARACTERS:,} characters.")


def clean_texts(texts: pl.Series) -> pl.Series:
    """Undo what saving a file may do to texts: other line ends, padding and decomposed accents."""
    rows = texts.str.contains(_MAY_CHANGE).arg_true()
    if len(rows):
        unified = texts.gather(rows).str.replace_all("\0", "").str.replace_all(r"\r+\n?", "\n")
        unified = unified.str.replace_all("\xa0", " ").str.normalize("NFC")
        texts = texts.clone().scatter(rows, unified)
    return texts.str.strip_chars()


def clean_text(text: str) -> str:
    """Clean one text as `clean_texts` does, quickly if it needs no change."""
    is_clean = text.isprintable() and text == text.strip() and is_normalized("NFC", text)
    return text if is_clean else clean_texts(pl.Series([text]))[0]


@dataclass
class TextPreparation:
    """Repairs and cleans cells a chunk at a time, and counts what it changed."""

    raw: bool | None = None
    """Whether to keep HTML escapes, mojibake and placeholders."""
    repaired: int = 0
    placeholders: Counter[str] = field(default_factory=Counter)

    def __call__(self, cells: pl.Series) -> pl.Series:
        """Return the cleaned texts, with null for a placeholder such as [deleted]."""
        if self.raw:
            return clean_texts(cells)
        # Cleaning comes second, since mojibake may hold no-break spaces.
        repaired = repair_texts(cells)
        if repaired is not cells:
            self.repaired += int((repaired != cells).sum())
        texts = clean_texts(repaired)
        is_placeholder = are_placeholders(texts)
        if is_placeholder.any():
            self.placeholders.update(texts.filter(is_placeholder))
            texts = texts.set(is_placeholder, None)
        return texts

    def log_warnings(self, name: str) -> None:
        """Warn of the repairs and placeholders so far, in the file or corpus `name`."""
        if self.repaired:
            log.warning(
                "%s: repaired HTML escapes or doubly encoded UTF-8 in %s. "
                "To keep them as they are, pass %s.",
                name,
                count_of(self.repaired, "text"),
                option("raw_texts", True),
            )
        if self.placeholders:
            commonest = [f"'{text[:40]}'" for text, _ in self.placeholders.most_common(3)]
            count = self.placeholders.total()
            log.warning(
                "%s: %s %s left out: %s.",
                name,
                count_of(count, "placeholder"),
                inflect(count, "is no text, and is", "are no texts, and are"),
                format_list(commonest),
            )


class CommonTexts:
    """Finds the cells that fill a large share of the rows, as a code for a missing answer does."""

    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._rows = 0

    def count(self, texts: pl.Series) -> None:
        """Count a chunk of texts. Only its frequent ones are remembered, to bound the memory."""
        counts = texts.alias("text").value_counts()
        frequent = counts.filter(pl.col("count") * _COUNTED_FROM_ONE_IN >= len(texts))
        self._counts.update(dict(frequent.iter_rows()))
        self._rows += len(texts)

    def log_warnings(self, name: str) -> None:
        """Warn of up to three common texts in the file or corpus `name`."""
        for text, count in self._counts.most_common(3):
            if text and count >= max(_MIN_COMMON_COUNT, _MIN_COMMON_SHARE * self._rows):
                log.warning(
                    "%s: %s fills %s of the %s rows. If it is no text, remove those rows.",
                    name,
                    # `delete texts` finds a text in a log only if it stands there whole.
                    f"'{text}'" if len(text) <= _MAX_SHOWN_CHARACTERS else "one long text",
                    f"{count:,}",
                    f"{self._rows:,}",
                )


def prepare_texts(table: Table, column: str, raw: bool | None) -> Table:
    """Repair and clean a column of texts, and drop the rows that are left without one.

    With `raw`, texts are only cleaned, and placeholders stay.
    """
    preparation = TextPreparation(raw)
    blanks_before, blanks_after = [], []

    def prepare(cells: pl.Series) -> pl.Series:
        # The checks share this one pass, as each pass loads all texts from the disk.
        if (cells.str.len_chars() > MAX_TEXT_CHARACTERS).any():
            check_text_lengths(table, column)
        texts = preparation(cells)
        blanks_before.append(is_blank(cells))
        blanks_after.append(is_blank(texts))  # Now with the placeholders.
        return texts

    prepared = table.transform(column, prepare)
    preparation.log_warnings(table.name)
    was_blank, has_no_text = pl.concat(blanks_before), pl.concat(blanks_after)
    if has_no_text.all():
        raise UserError(f"{table.name} holds no texts in column '{column}'.")
    if was_blank.any():
        examples = ", ".join(map(str, table.frame[ROW].filter(was_blank).head(10)))
        rows = count_of(int(was_blank.sum()), "row")
        log.warning("%s: left out %s without a text (row %s)", table.name, rows, examples)
    return prepared.filter(~has_no_text)
