"""What the flows that fill a leaderboard return. The scores themselves are in the views."""

from dataclasses import dataclass

from ..core.corpus import TextSelection
from ..core.errors import UserError
from ..detection.problems import Problems
from .request import DEFAULT_MIN_COVERAGE


@dataclass
class BenchmarkResult(Problems):
    """Which texts a benchmark scored, and which detectors failed or were left out."""

    corpus: str
    version_id: int
    sample: TextSelection
    least_coverage: float = DEFAULT_MIN_COVERAGE

    @property
    def n(self) -> int:
        """The number of labelled texts that were scored."""
        return self.sample.labelled

    def raise_for_failures(self, may_leave_out: bool = False) -> "BenchmarkResult":
        """Return this result, or raise `IncompleteBenchmark` if a detector failed.

        Args:
            may_leave_out: Whether an unavailable detector is acceptable. If not, it has failed.
        """
        if not may_leave_out:
            self.failed = self.failed | self.left_out
            self.left_out = {}
        if self.failed:
            raise IncompleteBenchmark([self])
        return self


class IncompleteBenchmark(UserError):
    """Some detectors failed. The others are on the leaderboard."""

    def __init__(self, results: list[BenchmarkResult]) -> None:
        problems = [
            f"{name}: {reason}" for result in results for name, reason in result.failed.items()
        ]
        super().__init__("\n".join(dict.fromkeys(problems)))
        self.results = results
