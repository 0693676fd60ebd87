"""The results of `translate` and `synthesize`: each attempt, and the summary of all."""

from dataclasses import dataclass

from ..core.chat import Answer
from ..core.errors import UserError
from ..core.wording import count_of


@dataclass(frozen=True)
class Attempt:
    """One answer of the model, with the text that it holds and the verdict on that."""

    subject: str
    """What was asked for: an item's id, or `topic/emotion/number`."""
    answer: Answer
    text: str
    rejection: str | None
    """The reason why the text was rejected, or None if it was accepted."""


@dataclass(frozen=True)
class GenerationResult:
    """How many of the wanted texts a new corpus has, and how often each rejection occurred."""

    corpus: str
    wanted: int
    kept: int
    rejections: dict[str, int]

    def __str__(self) -> str:
        reasons = ", ".join(f"{count} {reason}" for reason, count in self.rejections.items())
        rejected = f" Rejected answers: {reasons} (see the view `rejections`)." if reasons else ""
        return f"{self.corpus}: kept {self.kept:,} of {count_of(self.wanted, 'text')}.{rejected}"


class NothingAccepted(UserError):
    """The quality checks rejected all that the model wrote."""
