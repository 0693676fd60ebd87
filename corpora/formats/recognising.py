"""Recognising a file's export format, and finding the records in a page of a JSON export."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any

from ...core.labels import normalize_name
from ...workspace.spec_files import catalog_names
from ..dotted_paths import records_at, value_at
from .spec import PAGE, ExportFormat, format_spec

Record = dict[str, Any]
SAMPLE_PAGES = 20
SAMPLE_RECORDS = 200
"""How many pages and records at the start of a file are inspected to recognise its format."""


@cache
def _built_in_formats() -> tuple[ExportFormat, ...]:
    return tuple(map(format_spec, catalog_names("formats")))


def candidate_formats(choice: str | None) -> Sequence[ExportFormat]:
    """Return the formats that a file may have, given the option `format`.

    A format that the user names is marked `is_chosen`, and then applies without being recognised.
    """
    if choice is None or choice == "auto":
        return _built_in_formats()
    if choice == "none":
        return ()
    return [format_spec(choice).model_copy(update={"is_chosen": True})]


def matches_format(
    format_: ExportFormat, columns: Sequence[str], records: Sequence[Record]
) -> bool:
    """Return whether a file with these columns and first records has the format's structure."""

    def has_path(path: str) -> bool:
        return path in columns or any(value_at(record, path) is not None for record in records)

    excluding_columns = set(map(normalize_name, format_.unless))
    if not excluding_columns.isdisjoint(map(normalize_name, columns)):
        return False
    return any(all(map(has_path, paths)) for paths in format_.recognise)


def recognise_pages(
    formats: Sequence[ExportFormat], pages: Sequence[Any], path: str | None
) -> ExportFormat | None:
    """Return the format whose records the first pages of a JSON file hold, if any."""
    for format_ in formats:
        records = (record for page in pages for record in export_records(format_, page, path))
        sample = list(islice(records, SAMPLE_RECORDS))
        columns = list({key for record in sample for key in record})
        if sample and (format_.is_chosen or matches_format(format_, columns, sample)):
            return format_
    return None


def export_records(format_: ExportFormat, page: Any, path: str | None) -> Iterator[Record]:
    """Yield a page's records, from the user's `path` or else from the format's paths.

    Each has the object that holds it under the key `PAGE`. A page without a list of records is a
    record itself, as in a file with one record on each line.
    """
    paths = [path] if path else format_.records
    first_keys = {records_path.partition(".")[0] for records_path in paths}
    for item in page if isinstance(page, list) else [page]:
        if not isinstance(item, dict):
            continue
        # A comment that holds its replies is both a record and a page.
        if not path and (
            first_keys.isdisjoint(item) or matches_format(format_, list(item), [item])
        ):
            yield _flatten_clashing_fields(format_, item)
        for records_path in paths:
            for record, parent in records_at(item, records_path):
                if isinstance(record, dict):
                    yield _flatten_clashing_fields(format_, record) | {PAGE: parent}


def _flatten_clashing_fields(format_: ExportFormat, record: Record) -> Record:
    """Flatten each nested object whose key the format needs for a column of its own.

    For example, `{"author": {"name": ...}}` becomes `{"author.name": ...}`.
    """
    for name in format_.columns:
        nested = record.get(name)
        if isinstance(nested, Mapping):
            others = {key: value for key, value in record.items() if key != name}
            record = others | {f"{name}.{key}": value for key, value in nested.items()}
    return record
