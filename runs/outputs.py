"""Writing and removing output files, which lie among the user's own files.

A command replaces or removes only a file that a command wrote, and that is unchanged since. The
warehouse records each such file's location, digest and kind. Nothing is inferred from a name.
"""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Literal

from ..core.errors import UserError
from ..core.hashing import bytes_digest, digest, file_digest
from ..db.connection import advisory_lock
from ..workspace import files
from .queries import written_files

Kind = Literal["predictions", "sheet", "report", "frame", "export", "upload"]
Writer = Callable[[Path], object]
"""A function that writes a file's content to the given path, which has the file's extension."""

_COMMAND_OF_KIND: dict[Kind, str] = {"predictions": "predict", "sheet": "sample"}
"""The command that writes each kind of file, where the two have different names."""


def digest_and_kind(reference: str) -> tuple[str | None, str | None]:
    """Return a file's digest if it exists, and its kind if a command wrote it and it is unchanged."""
    location = files.location(reference)
    current_digest = files.digest_at(location)
    if not current_digest:
        return None, None
    return current_digest, written_files.kind_of(location, current_digest)


def output_kind(reference: str) -> str | None:
    """Return a file's kind if a command wrote it and it is unchanged, or else None."""
    _, kind = digest_and_kind(reference)
    return kind


def is_taken(reference: str) -> bool:
    """Return whether a file or a folder of this name exists."""
    return files.is_folder(reference) or files.is_file(reference)


def may_write(reference: str, kind: Kind) -> bool:
    """Return whether a name is free, or belongs to an unchanged output of the same kind."""
    return not is_taken(reference) or output_kind(reference) == kind


def check_may_write(reference: str, kind: Kind) -> None:
    """Raise `UserError` unless `may_write` is true."""
    if files.is_folder(reference):
        raise UserError(f"{reference} is a folder. Give the output a file name.")
    if not may_write(reference, kind):
        command = _COMMAND_OF_KIND.get(kind, kind)
        raise UserError(
            f"{reference} exists, and `{command}` did not write it, or it was changed since.\n"
            "Give the output another name, or move that file away."
        )


def first_usable_name(reference: str, is_usable: Callable[[str], bool]) -> str:
    """Return the first usable name of NAME.csv, NAME-2.csv, NAME-3.csv and so on."""
    if is_usable(reference):
        return reference
    suffix = PurePosixPath(reference).suffix
    numbered = (f"{reference.removesuffix(suffix)}-{number}{suffix}" for number in count(2))
    return next(filter(is_usable, numbered))


def record_matching_files(checksums: Mapping[str, str], kind: Kind) -> None:
    """Record as outputs the files that match the checksums which a report or an export carries.

    This lets a command replace a report or an export of which this warehouse has no record, such as
    one from another workspace.
    """
    for reference, checksum in checksums.items():
        location = files.location(reference)
        if files.digest_at(location) == checksum:
            written_files.record(location, checksum, kind)


def write(reference: str, kind: Kind, writer: Writer) -> Path:
    """Write an output atomically, and return its path on this machine."""
    location = files.location(reference)
    with advisory_lock(f"write {location}"), _draft(location, Path(reference).suffix) as draft:
        writer(draft)
        old_digest = files.digest_at(location)
        new_digest = file_digest(draft)
        # This is checked last, because the user may have saved the file while the draft was written.
        if old_digest != new_digest:
            check_may_write(reference, kind)
        return _move_into_place(draft, location, old_digest, new_digest, kind)


def write_or_number(reference: str, kind: Kind, content: bytes) -> Path:
    """Write an output whose name the user did not choose, numbering it if another file has the name."""

    def is_usable(name: str) -> bool:
        return may_write(name, kind) or files.digest_at(name) == bytes_digest(content)

    return write(
        first_usable_name(reference, is_usable), kind, lambda draft: draft.write_bytes(content)
    )


def write_new(reference: str, kind: Kind, writer: Writer) -> Path:
    """Write an output under the first numbered name that is free, so that it replaces nothing."""
    with advisory_lock(f"number {files.location(reference)}"):
        free_name = first_usable_name(reference, lambda name: not is_taken(name))
        return write(free_name, kind, writer)


def overwrite(reference: str, kind: Kind | None, writer: Writer) -> None:
    """Replace a file, whoever wrote it. Use this only once the user has agreed to that.

    If `kind` is None, the new content is not recorded, and so counts as the user's own.
    """
    location = files.location(reference)
    with advisory_lock(f"write {location}"), _draft(location, Path(reference).suffix) as draft:
        writer(draft)
        _move_into_place(draft, location, files.digest_at(location), file_digest(draft), kind)


def remove(reference: str, expected_digest: str | None) -> None:
    """Remove a file if it still has the expected digest."""
    location = files.location(reference)
    with advisory_lock(f"write {location}"):
        if expected_digest and files.digest_at(location) == expected_digest:
            files.remove(location)
            written_files.forget(location, expected_digest)


def remove_if_unchanged(reference: str, kind: Kind) -> None:
    """Remove a file if it is an unchanged output of this kind."""
    current_digest, current_kind = digest_and_kind(reference)
    if current_kind == kind:
        remove(reference, current_digest)


def _move_into_place(
    draft: Path, location: str, old_digest: str | None, new_digest: str, kind: Kind | None
) -> Path:
    """Replace a file by its draft, update its record, and return its path on this machine."""
    # The record comes first, so that a killed process leaves no output without one.
    if kind:
        written_files.record(location, new_digest, kind)
    path = draft.replace(files.destination(location))
    files.upload_if_remote(location)
    if old_digest and old_digest != new_digest:
        written_files.forget(location, old_digest)
    return path


@contextmanager
def _draft(location: str, suffix: str) -> Iterator[Path]:
    """Yield a path for a file's draft, in a hidden folder beside the file.

    The folder's name is fixed, so the next attempt removes what a killed one has left.
    """
    path = files.destination(location)
    folder = path.with_name(f".affectbench-{digest(path.name)[:8]}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder / f"draft{suffix.lower()}"
    finally:
        shutil.rmtree(folder, ignore_errors=True)
