"""What a version records of how it was read, so that the next ingest can skip the same content."""

from typing import Any

from pydantic import BaseModel

from ..core.corpus_hashes import ItemDigests
from .queries.versions import CorpusVersion


class Reading(BaseModel):
    """The column `reading` of `store.corpus_versions`."""

    digests: ItemDigests
    """Those of all items that were read, deleted ones included."""
    files: dict[str, Any] | None = None
    """Which bytes were read and how, as `building.additions` records it."""

    @staticmethod
    def of(version: CorpusVersion) -> "Reading | None":
        """Return a version's record, or None if it has none."""
        return Reading.model_validate(version.reading) if version.reading else None
