"""Where a machine keeps its trained models and its cached text vectors."""

from pathlib import Path

from ..workspace.settings import Settings

VECTORS_FOLDER = "vectors"
"""The folder of the vector cache, inside the workspace."""


def model_folder(identity: str) -> Path:
    """Return the folder that holds all trained models of one detector identity."""
    return Settings().folder("models") / identity[:20]
