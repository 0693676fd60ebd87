"""From a column's cells to texts: limits, cleaning, repairs and placeholders."""

from collections import Counter
from dataclasses import dataclass, field
from unicodedata import is_normalized

import polars as pl

from ..core.errors import UserError
from ..core.wording import format_list
from ..workspace.progress import log
from .columns import are_longer
from .repair import are_placeholders, repair_texts
from .table import ROW, Table

MAX_TEXT_CHARACTERS = 100_000
# Normalising is slow, and leaves Latin letters, common punctuation and emojis as they are.
_MAY_CHANGE = "[^\x01-\x0c\x0e-\x9f\xa1-\u02ff\u2010-\u2027\u2600-\u27bf\U0001f000-\U0001faff]"
_COMMON_SHARE, _FEWEST_COMMON, _KEPT_FROM_ONE_IN, _LONGEST_SHOWN = 0.05, 5, 500, 100


def check_text_lengths(table: Table, column: str) -> None:
    if (long := are_longer(table, column, MAX_TEXT_CHARACTERS)).any():
        table.fail(long, f"the text is over the limit of {MAX_TEXT_CHARACTERS:,} characters.")


def clean_texts(texts: pl.Series) -> pl.Series:
    """Undoes what saving a file may do to a text: other line ends, padding, decomposed accents."""
    if len(rows := texts.str.contains(_MAY_CHANGE).arg_true()):
        unified = texts.gather(rows).str.replace_all("\0", "").str.replace_all(r"\r+\n?", "\n")
        unified = unified.str.replace_all("\xa0", " ").str.normalize("NFC")
        texts = texts.clone().scatter(rows, unified)
    return texts.str.strip_chars()


def clean_text(text: str) -> str:
    is_clean = text.isprintable() and text == text.strip() and is_normalized("NFC", text)
    return text if is_clean else clean_texts(pl.Series([text]))[0]


@dataclass
class TextPreparation:
    """Makes texts of cells, a chunk at a time, and counts what it changed."""

    raw: bool | None = None
    """Whether to keep HTML escapes, mojibake and placeholders."""
    repaired: int = 0
    placeholders: Counter[str] = field(default_factory=Counter)

    def __call__(self, cells: pl.Series) -> pl.Series:
        """Returns the cleaned texts, with null for a placeholder."""
        if self.raw:
            return clean_texts(cells)
        # Cleaning comes second, since mojibake may hold no-break spaces.
        repaired = repair_texts(cells)
        self.repaired += int((repaired != cells).sum()) if repaired is not cells else 0
        texts = clean_texts(repaired)
        if (marks := are_placeholders(texts)).any():
            self.placeholders.update(texts.filter(marks))
            texts = texts.set(marks, None)
        return texts

    def announce(self, name: str) -> None:
        """Logs the counts."""
        if self.repaired:
            log.warning(
                "%s: repaired HTML escapes or doubly encoded UTF-8 in %s texts. "
                "To keep them as they are, pass --raw-texts.",
                name,
                f"{self.repaired:,}",
            )
        if self.placeholders:
            commonest = [f"'{text[:40]}'" for text, _ in self.placeholders.most_common(3)]
            count = f"{self.placeholders.total():,}"
            log.warning(
                "%s: %s placeholders are no texts, and are left out: %s.",
                name,
                count,
                format_list(commonest),
            )


class CommonTexts:
    """Finds the cells that fill a large share of the rows, as a code for a missing answer does."""

    def __init__(self) -> None:
        self._counts, self._rows = Counter[str](), 0

    def count(self, texts: pl.Series) -> None:
        """Takes in a chunk. Only its commonest cells are remembered."""
        counts = texts.alias("text").value_counts()
        self._counts.update(
            dict(counts.filter(pl.col("count") * _KEPT_FROM_ONE_IN >= len(texts)).iter_rows())
        )
        self._rows += len(texts)

    def announce(self, name: str) -> None:
        """Logs each of them."""
        for text, count in self._counts.most_common(3):
            if text and count >= max(_FEWEST_COMMON, _COMMON_SHARE * self._rows):
                log.warning(
                    "%s: %s fills %s of the %s rows. If it is no text, remove those rows.",
                    name,
                    # `delete texts` finds a text in a log only if it stands there whole.
                    f"'{text}'" if len(text) <= _LONGEST_SHOWN else "one long text",
                    f"{count:,}",
                    f"{self._rows:,}",
                )


def with_texts(table: Table, column: str, raw: bool | None) -> Table:
    """The rows that have a text, with that text repaired and cleaned."""
    check_text_lengths(table, column)
    blank, prepare = table.blanks(column), TextPreparation(raw)
    table = table.changed(column, prepare)
    prepare.announce(table.name)
    if (lacking := table.blanks(column)).all():
        raise UserError(f"{table.name} holds no texts in column '{column}'.")
    if blank.any():
        rows = ", ".join(map(str, table.frame[ROW].filter(blank).head(10)))
        log.warning("%s: left out %d rows without a text (row %s)", table.name, blank.sum(), rows)
    return table.filter(~lacking)
