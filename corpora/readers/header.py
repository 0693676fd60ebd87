"""Finds the header of a grid of cells, and holds each row below it to that header."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NoReturn

from ...core.errors import EmptyFile, UserError
from ...core.labels import normalize_name
from ..table import without_key
from .likeness import kind_of
from .rows import BLANKS, Numbered, Rows, Source, cell_text, checked_columns, is_empty

TOP_ROWS = 50
"""How many rows are looked at to tell how a file is laid out."""
_WORDS_IN_A_TEXT = 5


@dataclass(frozen=True)
class Header:
    columns: list[str]
    row: int
    """0 if the names come from the user."""
    below: list[Numbered]
    """The first rows of data."""


def top_of(source: Source, grid: Iterator[Numbered]) -> list[Numbered]:
    first = source.dialect.header_row or 1
    return list(islice((r for r in grid if r[0] >= first and not is_empty(r[1])), TOP_ROWS))


def read_grid(source: Source, grid: Iterator[Numbered]) -> Rows:
    header = find_header(source, top_of(source, grid))
    return Rows(source, header.columns, fitted(source, header, chain(header.below, grid)))


def find_header(source: Source, top: list[Numbered]) -> Header:
    if not top:
        raise EmptyFile(f"{source.name} is empty.")
    if columns := checked_columns(source.name, list(source.dialect.columns or ())):
        has_header = [normalize_name(cell_text(cell) or "") for cell in top[0][1]] == list(
            map(normalize_name, columns)
        )
        return Header(columns, top[0][0], top[1:]) if has_header else Header(columns, 0, top)
    at = 0 if source.dialect.header_row else _header_place(source, top)
    number, cells = top[at]
    if at:
        source.notices.append(f"row {number} is the header, and the rows above it are left out")
    names = [(cell_text(cell) or "").strip(BLANKS) for cell in cells[: width(cells)]]
    columns = [name or f"column_{place}" for place, name in enumerate(names, 1)]
    return Header(checked_columns(source.name, columns), number, top[at + 1 :])


def width(cells: Sequence[Any]) -> int:
    """Without the empty cells at the end."""
    return max((place for place, cell in enumerate(cells, 1) if not is_empty([cell])), default=0)


def _header_place(source: Source, top: list[Numbered]) -> int:
    widths = [width(cells) for _, cells in top]
    keyed = [at for at, (_, cells) in enumerate(top) if source.has_key(cells)]
    keyed = keyed or [at for at, (_, cells) in enumerate(top) if source.is_header(cells)]
    if not keyed:
        at = next((at for at, count in enumerate(widths) if count > 1), 0)
        _refuse_without_key(source, [cells[: widths[at]] for _, cells in top[at : at + 2]])
    if rivals := [at for at in keyed if widths[at] > widths[keyed[0]]]:
        one, other = top[keyed[0]][0], top[rivals[0]][0]
        raise UserError(
            f"{source.name}: row {one} or row {other} could be the header. Say which: --header-row."
        )
    return keyed[0]


def _is_data(rows: list[Sequence[Any]]) -> bool:
    """Whether the first row holds values, and not their names."""
    pairs = zip(rows[0], rows[-1], strict=False)
    texts = ((cell_text(cell) or "").strip() for cell in rows[0])
    return any(kind_of(one) and kind_of(one) == kind_of(other) for one, other in pairs) or any(
        len(text.split()) >= _WORDS_IN_A_TEXT and not text.endswith(("?", ":")) for text in texts
    )


def _refuse_without_key(source: Source, rows: list[Sequence[Any]]) -> NoReturn:
    cells = [(cell_text(cell) or "").strip(BLANKS) for cell in rows[0]]
    plain = "\nFor one text a line, pass --columns text." * (source.content.suffix == ".txt")
    if not _is_data(rows):
        missing = without_key(source.name, source.key_columns, cells)
        raise UserError(f"{missing} If it has no header, name them with --columns.{plain}")
    text, spare = cells.index(max(cells, key=len)), iter(["label"])
    names = ["text" if at == text else next(spare, f"c{at + 1}") for at in range(len(cells))]
    raise UserError(
        f"{source.name} seems to have no header. Name its columns in order, as in "
        f"--columns {','.join(names[:20])}. If it has one, pass --text-column.{plain}"
    )


def fitted(source: Source, header: Header, grid: Iterator[Numbered]) -> Iterator[Numbered]:
    """Rows as wide as the header. A header that is repeated, as in joined files, is left out."""
    columns, short = header.columns, array("q")
    size = len(columns)
    repeated = columns if size > 1 else None
    whole = next((cells for _, cells in header.below if len(cells) >= size), [])
    for number, cells in grid:
        if len(cells) == size:
            if cells != repeated:
                yield number, cells
        elif len(cells) > size and is_empty(cells[size:]):
            yield number, cells[:size]
        elif is_empty(cells):
            continue
        elif len(cells) < size and _lacks_only_the_end(cells, whole, size):
            short.append(number)
            yield number, [*cells, *[None] * (size - len(cells))]
        else:
            shown = " | ".join(cell_text(cell) or "" for cell in cells)[:100]
            raise UserError(
                f"{source.name}, row {number}: {len(cells)} cells for {size} columns: {shown!r}.\n"
                "Each column needs a name in the header, and in CSV a text that holds the delimiter "
                "or a line break needs double quotes around it."
            )
    if short:
        source.notices.append(
            f"{len(short):,} rows end early, and their last cells are read as empty "
            f"(row {', '.join(map(str, short[:10]))})"
        )


def _lacks_only_the_end(cells: Sequence[Any], whole: Sequence[Any], size: int) -> bool:
    """It might instead be the rest of a broken text, lack a cell, or use another delimiter."""
    if re.fullmatch(r"[-+=| ]{3,}", "".join(map(str, cells))):
        return False  # A rule under the header of a printed table.
    if len(re.findall(r"\t|[;|](?=\w)", str(cells[-1]))) == size - len(cells):
        return False
    pairs = (pair for pair in zip(cells, whole, strict=False) if all(pair))
    return all(kind_of(str(one).strip()) == kind_of(str(other).strip()) for one, other in pairs)
