"""Reading and writing files at fsspec addresses, such as s3://bucket/posts/*.csv.

The readers need files that they can seek in, so an input is first copied into the workspace, to a
path that mirrors its address. It is downloaded again only if its server says that it has changed.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from glob import escape, has_magic
from pathlib import Path
from typing import IO, Any
from urllib.parse import parse_qsl
from uuid import uuid4

from ..core.errors import UserError, first_line
from ..core.hashing import digest
from ..core.wording import format_bytes
from .settings import Settings
from .store import atomic_write

COPIES_FOLDER = "remote"
MAX_FILE_BYTES = 20 * 2**30
_ADDRESS = re.compile(r"(?!(?:store|catalog|frame|page|file)://)[A-Za-z][\w+:-]*://")
_SECRET_PARAMETER = re.compile(r"(?i)sig|token|key|secret|passw|credential|auth")
_VERSION_FIELDS = (
    *("ETag", "etag", "blob_id", "generation"),
    *("LastModified", "Last-Modified", "last_modified", "mtime", "created"),
)
"""The fields in which fsspec's file systems say which state of a file they have."""
_STAMPS = ".stamps"
_temporary_copies: set[Path] = set()
"""The downloads of this process that nobody has asked to keep."""


def is_address(reference: str) -> bool:
    """Return whether a reference is a URL other than those of the store, the catalog or this machine."""
    return bool(_ADDRESS.match(reference))


def check_address(address: str) -> None:
    """Refuse an address that holds a credential, since addresses are stored and logged."""
    scheme, rest, query = _split(address)
    has_password = re.match(r"[^/@]*:[^/]*@", rest) or (
        _is_http(address) and re.match(r"[^/]*@", rest)
    )
    if has_password or any(_SECRET_PARAMETER.search(name) for name, _ in parse_qsl(query)):
        raise UserError(
            f"This {scheme}:// address holds a password or a token, which would be stored. Set "
            "the service's own variables, such as AWS_SECRET_ACCESS_KEY, or download the file."
        )
    if "::" in address.partition("[")[0]:
        raise UserError("Chained addresses are not read. Give the archive's own address.")
    if ".." in rest.split("/") or "\0" in address or not rest.strip("/"):
        raise UserError(f"{address!r} is not a file's address. Write it in full, without '..'.")


def check_addresses(options: Mapping[str, Any]) -> None:
    """Check the addresses among a flow's options, before its run records them."""
    for name, value in options.items():
        if name != "text" and isinstance(value, str) and is_address(value):
            check_address(value)


def _is_http(address: str) -> bool:
    return address.startswith(("http://", "https://"))


def _split(address: str) -> tuple[str, str, str]:
    """Return an address's scheme, its host and path, and its query. Only HTTP has queries."""
    scheme, _, rest = address.partition("://")
    rest, _, query = rest.partition("?") if _is_http(address) else (rest, "", "")
    return scheme, rest, query


def _is_pattern(address: str) -> bool:
    _, rest, query = _split(address)
    return has_magic(rest) and not query


def copy_path(address: str) -> Path:
    """Return the path of an address's copy in the workspace. A pattern gives a pattern."""
    check_address(address)
    scheme, rest, query = _split(address)
    top = f"{scheme}.{digest(query)[:12]}" if query else scheme
    return Settings().folder(COPIES_FOLDER) / top / rest.strip("/")


def address_of(path: Path) -> str | None:
    """Return the address that a local path is the copy of, or None. One with a query has none."""
    copies = Settings().home / COPIES_FOLDER
    if not path.is_relative_to(copies):
        return None
    scheme, _, rest = path.relative_to(copies).as_posix().partition("/")
    return None if "." in scheme else f"{scheme}://{rest}"


@contextmanager
def _locate(address: str) -> Iterator[tuple[Any, str]]:
    """Yield an address's fsspec file system and its path there. Errors become `UserError`s."""
    import fsspec

    check_address(address)
    scheme, _, _ = _split(address)
    try:
        if _is_http(address):
            # It would ignore the proxy variables, which every other library here follows.
            filesystem, path = fsspec.url_to_fs(address, client_kwargs={"trust_env": True})
        else:
            filesystem, path = fsspec.url_to_fs(address)
        filesystem.invalidate_cache()
        yield filesystem, path
    except UserError:
        raise
    except ImportError as error:
        fix = "Install affectbench[s3]" if scheme == "s3" else first_line(error).rstrip(".")
        raise UserError(f"{scheme}:// needs another package. {fix}.") from None
    except Exception as error:  # Each service's library has errors of its own.
        reason = first_line(error.__cause__ if _is_http(address) and error.__cause__ else error)
        raise UserError(f"{address} cannot be reached: {reason}") from None


def _file_info(address: str) -> dict[str, Any] | None:
    """Return what the server says about a file, or None if it says that there is no such file."""
    with _locate(address) as (filesystem, path):
        try:
            # `isfile` would also answer no to a wrong password.
            info = filesystem.info(path)
        except FileNotFoundError as error:
            if _is_http(address) and getattr(error.__cause__, "status", None) not in (404, 410):
                raise
            return None
    return info if info["type"] == "file" else None


def _listing(folder: str, pattern: str | None) -> dict[str, dict[str, Any]]:
    """Return the files below a folder that match a pattern, or all, by their relative paths.

    The file systems follow a listing through all its pages.
    """
    with _locate(folder) as (filesystem, root):
        root = root.rstrip("/")
        if pattern:
            found = filesystem.glob(f"{root}/{pattern}", detail=True)
        else:
            found = filesystem.find(root, detail=True)
    files = {
        path.removeprefix(f"{root}/"): info
        for path, info in sorted(found.items())
        if info["type"] == "file" and path.startswith(f"{root}/") and not path.endswith("/")
    }
    return {name: info for name, info in files.items() if ".." not in name.split("/")}


def matching(address: str) -> dict[str, dict[str, Any]]:
    """Return the file at an address, or else those that it matches as a pattern, by their addresses."""
    info = _file_info(address)
    if info or not _is_pattern(address):
        return {address: info} if info else {}
    parts = address.split("/")
    fixed = next(index for index, part in enumerate(parts) if has_magic(part))
    folder, pattern = "/".join(parts[:fixed]), "/".join(parts[fixed:])
    return {f"{folder}/{name}": info for name, info in _listing(folder, pattern).items()}


def fetch(address: str) -> bool:
    """Bring the copies of a file or of a pattern's files up to date. Return whether there are any."""
    found = matching(address)
    _synchronise(found, copy_path(address))
    return bool(found)


def fetch_folder(address: str) -> None:
    """Bring the copy of a folder up to date, and keep it."""
    folder = address.rstrip("/")
    found = {f"{folder}/{name}": info for name, info in _listing(folder, None).items()}
    _synchronise(found, copy_path(f"{escape(folder)}/**/*"))
    _temporary_copies.difference_update(map(copy_path, found))


def _synchronise(found: dict[str, dict[str, Any]], pattern: Path) -> None:
    """Download the files that have changed, and remove the other copies that match the pattern."""
    for stale in set(_copies(pattern)) - set(map(copy_path, found)):
        stale.unlink()
    for address, info in found.items():
        if (info.get("size") or 0) > MAX_FILE_BYTES:
            raise UserError(f"{address} is over the limit of {format_bytes(MAX_FILE_BYTES)}.")
    for address, info in found.items():
        _download(address, info)


def _copies(pattern: Path) -> list[Path]:
    copies = Settings().folder(COPIES_FOLDER)
    matches = [pattern, *copies.glob(str(pattern.relative_to(copies)))]
    return [path for path in dict.fromkeys(matches) if path.is_file()]


def _download(address: str, info: dict[str, Any]) -> None:
    """Copy a file, unless its copy is of the state that `info` describes."""
    target = copy_path(address)
    _temporary_copies.add(target)
    stamps = Settings().folder(COPIES_FOLDER) / _STAMPS
    stamps.mkdir(exist_ok=True)
    stamp = stamps / digest(address)[:32]
    states = [str(info[field]) for field in _VERSION_FIELDS if info.get(field)]

    def current_stamp() -> str:
        return digest([states[:1], info.get("size"), target.stat().st_mtime_ns])

    if states and target.is_file() and stamp.exists() and stamp.read_text() == current_stamp():
        return
    draft = stamps / f"{uuid4().hex}.part"
    try:
        with _locate(address) as (filesystem, path):
            filesystem.get_file(path, str(draft))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    stamp.write_text(current_stamp())


def keep_copies(address: str) -> None:
    """Keep the copies of a file or of a pattern's files, so that they need no second download."""
    _temporary_copies.difference_update(_copies(copy_path(address)))


def remove_temporary_copies() -> None:
    """Remove the downloads that are not kept, since they may hold deleted texts or dropped columns."""
    while _temporary_copies:
        _temporary_copies.pop().unlink(missing_ok=True)


def is_file(address: str) -> bool:
    """Return whether there is a file at an address."""
    return _file_info(address) is not None


def open_file(address: str) -> IO[bytes] | None:
    """Open the current state of a file for reading, or return None if it does not exist."""
    info = _file_info(address)
    if not info:
        return None
    _download(address, info)
    return copy_path(address).open("rb")


def modified_at(address: str) -> float:
    """Return when a file was last modified or, if its server does not say, when it was copied."""
    with _locate(address) as (filesystem, path):
        try:
            return filesystem.modified(path).timestamp()
        except NotImplementedError:
            return copy_path(address).stat().st_mtime


def sizes_under(folder: str) -> dict[str, int]:
    """Return the size of each file in a folder and its subfolders, by relative path.

    HTTP has no folders, only pages with links.
    """
    found = {} if _is_http(folder) else _listing(folder, None)
    return {name: info["size"] for name, info in found.items()}


def put(path: Path, address: str) -> None:
    """Upload a local file. Readers see all of it, or the earlier file."""
    _temporary_copies.discard(path)  # It is an output now, whose path a command may return.
    with _locate(address) as (filesystem, target):
        if _is_http(address):
            length = {"Content-Length": str(path.stat().st_size)}  # Not all servers take chunks.
            filesystem.put_file(str(path), target, method="put", headers=length)
            return
        with atomic_write(filesystem, target) as draft:
            filesystem.put_file(str(path), draft)


def remove(address: str) -> None:
    """Remove the file at an address."""
    with _locate(address) as (filesystem, path):
        filesystem.rm_file(path)
