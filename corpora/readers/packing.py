"""A file's bytes, also where it is compressed or lies in a zip archive. Nothing is unpacked by name."""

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
from functools import cached_property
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
_LONGEST_ZSTD_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # Reddit's dumps need it.
_UNPACKING_ERRORS = (
    BadZipFile,
    EOFError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    zlib.error,
    zstd.ZstdError,
)


def _open_zstd(file: Any, mode: str = "rb") -> Any:
    return zstd.open(file, mode, options=_LONGEST_ZSTD_WINDOW if mode == "rb" else None)  # pyright: ignore


COMPRESSIONS: dict[str, Any] = {
    ".gz": gzip.open,
    ".zst": _open_zstd,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def without_compression(name: PurePath) -> PurePath:
    """Returns posts.csv for posts.csv.gz."""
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

    @cached_property
    def suffix(self) -> str:
        """The ending that names the format. A compressed file without one, such as Reddit's
        RC_2023-01.zst, holds JSON or CSV.
        """
        suffix = without_compression(self._name).suffix.lower()
        if self._decompress and not re.fullmatch(r"\.[a-z]+", suffix):
            with self.open() as file:
                return ".jsonl" if file.read(1) in b"{[" else ".csv"
        return suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Opens the bytes as a stream."""
        with ExitStack() as stack:
            file: IO[bytes] = stack.enter_context(self.path.open("rb"))
            if self.member:
                file = stack.enter_context(stack.enter_context(ZipFile(file)).open(self.member))
            yield stack.enter_context(self._decompress(file)) if self._decompress else file

    def size(self, limit: int) -> int:
        """Counts the unpacked bytes, but stops once past `limit`. This also finds any damage."""
        if not self.member and not self._decompress:
            return self.path.stat().st_size
        size = 0
        try:
            with self.open() as file:
                while size <= limit and (block := file.read(_BLOCK_BYTES)):
                    size += len(block)
        # bz2 raises a plain OSError, and zipfile a RuntimeError for a password or an unknown method.
        except (*_UNPACKING_ERRORS, OSError, RuntimeError) as error:
            raise UserError(f"{self.path} cannot be unpacked: {first_line(error)}") from None
        return size

    def seekable(self) -> IO[bytes]:
        """Opens the bytes for a library that jumps about in them, in a nameless copy if packed."""
        if not self.member and not self._decompress:
            return self.path.open("rb")
        copy = TemporaryFile(dir=Settings().folder("scratch"))  # noqa: SIM115 - the caller closes it
        with self.open() as file:
            shutil.copyfileobj(file, copy)
        copy.seek(0)
        return copy
