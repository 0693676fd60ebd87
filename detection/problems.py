"""The detectors of a run that failed or were left out."""

from dataclasses import dataclass, field

from ..core.errors import UserError


@dataclass(kw_only=True)
class Problems:
    failed: dict[str, str] = field(default_factory=dict)
    """Detectors that did not reach the leaderboard, with the reason."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Detectors that this machine cannot run, with what it lacks."""

    def __contains__(self, detector: str) -> bool:
        return detector in self.failed or detector in self.left_out

    def raise_any(self) -> None:
        if reasons := self.failed | self.left_out:
            raise UserError("\n".join(f"{name}: {why}" for name, why in reasons.items()))
