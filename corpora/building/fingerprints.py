"""Digests of all that a reading depends on: the files' bytes, the options and the reading code."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ...core.hashing import digest
from ..formats.recognising import candidate_formats
from ..spec import CorpusSpec
from .row_filters import resolved_condition
from .sources import InputFile

READING_VERSION = 1
"""Increase it when the same files could give another corpus, or the reading record changes."""
_LIBRARIES = ("polars", "ftfy", "beautifulsoup4", "python-calamine")
_BLOCK_BYTES = 2**20
_THREADS = 4
ID_HASH_BYTES = 5


class Checksum(NamedTuple):
    """A file's size and SHA-256."""

    size: int
    sha256: str
    prefix_sha256: str
    """The SHA-256 of as many of its first bytes as were asked for."""


def checksums(files: Sequence[InputFile], prefix_sizes: Mapping[Path, int]) -> list[Checksum]:
    """Hash files in parallel, and in the same pass the first `prefix_sizes` bytes of some."""
    paths = list(dict.fromkeys(file.path for file in files))
    with ThreadPoolExecutor(_THREADS) as pool:
        results = pool.map(_checksum, paths, [prefix_sizes.get(path, 0) for path in paths])
        by_path = dict(zip(paths, results, strict=True))
    return [by_path[file.path] for file in files]


def _checksum(path: Path, prefix_size: int) -> Checksum:
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(min(_BLOCK_BYTES, prefix_size - file.tell())):
            hashed.update(block)
        prefix = hashed.hexdigest()
        while block := file.read(_BLOCK_BYTES):
            hashed.update(block)
        return Checksum(file.tell(), hashed.hexdigest(), prefix)


def file_identities(files: Sequence[InputFile], spec: CorpusSpec) -> list[str]:
    """Return a digest of each file's name, its options and the export formats that it may have."""
    formats = {
        choice: digest([format_.model_dump_json() for format_ in candidate_formats(choice)])
        for choice in {file.source.format for file in files}
    }

    def identity(file: InputFile) -> str:
        # A data frame's file has a new name each time.
        name = file.path.suffix if spec.is_frame else str(file.path.absolute())
        options = file.source.model_dump_json(exclude={"path"})
        return digest([name, file.member, file.is_matched, options, formats[file.source.format]])

    return list(map(identity, files))


def settings_digest(spec: CorpusSpec, deleted: Collection[str]) -> str:
    """Return a digest of what decides a corpus, apart from its files and their encodings."""
    options = [
        spec.model_dump_json(exclude={"files"}),
        spec.where and resolved_condition(spec.where),
    ]
    return digest([_code_version(), options, sorted(deleted)])


@cache
def _code_version() -> str:
    # Polars does not promise the same hashes on every machine.
    sample_hash = int(hash_ids(pl.Series(["id"]))[0])
    return digest([READING_VERSION, *map(version, _LIBRARIES), sample_hash])


def hash_ids(ids: pl.Series) -> np.ndarray:
    """Return a hash of `ID_HASH_BYTES` for each id. Ids whose hashes differ are different."""
    return ids.hash(seed=1).to_numpy() >> np.uint64(64 - 8 * ID_HASH_BYTES)
