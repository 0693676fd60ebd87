"""The shared store, which makes trained models and input files available to other machines.

It is a folder of the workspace, or the fsspec URL in `AFFECTBENCH_STORE`, such as an S3 bucket.
A name is a path relative to the store's root.
"""

import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from glob import has_magic
from pathlib import Path, PurePosixPath
from tarfile import TarFile
from typing import IO, Any
from uuid import uuid4

from ..core.errors import UserError, first_line
from .settings import Settings

_MAX_NAME_BYTES = 255  # The limit of the usual file systems.
_MAX_PATH_BYTES = 900  # S3 allows 1,024, including the store's own prefix.
_OBJECT_STORES = {"s3", "gs", "abfs", "hf"}


@contextmanager
def _locate(name: str) -> Iterator[tuple[Any, str]]:
    """Yield the store's fsspec file system, and a name's path in it.

    A remote store's errors become `UserError`s without its URL, which may hold a secret.
    """
    from fsspec import url_to_fs

    if ".." in PurePosixPath(name).parts:
        raise UserError(f"'{name}' points outside the store.")
    settings = Settings()
    address = settings.store.get_secret_value() if settings.store else str(settings.folder("store"))
    try:
        filesystem, root = url_to_fs(address)
    except (ImportError, ValueError) as error:
        fix = " Install affectbench[s3]." if address.startswith("s3:") else ""
        reason = first_line(error).replace(address, "...")
        raise UserError(f"AFFECTBENCH_STORE: {reason}.{fix}") from None
    try:
        filesystem.invalidate_cache()  # Other machines write here too.
        yield filesystem, f"{root.rstrip('/')}/{name}"
    except Exception as error:
        if isinstance(error, UserError) or _is_local(filesystem):
            raise
        reason = first_line(error).replace(address, "...")
        raise UserError(f"The store in AFFECTBENCH_STORE failed: {reason}") from None


def _is_local(filesystem: Any) -> bool:
    return getattr(filesystem, "local_file", False)


def local_folder(name: str) -> Path | None:
    """Return the path of a folder of the store, or None if the store is remote."""
    with _locate(name) as (filesystem, path):
        return Path(path) if _is_local(filesystem) else None


def check_file_name(name: str) -> None:
    """Refuse a name that is too long, is a folder's, or lies inside an existing file.

    For such a name, fsspec would fail or would put the file somewhere else.
    """
    check_length(name)
    shown = name.removeprefix("files/")
    with _locate(name) as (filesystem, path):
        if filesystem.isdir(path):
            raise UserError(f"'{shown}' is a folder in the store. Give the file another name.")
    if any(is_file(str(parent)) for parent in PurePosixPath(name).parents[:-1]):
        raise UserError(f"'{shown}' would lie inside a file. Give its folder another name.")


def check_length(name: str) -> None:
    """Refuse a name that is too long for the usual file systems or for S3."""
    encoded = name.encode(errors="replace")
    if len(encoded) > _MAX_PATH_BYTES or max(map(len, encoded.split(b"/"))) > _MAX_NAME_BYTES:
        raise UserError(
            f"That name is too long. The limit is {_MAX_NAME_BYTES} bytes, "
            f"and {_MAX_PATH_BYTES} with its folders."
        )


def put(path: Path, name: str) -> None:
    """Copy a local file into the store atomically: readers see all of it, or the earlier file."""
    check_file_name(name)
    with _locate(name) as (filesystem, target):
        filesystem.makedirs(target.rpartition("/")[0], exist_ok=True)
        with atomic_write(filesystem, target) as draft:
            filesystem.put_file(str(path), draft)


@contextmanager
def atomic_write(filesystem: Any, target: str) -> Iterator[str]:
    """Yield the path to write to, and then move that file to `target`.

    An object store needs no draft, as it shows an object only once it is whole.
    """
    protocols = filesystem.protocol
    if _OBJECT_STORES.intersection([protocols] if isinstance(protocols, str) else protocols):
        yield target
        return
    folder = target.rpartition("/")[0]
    filesystem.makedirs(folder, exist_ok=True)
    draft = f"{folder}/.{uuid4().hex}.part"
    yield draft
    filesystem.mv(draft, target)


def get(name: str, path: Path) -> bool:
    """Copy a file of the store to a local path, and return whether it exists."""
    with _locate(name) as (filesystem, source):
        if not filesystem.isfile(source):
            return False
        filesystem.get_file(source, str(path))
        return True


def write(name: str, content: bytes) -> None:
    """Write bytes to a file of the store, atomically."""
    with _locate(name) as (filesystem, target):
        filesystem.makedirs(target.rpartition("/")[0], exist_ok=True)
        with atomic_write(filesystem, target) as draft:
            filesystem.pipe_file(draft, content)


def read(name: str) -> bytes:
    """Return the content of a file of the store."""
    with _locate(name) as (filesystem, source):
        return filesystem.cat_file(source)


def names_in(folder: str) -> list[str]:
    """List the files and folders directly in a folder. A missing folder has none."""
    with _locate(folder) as (filesystem, root):
        if not filesystem.exists(root):
            return []
        return [PurePosixPath(path).name for path in filesystem.ls(root, detail=False)]


def is_file(name: str) -> bool:
    """Return whether the store has a file of this name."""
    with _locate(name) as (filesystem, path):
        return filesystem.isfile(path)


def modified_at(name: str) -> float:
    """Return when a file was last modified, as a Unix timestamp."""
    with _locate(name) as (filesystem, path):
        return filesystem.modified(path).timestamp()


def open_file(name: str) -> IO[bytes] | None:
    """Open a file of the store for reading, or return None if it does not exist."""
    with _locate(name) as (filesystem, source):
        return filesystem.open(source) if filesystem.isfile(source) else None


def sizes_under(folder: str) -> dict[str, int]:
    """Return the size in bytes of each file in a folder and its subfolders, by relative path."""
    with _locate(folder) as (filesystem, root):
        entries = filesystem.find(root, detail=True).items()
        return {
            path.removeprefix(f"{root}/"): info["size"]
            for path, info in sorted(entries)
            if path.startswith(f"{root}/") and not path.endswith("/")
        }


def checksums_under(folder: str) -> dict[str, int]:
    """Return a number for each file of `sizes_under`, which changes whenever the file does."""
    with _locate(folder) as (filesystem, root):
        return {name: filesystem.checksum(f"{root}/{name}") for name in sizes_under(folder)}


def matching(pattern: str) -> list[str]:
    """List the file of exactly this name, or else the files that match it as a glob pattern."""
    with _locate(pattern) as (filesystem, path):
        if filesystem.isfile(path):
            return [pattern]
        if not has_magic(pattern):
            return []
        root_length = len(path) - len(pattern)
        matches = filesystem.glob(path, detail=True)
        return [match[root_length:] for match, info in matches.items() if info["type"] == "file"]


def remove(name: str) -> None:
    """Remove a file, or a folder with its contents. The name is never read as a glob pattern."""
    with _locate(name) as (filesystem, root):
        for path in filesystem.find(root):
            filesystem.rm_file(path)
        if _is_local(filesystem):
            shutil.rmtree(root, ignore_errors=True)


def put_folder(folder: Path, name: str) -> None:
    """Store a local folder as the archive `NAME.tar`, unless that exists already."""
    with _locate(f"{name}.tar") as (filesystem, target):
        if filesystem.exists(target):
            return
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        put(Path(shutil.make_archive(f"{scratch}/packed", "tar", folder)), f"{name}.tar")


def get_folder(name: str, folder: Path) -> bool:
    """Unpack what `put_folder` stored into a new folder, atomically. Return whether it exists."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        packed = Path(scratch, "packed.tar")
        if not get(f"{name}.tar", packed):
            return False
        unpacked = Path(scratch, "unpacked")
        with tarfile.open(packed) as archive:
            unpack(archive, unpacked)
        unpacked.rename(folder)
        return True


def unpack(archive: TarFile, folder: Path) -> None:
    """Extract an archive, refusing links, special files and paths that lead outside `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    for member in archive:
        name = PurePosixPath(member.name)
        if name.is_absolute() or ".." in name.parts or not (member.isfile() or member.isdir()):
            raise UserError(f"{archive.name} holds '{member.name}', which is no file of ours.")
        (folder / (name if member.isdir() else name.parent)).mkdir(parents=True, exist_ok=True)
        content = archive.extractfile(member)
        if content:
            with (folder / name).open("wb") as file:
                shutil.copyfileobj(content, file)
