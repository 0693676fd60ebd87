"""Adding a column for each dotted path that an option names, such as user.id."""

from collections.abc import Iterator
from dataclasses import replace

from ...core.errors import UserError, suggest_choices
from ...core.labels import normalize_name
from ..dotted_paths import paths_in, split_at_column, value_at
from ..table import Table
from .rows import NumberedRow, Rows


def with_path_columns(rows: Rows) -> Rows:
    """Return the rows with a column for each named path into one of their columns.

    A path that has no value in any row is dropped from the table again, so that a misspelt one is
    reported as a missing column.
    """
    source = rows.source
    locations = _locate_paths(rows)
    if not locations:
        return rows
    paths_without_values = set(locations)

    def extended_rows() -> Iterator[NumberedRow]:
        cells = None
        for number, cells in rows.numbered:
            values = [value_at(cells[index], rest) for index, rest in locations.values()]
            if paths_without_values:
                paths_without_values.difference_update(
                    path for path, value in zip(locations, values, strict=True) if value is not None
                )
            yield number, [*cells, *values]
        text_path = source.key_columns[0]
        if cells and text_path in paths_without_values:
            index, _ = locations[text_path]
            known = paths_in(rows.columns[index], [cells[index]]) or rows.columns
            raise UserError(
                f"{source.name} has no column '{text_path}'. {suggest_choices(text_path, known)}"
            )

    def drop_paths_without_values(table: Table) -> Table:
        return Table(table.name, table.frame.drop(paths_without_values))

    return replace(
        rows,
        columns=[*rows.columns, *locations],
        numbered=extended_rows(),
        postprocessors=[drop_paths_without_values, *rows.postprocessors],
    )


def _locate_paths(rows: Rows) -> dict[str, tuple[int, str]]:
    """Return, for each named path, the index of the column that it starts in and the rest of it."""
    existing = set(map(normalize_name, rows.columns))
    locations = {}
    for path in (*rows.source.key_columns, *rows.source.named_columns):
        column_and_rest = split_at_column(path, rows.columns)
        if column_and_rest and normalize_name(path) not in existing:
            column, rest = column_and_rest
            locations[path] = (rows.columns.index(column), rest)
    return locations
