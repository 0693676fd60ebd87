"""What a user asks to delete, and what is left to clean up once its rows are gone."""

from typing import Literal

from ..core.specs import Spec


class DeletionRequest(Spec):
    """A request to delete a corpus, some of its texts, or a detector."""

    kind: Literal["corpus", "texts", "detector"]
    name: str
    """The name of the corpus or of the detector."""
    ids: tuple[str, ...] = ()
    """The item ids of the texts, if `kind` is "texts"."""

    def __str__(self) -> str:
        return f"delete {self.kind} {self.name}"


class PendingCleanup(Spec):
    """What a deletion has yet to remove outside the warehouse. It is stored until that is done."""

    models: tuple[str, ...] = ()
    """The identities of the detectors whose saved models are to be removed."""
    files: tuple[str, ...] = ()
    """Names among the store's files. Only a deletion that began at schema 0007 has any."""
    runs: tuple[str, ...] = ()
    """The ids of the runs to remove from Prefect's records."""
