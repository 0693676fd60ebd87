"""What a version records of how it was read, so that the next ingest can skip the same content."""

from typing import Any

import numpy as np
from pydantic import BaseModel

from ..core.corpus_hashes import ItemDigests
from .queries.versions import CorpusVersion


class Reading(BaseModel):
    """The column `reading` of `store.corpus_versions`."""

    digests: ItemDigests
    """Those of all items that were read, deleted ones included."""
    deleted_count: int = 0
    """How many of those items were left out, because their texts were deleted."""
    last_deleted_row: int = -1
    """The index of the last such item."""
    files: dict[str, Any] | None = None
    """Which bytes were read and how, as `building.additions` records it."""

    def with_deleted_rows(self, rows: np.ndarray) -> "Reading":
        """Return the record after the items at these further indices were left out."""
        last_row = int(rows.max(initial=self.last_deleted_row))
        changes = {"deleted_count": self.deleted_count + len(rows), "last_deleted_row": last_row}
        return self.model_copy(update=changes)

    @staticmethod
    def of(version: CorpusVersion) -> "Reading | None":
        """Return a version's record, or None if it has none."""
        return Reading.model_validate(version.reading) if version.reading else None
