"""The store that brings trained models and input files to other machines' workers."""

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

_MAX_NAME_BYTES, _MAX_PATH_BYTES = 255, 900  # The usual file systems allow 255, and S3 1,024.


@contextmanager
def _located(name: str) -> Iterator[tuple[Any, str]]:
    """The file system and the path in it. Errors leave out the address, which may hold a secret."""
    from fsspec import url_to_fs

    if ".." in PurePosixPath(name).parts:
        raise UserError(f"'{name}' points outside the store.")
    settings = Settings()
    address = settings.store.get_secret_value() if settings.store else str(settings.folder("store"))
    try:
        system, root = url_to_fs(address)
    except (ImportError, ValueError) as error:
        mend = " Install affectbench[s3]." * address.startswith("s3:")
        said = first_line(error).replace(address, "...")
        raise UserError(f"AFFECTBENCH_STORE: {said}.{mend}") from None
    try:
        system.invalidate_cache()  # Other machines write here too.
        yield system, f"{root.rstrip('/')}/{name}"
    except Exception as error:
        if isinstance(error, UserError) or _is_local(system):
            raise
        said = first_line(error).replace(address, "...")
        raise UserError(f"The store in AFFECTBENCH_STORE failed: {said}") from None


def _is_local(system: Any) -> bool:
    return getattr(system, "local_file", False)


def local_folder(name: str) -> Path | None:
    """Where this part of the store is, if it is a folder of this machine."""
    with _located(name) as (system, path):
        return Path(path) if _is_local(system) else None


def check_can_hold(name: str) -> None:
    """Refuses a name that no file can have, where a library would fail or put the file elsewhere."""
    check_length(name)
    shown = name.removeprefix("files/")
    with _located(name) as (system, path):
        if system.isdir(path):
            raise UserError(f"'{shown}' is a folder in the store. Give the file another name.")
    if any(is_file(str(parent)) for parent in PurePosixPath(name).parents[:-1]):
        raise UserError(f"'{shown}' would lie inside a file. Give its folder another name.")


def check_length(name: str) -> None:
    encoded = name.encode(errors="replace")
    if len(encoded) > _MAX_PATH_BYTES or max(map(len, encoded.split(b"/"))) > _MAX_NAME_BYTES:
        raise UserError(
            f"That name is too long. The limit is {_MAX_NAME_BYTES} bytes, "
            f"and {_MAX_PATH_BYTES} with its folders."
        )


def put(path: Path, name: str) -> None:
    """Readers see the whole file or the one before it."""
    check_can_hold(name)
    with _located(name) as (system, target):
        system.makedirs(target.rpartition("/")[0], exist_ok=True)
        with _whole(system, target) as draft:
            system.put_file(str(path), draft)


@contextmanager
def _whole(system: Any, target: str) -> Iterator[str]:
    """An object store shows only whole files by itself."""
    if "s3" in system.protocol:
        yield target
        return
    draft = f"{target.rpartition('/')[0]}/.{uuid4().hex}.part"
    yield draft
    system.mv(draft, target)


def get(name: str, path: Path) -> bool:
    with _located(name) as (system, source):
        if found := system.isfile(source):
            system.get_file(source, str(path))
        return found


def write(name: str, content: bytes) -> None:
    with _located(name) as (system, target):
        system.makedirs(target.rpartition("/")[0], exist_ok=True)
        with _whole(system, target) as draft:
            system.pipe_file(draft, content)


def read(name: str) -> bytes:
    with _located(name) as (system, source):
        return system.cat_file(source)


def names_in(folder: str) -> list[str]:
    with _located(folder) as (system, root):
        found = system.ls(root, detail=False) if system.exists(root) else []
        return [PurePosixPath(path).name for path in found]


def is_file(name: str) -> bool:
    with _located(name) as (system, path):
        return system.isfile(path)


def modified_at(name: str) -> float:
    with _located(name) as (system, path):
        return system.modified(path).timestamp()


def opened(name: str) -> IO[bytes] | None:
    with _located(name) as (system, source):
        return system.open(source) if system.isfile(source) else None


def sizes_under(folder: str) -> dict[str, int]:
    """The files at any depth, by their paths from this folder."""
    with _located(folder) as (system, root):
        found = system.find(root, detail=True).items()
        return {
            path.removeprefix(f"{root}/"): facts["size"]
            for path, facts in sorted(found)
            if path.startswith(f"{root}/") and not path.endswith("/")
        }


def stamps_under(folder: str) -> dict[str, int]:
    """For each of those files, a number that changes with it."""
    with _located(folder) as (system, root):
        return {name: system.checksum(f"{root}/{name}") for name in sizes_under(folder)}


def matching(pattern: str) -> list[str]:
    """The file of this very name, else those that the pattern matches."""
    with _located(pattern) as (system, path):
        if system.isfile(path):
            return [pattern]
        found = system.glob(path, detail=True) if has_magic(pattern) else {}
        start = len(path) - len(pattern)
        return [path[start:] for path, facts in found.items() if facts["type"] == "file"]


def remove(name: str) -> None:
    """A file, or a folder with all that is in it. The name is never taken for a pattern."""
    with _located(name) as (system, root):
        for path in system.find(root):
            system.rm_file(path)
        if _is_local(system):
            shutil.rmtree(root, ignore_errors=True)


def put_folder(folder: Path, name: str) -> None:
    with _located(f"{name}.tar") as (system, target):
        if system.exists(target):
            return
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        put(Path(shutil.make_archive(f"{scratch}/packed", "tar", folder)), f"{name}.tar")


def get_folder(name: str, folder: Path) -> bool:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        packed, unpacked = Path(scratch, "packed.tar"), Path(scratch, "unpacked")
        if found := get(f"{name}.tar", packed):
            with tarfile.open(packed) as archive:
                unpack(archive, unpacked)
            unpacked.rename(folder)
        return found


def unpack(archive: TarFile, folder: Path) -> None:
    """Takes plain files only, and none that would land outside the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for member in archive:
        name = PurePosixPath(member.name)
        if name.is_absolute() or ".." in name.parts or not (member.isfile() or member.isdir()):
            raise UserError(f"{archive.name} holds '{member.name}', which is no file of ours.")
        (folder / (name if member.isdir() else name.parent)).mkdir(parents=True, exist_ok=True)
        if content := archive.extractfile(member):
            with (folder / name).open("wb") as file:
                shutil.copyfileobj(content, file)
