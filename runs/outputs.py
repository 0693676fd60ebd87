"""Writing and removing files among the user's own.

The one rule: a command replaces or removes only a file that it wrote, and that is unchanged. The
warehouse records each file's location and digest. Nothing is inferred from a name.
"""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Literal

from ..core.errors import UserError
from ..core.hashing import bytes_digest, digest, file_digest
from ..db.connection import exclusive
from ..workspace import files
from .queries import written_files

Kind = Literal["predictions", "sheet", "report", "frame", "export", "upload"]
Fill = Callable[[Path], object]
"""Writes a file's content to the path that it is given, which has the file's ending."""

_WRITERS: dict[Kind, str] = {"predictions": "predict", "sheet": "sample"}


def digest_and_kind(reference: str) -> tuple[str | None, str | None]:
    """The file's digest if it exists, and its kind if a command wrote it and it is unchanged."""
    location = files.location(reference)
    found = files.digest_at(location)
    return found, found and written_files.kind_of(location, found)


def written_as(reference: str) -> str | None:
    """The kind of the file that is there, if a command wrote it and it is unchanged."""
    return digest_and_kind(reference)[1]


def is_taken(reference: str) -> bool:
    return files.is_folder(reference) or files.is_file(reference)


def may_write(reference: str, kind: Kind) -> bool:
    return not is_taken(reference) or written_as(reference) == kind


def check_may_write(reference: str, kind: Kind) -> None:
    if files.is_folder(reference):
        raise UserError(f"{reference} is a folder. Give the output a file name.")
    if not may_write(reference, kind):
        raise UserError(
            f"{reference} exists, and `{_WRITERS.get(kind, kind)}` did not write it, or it was changed "
            "since.\nGive the output another name, or move that file away."
        )


def first_name(reference: str, is_usable: Callable[[str], bool]) -> str:
    """The first of NAME.csv, NAME-2.csv, NAME-3.csv and so on that is usable."""
    suffix = PurePosixPath(reference).suffix
    numbered = (f"{reference.removesuffix(suffix)}-{number}{suffix}" for number in count(2))
    return reference if is_usable(reference) else next(filter(is_usable, numbered))


def adopt(checksums: Mapping[str, str], kind: Kind) -> None:
    """Records the files of a report or an export by the checksums that it carries. That covers
    those from another workspace, and from a release that kept no record.
    """
    for reference, checksum in checksums.items():
        if files.digest_at(location := files.location(reference)) == checksum:
            written_files.record(location, checksum, kind)


def write(reference: str, kind: Kind, fill: Fill) -> Path:
    """Writes a file, whole or not at all, and returns its path on this machine."""
    location = files.location(reference)
    with exclusive(f"write {location}"), _draft(location, Path(reference).suffix) as draft:
        fill(draft)
        old, new = files.digest_at(location), file_digest(draft)
        if old != new:  # The file may have been saved over while the draft was filled.
            check_may_write(reference, kind)
        return _put(draft, location, old, new, kind)


def write_beside(reference: str, kind: Kind, content: bytes) -> Path:
    """Writes a file whose name the user did not choose. If that name is another's, it is numbered."""

    def is_usable(name: str) -> bool:
        return may_write(name, kind) or files.digest_at(name) == bytes_digest(content)

    return write(first_name(reference, is_usable), kind, lambda draft: draft.write_bytes(content))


def write_new(reference: str, kind: Kind, fill: Fill) -> Path:
    """Writes under the first numbered name that is free, so that it replaces nothing."""
    with exclusive(f"number {files.location(reference)}"):
        return write(first_name(reference, lambda name: not is_taken(name)), kind, fill)


def overwrite(reference: str, kind: Kind | None, fill: Fill) -> None:
    """Replaces any file. Only for one that the user was shown, or named, and has confirmed.

    Without a kind, the new content counts as the user's.
    """
    location = files.location(reference)
    with exclusive(f"write {location}"), _draft(location, Path(reference).suffix) as draft:
        fill(draft)
        _put(draft, location, files.digest_at(location), file_digest(draft), kind)


def remove(reference: str, expected: str | None) -> None:
    """Removes a file if it still has the expected digest."""
    location = files.location(reference)
    with exclusive(f"write {location}"):
        if expected and files.digest_at(location) == expected:
            files.remove(location)
            written_files.forget(location, expected)


def remove_if_ours(reference: str, kind: Kind) -> None:
    found, found_kind = digest_and_kind(reference)
    if found_kind == kind:
        remove(reference, found)


def _put(draft: Path, location: str, old: str | None, new: str, kind: Kind | None) -> Path:
    """The record comes first, so that a kill leaves no file of ours without one."""
    if kind:
        written_files.record(location, new, kind)
    path = draft.replace(files.destination(location))
    files.send_to_store(location)
    if old and old != new:
        written_files.forget(location, old)
    return path


@contextmanager
def _draft(location: str, suffix: str) -> Iterator[Path]:
    """A path in a hidden folder beside the file. What a killed try left there goes with the next."""
    path = files.destination(location)
    folder = path.with_name(f".affectbench-{digest(path.name)[:8]}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder / f"draft{suffix.lower()}"
    finally:
        shutil.rmtree(folder, ignore_errors=True)
