"""Content hashes. They decide what is cached, so their output must never change."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import IO


def digest(value: object) -> str:
    """Return the hex SHA-256 of a value's canonical JSON: sorted keys and no spaces."""
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def text_digest(content: str) -> str:
    """Return the first 128 bits of a text's SHA-256 in hex, which identify it in the warehouse."""
    return hashlib.sha256(content.encode()).hexdigest()[:32]


def bytes_digest(content: bytes) -> str:
    """Return the hex SHA-256 of some bytes."""
    return hashlib.sha256(content).hexdigest()


def checksum_list(checksums: Mapping[str, str]) -> bytes:
    """Format a mapping from file names to checksums as `sha256sum` does."""
    return "".join(f"{checksum}  {name}\n" for name, checksum in checksums.items()).encode()


def file_digest(path: Path) -> str:
    """Return the hex SHA-256 of a file's content."""
    with path.open("rb") as file:
        return stream_digest(file)


def stream_digest(file: IO[bytes]) -> str:
    """Return the hex SHA-256 of an open binary file, without loading it whole."""
    return hashlib.file_digest(file, "sha256").hexdigest()  # pyright: ignore[reportArgumentType]


def folder_digest(folder: Path) -> str:
    """Hash the names and contents of a folder's files, except hidden ones and `__pycache__`."""
    digests = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        is_ignored = any(part.startswith((".", "__pycache__")) for part in name.parts)
        if path.is_file() and not is_ignored:
            digests[name.as_posix()] = file_digest(path)
    return digest(digests)


def text_seed(text: str, seed: int = 0) -> int:
    """Return a 63-bit seed that depends on the text, not on its position in a file or a batch."""
    hashed = hashlib.blake2b(f"{seed}:{text}".encode(), digest_size=8).digest()
    return int.from_bytes(hashed, "big") >> 1
