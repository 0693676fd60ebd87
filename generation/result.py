"""What `translate` and `synthesize` return."""

from dataclasses import dataclass

from ..core.errors import UserError


@dataclass(frozen=True)
class GenerationResult:
    corpus: str
    wanted: int
    kept: int
    rejections: dict[str, int]

    def __str__(self) -> str:
        reasons = ", ".join(f"{count} {reason}" for reason, count in self.rejections.items())
        rejected = f" Rejected answers: {reasons} (see the view `rejections`)." if reasons else ""
        return f"{self.corpus}: kept {self.kept:,} of {self.wanted:,} texts.{rejected}"


class NothingAccepted(UserError):
    """The gates rejected all that the model wrote."""
