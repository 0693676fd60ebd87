"""Which description a file fits, and which records a page of it holds."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any

from ...core.labels import normalize_name
from ...workspace.spec_files import catalog_names
from ..nested import records_at, value_at
from .spec import PAGE, ExportFormat, format_spec

Record = dict[str, Any]
PAGES_LOOKED_AT, RECORDS_LOOKED_AT = 20, 200


@cache
def _built_in() -> tuple[ExportFormat, ...]:
    return tuple(map(format_spec, catalog_names("formats")))


def candidates(choice: str | None) -> Sequence[ExportFormat]:
    """Returns the formats that the option `format` leaves open. A named one fits any file."""
    if choice in (None, "auto", "none"):
        return () if choice == "none" else _built_in()
    return [format_spec(str(choice)).model_copy(update={"is_chosen": True})]


def fits(format_: ExportFormat, columns: Sequence[str], records: Sequence[Record]) -> bool:
    """Whether a file with these columns and first records has the format's structure."""

    def has(path: str) -> bool:
        return path in columns or any(value_at(record, path) is not None for record in records)

    if not set(map(normalize_name, format_.unless)).isdisjoint(map(normalize_name, columns)):
        return False
    return any(all(map(has, paths)) for paths in format_.recognise)


def format_of_pages(
    formats: Sequence[ExportFormat], pages: Sequence[Any], path: str | None
) -> ExportFormat | None:
    """Returns the format whose records the first pages of a JSON file hold, if there is one."""
    for format_ in formats:
        found = (record for page in pages for record in records_of(format_, page, path))
        records = list(islice(found, RECORDS_LOOKED_AT))
        columns = list({key for record in records for key in record})
        if records and (format_.is_chosen or fits(format_, columns, records)):
            return format_
    return None


def records_of(format_: ExportFormat, page: Any, path: str | None) -> Iterator[Record]:
    """Yields a page's records, at `path` if the user gave one. Each has its page under PAGE.

    A page without such a list is a record itself, as in a file with one record on each line.
    """
    paths = [path] if path else format_.records
    starts = {own.partition(".")[0] for own in paths}
    for each in page if isinstance(page, list) else [page]:
        if not isinstance(each, dict):
            continue
        # A comment that holds its replies is both.
        if not path and (starts.isdisjoint(each) or fits(format_, list(each), [each])):
            yield _spread(format_, each)
        for record, holder in (found for own in paths for found in records_at(each, own)):
            if isinstance(record, dict):
                yield _spread(format_, record) | {PAGE: holder}


def _spread(format_: ExportFormat, record: Record) -> Record:
    """Makes author.name of a field of the record `author`, whose own name a new column needs."""
    for name in format_.columns:
        if isinstance(inner := record.get(name), Mapping):
            rest = {key: value for key, value in record.items() if key != name}
            record = rest | {f"{name}.{key}": value for key, value in inner.items()}
    return record
