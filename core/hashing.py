"""Content hashes. They decide what is cached, so their output must never change."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import IO


def digest(value: object) -> str:
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def text_digest(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()[:32]


def bytes_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def checksum_list(checksums: Mapping[str, str]) -> bytes:
    """Formats files' names and checksums as `sha256sum` does."""
    return "".join(f"{checksum}  {name}\n" for name, checksum in checksums.items()).encode()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return stream_digest(file)


def stream_digest(file: IO[bytes]) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()  # pyright: ignore[reportArgumentType]


def folder_digest(folder: Path) -> str:
    files = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    return digest(
        {
            name.as_posix(): file_digest(path)
            for name, path in files.items()
            if not any(part.startswith((".", "__pycache__")) for part in name.parts)
        }
    )


def text_seed(text: str, seed: int = 0) -> int:
    """A 63-bit number that depends on the text alone, not on its place in a file or a batch."""
    hashed = hashlib.blake2b(f"{seed}:{text}".encode(), digest_size=8).digest()
    return int.from_bytes(hashed, "big") >> 1
