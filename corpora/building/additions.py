"""Reading a corpus again: nothing if its files are unchanged, or only the rows that were added."""

import logging
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import polars as pl
from pydantic import ValidationError

from ...core.chunked import ChunkedTable
from ...core.corpus import Corpus
from ...core.errors import UserError
from ...core.hashing import digest
from ...workspace.files import disk_spill_buffer
from ...workspace.progress import log
from ..readers.bookmark import CannotResume
from ..spec import CorpusSpec
from ..table import ROW, Table
from .build import build_from_parts, read_files
from .extension import extension_after, may_reuse_ids
from .file_names import distinguishing_stems
from .fingerprints import settings_digest
from .record import FileRecord, PartRecord, ReadingRecord
from .snapshot import Snapshot
from .sources import InputFile, Part


@dataclass(frozen=True)
class Unchanged:
    """A whole read would give the recorded corpus."""


@dataclass(frozen=True)
class Additions:
    """A whole read would give the recorded corpus's items, followed by those of `corpus`."""

    corpus: Corpus
    record: dict[str, Any]
    """The reading record of all the items."""


def read_whole(
    spec: CorpusSpec,
    optional_drop_columns: tuple[str, ...] = (),
    last_encodings: dict[str, str] | None = None,
    deleted: Collection[str] = (),
) -> tuple[Corpus, dict[str, Any] | None]:
    """Return the result of `build_corpus`, and its reading record unless a file changed meanwhile."""
    settings = settings_digest(spec, deleted)
    snapshot = Snapshot.take(spec)
    encodings = dict(last_encodings or {})
    parts = read_files(spec, snapshot.files, encodings)
    build = build_from_parts(parts, spec, optional_drop_columns, encodings, deleted)
    if not snapshot.is_current():
        return build.corpus, None
    extension = extension_after(build, spec, deleted)
    return build.corpus, snapshot.record(settings, encodings, parts, extension)


def read_changes(
    spec: CorpusSpec,
    record: dict[str, Any],
    optional_drop_columns: tuple[str, ...],
    last_encodings: dict[str, str] | None,
    deleted: Collection[str],
    has_any_id: Callable[[pl.Series], bool],
) -> Unchanged | Additions | None:
    """Compare a spec's files with a reading record, and read only the rows that were added.

    `has_any_id` says whether the recorded corpus, without its `deleted` texts, has any of some item
    ids. See `build_corpus` for the other arguments.

    Returns:
        None if the files must be read whole. That reading then reports any mistake in them.
    """
    try:
        earlier = ReadingRecord.model_validate(record)
    except ValidationError:
        return None  # Another release wrote it.
    encodings = dict(last_encodings or {})
    settings = settings_digest(spec, deleted)
    if (settings, digest(encodings)) != (earlier.settings, earlier.encodings):
        return None
    try:
        with _log_only_on_success():
            snapshot = Snapshot.take(spec, earlier.files)
            if snapshot.equals(earlier):
                return Unchanged()
            return _read_additions(
                snapshot, earlier, optional_drop_columns, encodings, deleted, has_any_id
            )
    except (CannotResume, UserError):
        return None


def _read_additions(
    snapshot: Snapshot,
    earlier: ReadingRecord,
    optional_drop_columns: tuple[str, ...],
    encodings: dict[str, str],
    deleted: Collection[str],
    has_any_id: Callable[[pl.Series], bool],
) -> Additions:
    """Build the rows that follow the recorded ones, or raise `CannotResume`."""
    spec, before = snapshot.spec, earlier.extension
    if not before:
        raise CannotResume
    recorded = list(earlier.files)
    while not recorded[-1].part:  # Empty files at the end count as new ones.
        recorded.pop()
    unchanged = snapshot.count_unchanged(recorded)
    parts = _read_new_rows(snapshot, recorded, unchanged, encodings)
    build = build_from_parts(
        parts, spec, optional_drop_columns, encodings, deleted, before.rows, before.attributes
    )
    after = extension_after(build, spec, deleted, before)
    if not after or after.decisions != before.decisions or may_reuse_ids(build, before, has_any_id):
        raise CannotResume
    if not snapshot.is_current(first=unchanged):
        raise CannotResume
    return Additions(build.corpus, snapshot.record(earlier.settings, encodings, parts, after))


def _read_new_rows(
    snapshot: Snapshot, recorded: list[FileRecord], unchanged: int, encodings: dict[str, str]
) -> list[Part]:
    """Return a part for each file, with only its new rows.

    The first `unchanged` files give parts without rows, as their names and columns still count.
    """
    parts = [
        _part_without_rows(file, record.part)
        for file, record in zip(snapshot.files, recorded[:unchanged], strict=False)
        if record.part
    ]
    if unchanged < len(recorded):
        parts.append(_read_appended(snapshot, recorded[-1], snapshot.files[unchanged], encodings))
    parts += read_files(snapshot.spec, snapshot.files[len(recorded) :], encodings)
    old_stems = distinguishing_stems([record.part.name for record in recorded if record.part])
    stems = distinguishing_stems([part.table.name for part in parts])
    if stems[: len(old_stems)] != old_stems or not any(len(part.table.frame) for part in parts):
        raise CannotResume
    return parts


def _read_appended(
    snapshot: Snapshot, record: FileRecord, file: InputFile, encodings: dict[str, str]
) -> Part:
    """Read the rows that were appended to a file, in the columns that it had."""
    assert record.part
    if not record.part.end.layout:
        raise CannotResume
    (part,) = read_files(snapshot.spec, [replace(file, start=record.part.end)], encodings)
    if not set(part.table.columns) <= set(record.part.columns):
        raise CannotResume
    frames = [_part_without_rows(file, record.part).table.frame, part.table.frame]
    return replace(part, table=Table(part.table.name, ChunkedTable.concat(frames)), file=file)


def _part_without_rows(file: InputFile, record: PartRecord) -> Part:
    empty = pl.DataFrame(schema={**dict.fromkeys(record.columns, pl.String), ROW: pl.Int64})
    table = Table(record.name, ChunkedTable.from_chunks([empty], disk_spill_buffer()))
    return Part(table, file, record.copied_fields, record.end)


@contextmanager
def _log_only_on_success() -> Iterator[None]:
    """Hold back this thread's messages, and drop them on an error: the whole read repeats them."""
    thread = threading.get_ident()
    held: list[logging.LogRecord] = []

    def is_from_other_thread(message: logging.LogRecord) -> bool:
        if threading.get_ident() != thread:
            return True
        held.append(message)
        return False

    log.addFilter(is_from_other_thread)
    try:
        yield
    finally:
        log.removeFilter(is_from_other_thread)
    for message in held:
        log.handle(message)
