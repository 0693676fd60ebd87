"""What flows return. The figures themselves are in the views."""

from dataclasses import dataclass, field
from pathlib import Path

from .corpus import Sample
from .errors import UserError
from .measuring import Added, Drawn, Measured
from .study_steps import LEAST_COVERAGE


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


@dataclass
class Result(Problems):
    """What a benchmark did."""

    corpus: str
    version_id: int
    sample: Sample
    least_coverage: float = LEAST_COVERAGE

    @property
    def n(self) -> int:
        return self.sample.labelled

    def checked(self, may_leave_out: bool = False) -> "Result":
        if not may_leave_out:
            self.failed, self.left_out = self.failed | self.left_out, {}
        if self.failed:
            raise Incomplete([self])
        return self


class Incomplete(UserError):
    """Some detectors failed. The others are on the leaderboard."""

    def __init__(self, results: list[Result]) -> None:
        problems = (f"{name}: {why}" for result in results for name, why in result.failed.items())
        super().__init__("\n".join(dict.fromkeys(problems)))
        self.results = results


@dataclass(frozen=True)
class Generated:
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


@dataclass
class StudyResult:
    results: list[Result] = field(default_factory=list)
    generated: list[Generated] = field(default_factory=list)
    measuring: list[Drawn | Added | Measured] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    report: Path | None = None

    def add(self, other: "StudyResult") -> None:
        self.results += other.results
        self.generated += other.generated
        self.measuring += other.measuring
        self.left_out |= other.left_out
