"""The store that brings trained models and input files to other machines' workers."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any
from uuid import uuid4

from ..core.errors import UserError, first_line
from ..core.paths import user_path
from .settings import CATALOG, Settings

SCHEME, _CATALOG_SCHEME = "store://", "catalog://"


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
        raise UserError(f"AFFECTBENCH_STORE: {first_line(error).replace(address, '...')}") from None
    yield system, f"{root.rstrip('/')}/{name}"


def put(path: Path, name: str) -> None:
    """Readers see the whole file or the one before it."""
    with _located(name) as (system, target):
        system.makedirs(target.rpartition("/")[0], exist_ok=True)
        draft = f"{target}.{uuid4().hex}.part"
        system.put_file(str(path), draft)
        system.mv(draft, target)


def get(name: str, path: Path) -> bool:
    with _located(name) as (system, source):
        if found := system.isfile(source):
            system.get_file(source, str(path))
        return found


def write(name: str, content: bytes) -> None:
    with _located(name) as (system, target):
        system.makedirs(target.rpartition("/")[0], exist_ok=True)
        system.pipe_file(f"{target}.part", content)
        system.mv(f"{target}.part", target)


def read(name: str) -> bytes:
    with _located(name) as (system, source):
        return system.cat_file(source)


def names_in(folder: str) -> list[str]:
    with _located(folder) as (system, root):
        system.invalidate_cache(root)
        found = system.ls(root, detail=False) if system.exists(root) else []
        return [PurePosixPath(path).name for path in found]


def remove(folder: str) -> None:
    with _located(folder) as (system, root):
        if system.exists(root):
            system.rm(root, recursive=True)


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
            shutil.unpack_archive(packed, unpacked, filter="data")
            unpacked.rename(folder)
        return found


def local_path(reference: str) -> Path:
    """A path as it is, a file of the catalog, or a fresh copy of the file that `store://NAME` names."""
    if reference.startswith(_CATALOG_SCHEME):
        return CATALOG / reference.removeprefix(_CATALOG_SCHEME)
    if not reference.startswith(SCHEME):
        return user_path(reference)
    name, copies = reference.removeprefix(SCHEME).strip("/"), Settings().folder("fetched")
    draft = copies / uuid4().hex
    if not get(f"files/{name}", draft):
        raise UserError(f"The store has no file '{name}'. Add it with `affectbench upload FILE`.")
    (copies / name).parent.mkdir(parents=True, exist_ok=True)
    return draft.replace(copies / name)
