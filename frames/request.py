"""The options of `frame`."""

from typing import Annotated

from pydantic import Field, PositiveInt

from ..core.requests import OUTPUT, CorpusReference, Flatten, Request
from ..core.specs import Seed, Spec


class FrameSpec(Spec):
    """Which word's frames to build, and how."""

    corpus: CorpusReference
    word: str = Field(pattern=r"^\S+$")
    """The word whose frame to build."""
    by: str | None = None
    """An attribute, or `split`. Each of its values gets a frame."""
    synonyms: bool = True
    """Also link WordNet's synonyms. If WordNet is unavailable, those links are left out."""
    max_distance: PositiveInt = 3
    """The most dependency steps between two linked words."""
    shuffles: PositiveInt = 20
    """How many shuffled networks give the weight that a link would have by chance."""
    seed: Seed = 0
    """The seed of the shuffles."""


class FrameRequest(Request):
    """The options of `frame`."""

    request: Annotated[FrameSpec, Flatten(FrameSpec)]
    """The corpus, the word, and the attribute to group by."""
    limit: PositiveInt | None = None
    """Use only a fixed random sample of this many texts of each group."""
    output: Annotated[str | None, OUTPUT] = None
    """The folder for the GraphML files. The default is in the workspace."""
