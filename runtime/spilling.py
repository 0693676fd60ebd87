"""The file that takes what a large corpus has no room for in memory."""

from tempfile import TemporaryFile

from ..core.shelf import Shelf
from .settings import Settings


def spilling_shelf() -> Shelf:
    """Its file holds users' texts. It has no name, so not even a kill leaves it behind."""
    return Shelf(lambda: TemporaryFile(dir=Settings().folder("scratch")))
