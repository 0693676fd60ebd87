"""Streaming the bytes of a plain file, a compressed file or a member of a zip archive.

Nothing is ever unpacked to a named file, so no copy of the user's texts can be left behind.
"""

import bz2
import gzip
import lzma
import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from ...core.errors import UserError, first_line
from ...workspace.settings import Settings

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_BLOCK_BYTES = 2**22
_MAX_ZSTD_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # Reddit's dumps need it.
_UNPACKING_ERRORS = (
    BadZipFile,
    EOFError,
    OSError,  # From gzip and bz2.
    RuntimeError,  # From zipfile, for a password or an unknown method.
    lzma.LZMAError,
    zlib.error,
    zstd.ZstdError,
)


def _open_zstd(file: Any, mode: str = "rb") -> Any:
    return zstd.open(file, mode, options=_MAX_ZSTD_WINDOW if mode == "rb" else None)  # pyright: ignore


COMPRESSIONS: dict[str, Any] = {
    ".gz": gzip.open,
    ".zst": _open_zstd,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
"""The function that opens a compressed file, by suffix."""


def without_compression(name: PurePath) -> PurePath:
    """Return a name without its compression suffix: posts.csv for posts.csv.gz."""
    return name.with_suffix("") if name.suffix.lower() in COMPRESSIONS else name


@dataclass(frozen=True)
class Content:
    """The unpacked bytes of a file, or of one member of a zip archive."""

    path: Path
    member: str | None = None

    @property
    def _name(self) -> PurePath:
        return PurePath(self.member or self.path)

    @property
    def _decompress(self) -> Any:
        return COMPRESSIONS.get(self._name.suffix.lower())

    @property
    def is_packed(self) -> bool:
        """Whether the bytes are compressed, or in an archive."""
        return bool(self.member or self._decompress)

    @cached_property
    def suffix(self) -> str:
        """The lower-case suffix that names the format, such as .csv for posts.csv.gz.

        A compressed file without one, such as Reddit's RC_2023-01.zst, is taken for JSON Lines or
        CSV by its first byte.
        """
        suffix = without_compression(self._name).suffix.lower()
        if self._decompress and not re.fullmatch(r"\.[a-z]+", suffix):
            with self.open() as file:
                return ".jsonl" if file.read(1) in b"{[" else ".csv"
        return suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the unpacked bytes as a stream."""
        with ExitStack() as stack:
            file: IO[bytes] = stack.enter_context(self.path.open("rb"))
            if self.member:
                archive = stack.enter_context(ZipFile(file))
                file = stack.enter_context(archive.open(self.member))
            if self._decompress:
                file = stack.enter_context(self._decompress(file))
            yield file

    def open_seekable(self) -> IO[bytes]:
        """Open the bytes for random access. Packed ones are copied to an unnamed temporary file."""
        if not self.is_packed:
            return self.path.open("rb")
        copy = TemporaryFile(dir=Settings().folder("scratch"))  # noqa: SIM115 - the caller closes it
        with self.open() as file:
            shutil.copyfileobj(file, copy)
        copy.seek(0)
        return copy

    def size(self, limit: int) -> int:
        """Return the number of unpacked bytes, or some number above `limit` if there are more.

        A packed file is unpacked to count them, since its stated size may be false, and is refused
        if it is damaged. The process remembers the count for as long as the file is unchanged.
        """
        stat = self.path.stat()
        if not self.is_packed:
            return stat.st_size
        # Unlike the modification time, the change time cannot be set back by a copying tool.
        version = (stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        return _count_unpacked_bytes(self, version, limit)


@lru_cache(maxsize=4096)
def _count_unpacked_bytes(content: Content, version: tuple[int, ...], limit: int) -> int:
    """Unpack `content` until it ends or passes `limit`. `version` is only a part of the cache key."""
    size = 0
    try:
        with content.open() as file:
            while size <= limit:
                block = file.read(_BLOCK_BYTES)
                if not block:
                    break
                size += len(block)
    except _UNPACKING_ERRORS as error:
        raise UserError(f"{content.path} cannot be unpacked: {first_line(error)}") from None
    return size
