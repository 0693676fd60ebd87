"""What a user asks to delete, and what is left to do once its rows are gone."""

from typing import Literal

from ..core.specs import Spec


class DeletionRequest(Spec):
    kind: Literal["corpus", "texts", "detector"]
    name: str
    ids: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"delete {self.kind} {self.name}"


class Remains(Spec):
    models: tuple[str, ...] = ()
    """Identities."""
    files: tuple[str, ...] = ()
    """Among the store's files. Only a deletion that began at schema 0007 has any."""
    runs: tuple[str, ...] = ()
    """Prefect's ids."""
