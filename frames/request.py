"""A request for semantic frames, and the frames."""

from pydantic import Field, PositiveInt

from ..core.specs import Seed, Spec


class FrameRequest(Spec):
    corpus: str
    word: str = Field(pattern=r"^\S+$")
    by: str | None = None
    """An attribute, or `split`, to make one frame for each value of."""
    synonyms: bool = True
    """Also link WordNet's synonyms. Without WordNet the frames are made all the same."""
    max_distance: PositiveInt = 3
    """The most dependency steps between two linked words."""
    shuffles: PositiveInt = 20
    seed: Seed = 0
