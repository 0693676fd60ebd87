"""Where a user's path leads. In a run that a worker starts, a relative one is in the store's files."""

import os
from contextlib import nullcontext
from glob import escape
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO
from urllib.parse import quote
from uuid import uuid4

from ..core.errors import UserError, suggest_choices
from ..core.hashing import stream_digest
from ..core.shelf import Shelf
from . import store
from .settings import CATALOG, Settings, user_path

SCHEME, _CATALOG_SCHEME = "store://", "catalog://"
_fetched: dict[str, dict[str, int]] = {}


def root() -> Path:
    """The folder of `store://`: the store's own, or this machine's copies from a remote one."""
    folder = store.local_folder("files") or Settings().folder("fetched")
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def absolute_reference(reference: str | Path) -> str:
    """A reference that means the same file to any later run."""
    if "://" in str(reference):
        return str(reference)
    path = user_path(reference)
    if Settings().pool and not path.is_absolute():
        return SCHEME + path.as_posix()
    return str(path.absolute())


def name_in_store(reference: str) -> str | None:
    if not (reference := absolute_reference(reference)).startswith(SCHEME):
        return None
    name = PurePosixPath(reference.removeprefix(SCHEME).strip("/"))
    if ".." in name.parts:
        raise UserError(f"'{name}' points outside the store. Write the full path.")
    return "" if name == PurePosixPath() else str(name)


def beside(spec_file: str, path: str) -> str:
    """What a path in a YAML file means. Beside a file in the store, it is in the store too."""
    if "://" in path:
        return path
    if (name := name_in_store(spec_file)) is None or user_path(path).is_absolute():
        return str((local_path(spec_file).resolve().parent / user_path(path)).resolve())
    return SCHEME + os.path.normpath(PurePosixPath(name).parent / path)


def is_missing_from_store(reference: str) -> bool:
    name = name_in_store(reference)
    return name is not None and not store.matching(f"files/{name}")


def local_path(reference: str) -> Path:
    """The path or the pattern on this machine. A remote store's files are fetched afresh."""
    if reference.startswith(_CATALOG_SCHEME):
        return CATALOG / reference.removeprefix(_CATALOG_SCHEME)
    if (name := name_in_store(reference)) is None:
        if "://" in reference:
            raise UserError(f"{reference.partition('://')[0]}:// is not read. Upload the file.")
        return user_path(reference)
    if not (found := store.matching(f"files/{name}")):
        where = store.local_folder("files") or "AFFECTBENCH_STORE"
        raise UserError(
            f"There is no file '{name}' in the store, at {where}.\n"
            "Add it on the page /files/ of the Prefect UI, or with `affectbench upload FILE`."
        )
    if not store.local_folder("files"):
        _fetch(name, [each.removeprefix("files/") for each in found])
    return root() / name


def is_folder(reference: str) -> bool:
    if (name := name_in_store(reference)) is None:
        return user_path(reference).is_dir()
    if store.local_folder("files"):
        return (root() / name).is_dir()
    return bool(store.sizes_under(f"files/{name}"))


def local_folder(reference: str) -> Path:
    """A remote store's is fetched when the list of its files, their sizes or their times differs."""
    if (name := name_in_store(reference)) is not None and not store.local_folder("files"):
        stamps = store.stamps_under(f"files/{name}")
        if _fetched.get(name) != stamps:
            _fetch(f"{escape(name)}/**/*", [f"{name}/{each}" for each in stamps])
            _fetched[name] = stamps
    return destination(reference)


def _fetch(pattern: str, names: list[str]) -> None:
    copies = root()
    for stale in {*copies.glob(pattern)} - {copies / name for name in names}:
        if stale.is_file():
            stale.unlink()
    for name in names:
        store.get(f"files/{name}", draft := copies / f".{uuid4().hex}.part")
        (copies / name).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(copies / name)


def destination(reference: str) -> Path:
    """Where an output is written on this machine."""
    name = name_in_store(reference)
    if name is None and "://" in reference:
        raise UserError(f"{reference.partition('://')[0]}:// is not written. Use {SCHEME}NAME.")
    return user_path(reference) if name is None else root() / name


def location(reference: str | Path) -> str:
    """The one spelling of a file's place: its name in the store, else its path without links."""
    if str(reference).startswith(_CATALOG_SCHEME):
        return str(reference)
    path, store_folder = destination(str(reference)).resolve(), root()
    if path.is_relative_to(store_folder):
        return SCHEME + path.relative_to(store_folder).as_posix()
    return str(path)


def _remote_name(reference: str) -> str | None:
    """Its name in a store that is not on this machine. The copy here may be out of date."""
    if store.local_folder("files") or (name := name_in_store(location(reference))) is None:
        return None
    return f"files/{name}"


def opened(reference: str) -> IO[bytes] | None:
    """None if there is no such file."""
    if name := _remote_name(reference):
        return store.opened(name)
    return path.open("rb") if (path := destination(reference)).is_file() else None


def is_file(reference: str) -> bool:
    name = _remote_name(reference)
    return store.is_file(name) if name else destination(reference).is_file()


def modified_at(reference: str) -> float:
    name = None if reference.startswith(_CATALOG_SCHEME) else _remote_name(reference)
    return store.modified_at(name) if name else local_path(reference).stat().st_mtime


def content_at(reference: str) -> bytes | None:
    with opened(reference) or nullcontext() as file:
        return file and file.read()


def digest_at(reference: str) -> str | None:
    with opened(reference) or nullcontext() as file:
        return file and stream_digest(file)


def names_under(folder: str) -> list[str]:
    """The files at any depth, by their paths from this folder."""
    if name := _remote_name(folder):
        return list(store.sizes_under(name.rstrip("/")))
    path = destination(folder)
    return sorted(each.relative_to(path).as_posix() for each in path.rglob("*") if each.is_file())


def send_to_store(reference: str) -> None:
    """Gives a remote store the file that was written at `destination`."""
    if name := _remote_name(reference):
        store.put(destination(reference), name)


def remove(reference: str) -> None:
    if name := _remote_name(reference):
        store.remove(name)
    destination(reference).unlink(missing_ok=True)


def download(reference: str, target: Path | None) -> Path:
    name = name_in_store(SCHEME + reference.removeprefix(SCHEME)) or ""
    known = store.sizes_under("files")
    if not (wanted := [each for each in known if PurePosixPath(each).is_relative_to(name)]):
        raise UserError(f"The store has no file '{name}'. {suggest_choices(name, known)}")
    own_name = PurePosixPath(name).name or "files"
    target = target / own_name if target and target.is_dir() else target or Path(own_name)
    if target.exists():
        raise UserError(f"{target.absolute()} exists. Choose another name with --output.")
    target.absolute().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.absolute().parent, prefix=".affectbench-") as drafts:
        for each in wanted:
            (path := Path(drafts, "whole") / PurePosixPath(each).relative_to(name)).parent.mkdir(
                parents=True, exist_ok=True
            )
            store.get(f"files/{each}", path)
        return Path(drafts, "whole").rename(target)


def default_reports() -> str:
    """A worker's own workspace is out of a shared server's reach."""
    settings = Settings()
    is_remote = settings.pool and settings.prefect_url
    return f"{SCHEME}reports" if is_remote else str(settings.folder("reports"))


def link(path: Path) -> str | None:
    """The address at which the Prefect server offers this file."""
    settings, path = Settings(), path.resolve()
    served = {"files": root()} | (
        {} if settings.prefect_url else {"reports": settings.home / "reports"}
    )
    for route, folder in served.items():
        if path.is_relative_to(folder):
            return f"/{route}/{quote(path.relative_to(folder).as_posix())}"
    return None


def spilling_shelf() -> Shelf:
    """Its file holds users' texts. It has no name, so not even a kill leaves it behind."""
    return Shelf(lambda: TemporaryFile(dir=Settings().folder("scratch")))
