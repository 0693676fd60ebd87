"""The reading record: which bytes gave a corpus, and under which decisions.

It is stored with the corpus, and holds no text or cell.
"""

from base64 import b64decode, b64encode

import numpy as np
from pydantic import BaseModel

from ..readers.bookmark import Bookmark
from .fingerprints import ID_HASH_BYTES


class PartRecord(BaseModel):
    """What is known of the table that a file gave."""

    name: str
    columns: list[str]
    copied_fields: dict[str, list[str]]
    end: Bookmark


class FileRecord(BaseModel):
    """A file as it was read."""

    identity: str
    size: int
    sha256: str
    part: PartRecord | None = None
    """None if the file has no rows, or the corpus cannot be extended."""


class Extension(BaseModel):
    """What is needed to add rows to a corpus without reading its earlier ones."""

    decisions: str
    """A digest of what the steps decided from all rows. New rows must lead to the same."""
    rows: int
    """The number of rows, with those that were left out."""
    attributes: list[str]
    left_out_ids: str
    """The packed hashes of the given ids that no stored item has."""


class ReadingRecord(BaseModel):
    """The record of one reading of a corpus's files."""

    settings: str
    source: str
    """A digest of the spec's list of files."""
    encodings: str
    """A digest of the encodings that the reading found."""
    files: list[FileRecord]
    """The corpus's files in order, and then those of its votes."""
    extension: Extension | None
    """None if any change needs a whole read."""


def pack_hashes(hashes: np.ndarray) -> str:
    """Encode the results of `hash_ids` as a short string."""
    digits = hashes.astype("<u8").view(np.uint8).reshape(-1, 8)
    return b64encode(digits[:, :ID_HASH_BYTES].tobytes()).decode()


def unpack_hashes(packed: str) -> np.ndarray:
    """Undo `pack_hashes`."""
    digits = np.frombuffer(b64decode(packed), np.uint8).reshape(-1, ID_HASH_BYTES)
    return np.pad(digits, [(0, 0), (0, 8 - ID_HASH_BYTES)]).view("<u8").ravel()
