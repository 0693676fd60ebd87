"""Gives each dotted path that an option names, such as user.id, a column of its own."""

from collections.abc import Iterator
from dataclasses import replace

from ...core.errors import UserError, suggest_choices
from ...core.labels import normalize_name
from ..nested import holder_of, paths_in, value_at
from ..table import Table
from .rows import Numbered, Rows


def with_path_columns(rows: Rows) -> Rows:
    """Adds the columns. One that no row has is left out, so that a misspelt path gets an error."""
    source, have = rows.source, set(map(normalize_name, rows.columns))
    places = {
        path: (rows.columns.index(holder[0]), holder[1])
        for path in (*source.key_columns, *source.named_columns)
        if normalize_name(path) not in have and (holder := holder_of(path, rows.columns))
    }
    if not places:
        return rows
    unseen = set(places)

    def numbered() -> Iterator[Numbered]:
        cells = None
        for number, cells in rows.numbered:
            values = [value_at(cells[at], rest) for at, rest in places.values()]
            if unseen:
                unseen.difference_update(
                    p for p, v in zip(places, values, strict=True) if v is not None
                )
            yield number, [*cells, *values]
        if cells and (text := source.key_columns[0]) in unseen:
            at, _ = places[text]
            offered = paths_in(rows.columns[at], [cells[at]]) or rows.columns
            raise UserError(
                f"{source.name} has no column '{text}'. {suggest_choices(text, offered)}"
            )

    def without_unseen(table: Table) -> Table:
        return Table(table.name, table.frame.drop(unseen))

    finishing = [without_unseen, *rows.finishing]
    return replace(rows, columns=[*rows.columns, *places], numbered=numbered(), finishing=finishing)
