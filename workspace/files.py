"""Resolving the file references that users give, and reading and writing those files.

A reference is a path on this machine, `store://NAME` for a file in the shared store,
`catalog://NAME` for a built-in file, or any fsspec address. In a run that a worker started, a
relative path means a file in the store. The store keeps users' files under `files/`. Remote files
are copied to this machine to be read, and are written here before they are uploaded.
"""

import os
from glob import escape
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile
from types import ModuleType
from typing import IO
from urllib.parse import quote
from uuid import UUID, uuid4

from ..core.errors import UserError, suggest_choices
from ..core.hashing import stream_digest
from ..core.spill_buffer import SpillBuffer
from . import addresses, store
from .settings import CATALOG, Settings, user_path

SCHEME = "store://"
FRAME_SCHEME = "frame://"
"""Begins the location under which a data frame from Python is recorded. It leads to no file."""
PAGE_SCHEME = "page://"
"""Likewise, for an annotator's texts and answers on the annotation page."""
FRAMES_FOLDER = "incoming"
"""The workspace's folder in which a data frame is a file for as long as it is read."""
DATA_DOCS_FOLDER = "data-docs"
_CATALOG_SCHEME = "catalog://"
_UNWRITTEN_SCHEMES = (_CATALOG_SCHEME, FRAME_SCHEME, PAGE_SCHEME)
_fetched_checksums: dict[str, dict[str, int]] = {}
"""For each remote folder that this process has fetched, the checksums that its files had then."""


def root() -> Path:
    """Return the local folder behind `store://`, which holds copies if the store is remote."""
    folder = store.local_folder("files") or Settings().folder("fetched")
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def absolute_reference(reference: str | Path) -> str:
    """Return a reference that names the same file in any later run, from any working directory."""
    if addresses.is_address(str(reference)):
        addresses.check_address(str(reference))
    if "://" in str(reference):
        return str(reference)
    path = user_path(reference)
    if Settings().pool and not path.is_absolute():
        return SCHEME + path.as_posix()
    return str(path.absolute())


def name_in_store(reference: str) -> str | None:
    """Return a reference's name among the store's files: "" for their root, None if outside."""
    reference = absolute_reference(reference)
    if not reference.startswith(SCHEME):
        return None
    name = PurePosixPath(reference.removeprefix(SCHEME).strip("/"))
    if ".." in name.parts:
        raise UserError(f"'{name}' points outside the store. Write the full path.")
    return "" if name == PurePosixPath() else str(name)


def resolve_relative_to(spec_file: str, path: str) -> str:
    """Resolve a path that a YAML file holds against that file's folder, which may be in the store."""
    if "://" in path:
        return path
    if addresses.is_address(spec_file) and not user_path(path).is_absolute():
        scheme, _, rest = spec_file.partition("://")
        return f"{scheme}://{os.path.normpath(PurePosixPath(rest).parent / path)}"
    spec_name = name_in_store(spec_file)
    if spec_name is None or user_path(path).is_absolute():
        spec_folder = local_path(spec_file).resolve().parent
        return str((spec_folder / user_path(path)).resolve())
    return SCHEME + os.path.normpath(PurePosixPath(spec_name).parent / path)


def is_missing_remotely(reference: str) -> bool:
    """Return whether a reference is an address or a name in the store, and matches no file there."""
    if addresses.is_address(reference):
        return not addresses.matching(reference)
    name = name_in_store(reference)
    return name is not None and not store.matching(f"files/{name}")


def local_path(reference: str) -> Path:
    """Return the local path or glob pattern of an input. Remote files are fetched first."""
    if reference.startswith(_CATALOG_SCHEME):
        return CATALOG / reference.removeprefix(_CATALOG_SCHEME)
    if addresses.is_address(reference):
        if not addresses.fetch(reference):
            raise UserError(f"There is no file {reference}.")
        return addresses.copy_path(reference)
    name = name_in_store(reference)
    if name is None:
        return user_path(reference)
    matches = store.matching(f"files/{name}")
    store_folder = store.local_folder("files")
    if not matches:
        raise UserError(
            f"There is no file '{name}' in the store, at {store_folder or 'AFFECTBENCH_STORE'}.\n"
            "Add it on the page /files/ of the Prefect UI, or with `affectbench upload FILE`."
        )
    if not store_folder:
        _fetch(name, [match.removeprefix("files/") for match in matches])
    return root() / name


def is_folder(reference: str) -> bool:
    """Return whether a reference names a folder. A remote one counts only if it is not empty."""
    if addresses.is_address(reference):
        return bool(addresses.sizes_under(reference))
    name = name_in_store(reference)
    if name is None:
        return user_path(reference).is_dir()
    if store.local_folder("files"):
        return (root() / name).is_dir()
    return bool(store.sizes_under(f"files/{name}"))


def local_folder(reference: str) -> Path:
    """Return the local path of an input folder. A remote one is fetched if its files have changed."""
    if addresses.is_address(reference):
        addresses.fetch_folder(reference)
    name = name_in_store(reference)
    if name is not None and not store.local_folder("files"):
        checksums = store.checksums_under(f"files/{name}")
        if _fetched_checksums.get(name) != checksums:
            _fetch(f"{escape(name)}/**/*", [f"{name}/{file}" for file in checksums])
            _fetched_checksums[name] = checksums
    return destination(reference)


def _fetch(pattern: str, names: list[str]) -> None:
    """Copy files from the remote store, and remove other local copies that match the pattern."""
    copies = root()
    for stale in set(copies.glob(pattern)) - {copies / name for name in names}:
        if stale.is_file():
            stale.unlink()
    for name in names:
        draft = copies / f".{uuid4().hex}.part"
        store.get(f"files/{name}", draft)
        (copies / name).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(copies / name)


def destination(reference: str) -> Path:
    """Return the local path at which an output is written."""
    if addresses.is_address(reference):
        return addresses.copy_path(reference)
    if reference.startswith(_UNWRITTEN_SCHEMES):
        raise UserError(f"{reference.partition('://')[0]}:// is not written. Use {SCHEME}NAME.")
    name = name_in_store(reference)
    return user_path(reference) if name is None else root() / name


def location(reference: str | Path) -> str:
    """Return a file's canonical reference: `store://NAME`, an address, or its resolved path."""
    if str(reference).startswith(_UNWRITTEN_SCHEMES):
        return str(reference)
    path = destination(str(reference)).resolve()
    if addresses.is_address(str(reference)):
        return addresses.address_of(path) or str(reference)
    store_folder = root()
    if path.is_relative_to(store_folder):
        return SCHEME + path.relative_to(store_folder).as_posix()
    return shown_path(path)


def shown_path(path: Path) -> str:
    """Return a local path as messages name it: by its address, if it is a remote file's copy."""
    return addresses.address_of(path) or str(path)


def holds_data_frame(reference: str) -> bool:
    """Return whether a reference is the temporary file of a data frame from Python."""
    return Path(reference).is_relative_to(Settings().home / FRAMES_FOLDER)


def _remote(reference: str) -> tuple[ModuleType | None, str]:
    """Return the module that reaches a remote file, and the file's name for it.

    The module is `store` or `addresses`, whose functions are alike, or None if the file itself is
    on this machine. Callers ask it about a remote file, because the local copy may be out of date.
    """
    canonical = location(reference)
    if addresses.is_address(canonical):
        return addresses, canonical
    name = None if store.local_folder("files") else name_in_store(canonical)
    return (None, "") if name is None else (store, f"files/{name}")


def open_file(reference: str) -> IO[bytes] | None:
    """Open a file for reading, or return None if it does not exist."""
    remote, name = _remote(reference)
    if remote:
        return remote.open_file(name)
    path = destination(reference)
    return path.open("rb") if path.is_file() else None


def is_file(reference: str) -> bool:
    """Return whether a reference names an existing file."""
    remote, name = _remote(reference)
    return remote.is_file(name) if remote else destination(reference).is_file()


def modified_at(reference: str) -> float:
    """Return when a file was last modified, as a Unix timestamp."""
    remote, name = _remote(reference)
    return remote.modified_at(name) if remote else local_path(reference).stat().st_mtime


def content_at(reference: str) -> bytes | None:
    """Return a file's content, or None if it does not exist."""
    file = open_file(reference)
    if file is None:
        return None
    with file:
        return file.read()


def digest_at(reference: str) -> str | None:
    """Return the digest of a file's content, or None if it does not exist."""
    file = open_file(reference)
    if file is None:
        return None
    with file:
        return stream_digest(file)


def names_under(folder: str) -> list[str]:
    """List the files in a folder and its subfolders, by their paths relative to it."""
    remote, name = _remote(folder)
    if remote:
        return list(remote.sizes_under(name.rstrip("/")))
    top = destination(folder)
    return sorted(path.relative_to(top).as_posix() for path in top.rglob("*") if path.is_file())


def upload_if_remote(reference: str) -> None:
    """Upload the file that was written at `destination`, unless it belongs on this machine."""
    remote, name = _remote(reference)
    if remote:
        remote.put(destination(reference), name)


def remove(reference: str) -> None:
    """Remove a file from this machine, and from the remote place that it is a copy of."""
    remote, name = _remote(reference)
    if remote:
        remote.remove(name)
    destination(reference).unlink(missing_ok=True)


def download(reference: str, target: Path | None) -> Path:
    """Copy a file or a folder out of the store, atomically, and return its new path.

    Args:
        reference: Its name in the store, with or without `store://`.
        target: Its new path, or an existing folder to put it in. None means the working directory.
    """
    name = name_in_store(SCHEME + reference.removeprefix(SCHEME)) or ""
    stored = store.sizes_under("files")
    wanted = [file for file in stored if PurePosixPath(file).is_relative_to(name)]
    if not wanted:
        raise UserError(f"The store has no file '{name}'. {suggest_choices(name, stored)}")

    base_name = PurePosixPath(name).name or "files"
    if target is None:
        target = Path(base_name)
    elif target.is_dir():
        target = target / base_name
    if target.exists():
        raise UserError(
            f"{target.absolute()} exists. "
            "Choose another name with `affectbench download NAME --output PATH`."
        )

    target.absolute().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.absolute().parent, prefix=".affectbench-") as scratch:
        draft = Path(scratch, "whole")
        for file in wanted:
            path = draft / PurePosixPath(file).relative_to(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            store.get(f"files/{file}", path)
        return draft.rename(target)


def default_reports_folder() -> str:
    """Return the folder that receives a report for which the user names no output.

    A worker of a shared server uses the store, since that server cannot read the worker's workspace.
    """
    settings = Settings()
    if settings.pool and settings.prefect_url:
        return f"{SCHEME}reports"
    return str(settings.folder("reports"))


def data_docs_page(run_id: UUID) -> str:
    """Return the name in the store of a run's Data Docs, which is also their path on the server."""
    return f"{DATA_DOCS_FOLDER}/{run_id}.html"


def served_url_path(path: Path) -> str | None:
    """Return the URL path at which the Prefect server serves a file, or None if it does not."""
    settings = Settings()
    path = path.resolve()
    served_folders = {"files": root()}
    if not settings.prefect_url:
        served_folders["reports"] = settings.home / "reports"
    for route, folder in served_folders.items():
        if path.is_relative_to(folder):
            return f"/{route}/{quote(path.relative_to(folder).as_posix())}"
    return None


def disk_spill_buffer() -> SpillBuffer:
    """Return a `SpillBuffer` that spills to a temporary file in the workspace.

    That file holds users' texts. It has no name, so not even a killed process leaves it behind.
    """
    return SpillBuffer(lambda: TemporaryFile(dir=Settings().folder("scratch")))
