"""What flows return. The figures themselves are in the views."""

from dataclasses import dataclass

from ..core.corpus import Sample
from ..core.errors import UserError
from ..detection.problems import Problems
from .request import LEAST_COVERAGE


@dataclass
class BenchmarkResult(Problems):
    """What a benchmark did."""

    corpus: str
    version_id: int
    sample: Sample
    least_coverage: float = LEAST_COVERAGE

    @property
    def n(self) -> int:
        return self.sample.labelled

    def checked(self, may_leave_out: bool = False) -> "BenchmarkResult":
        if not may_leave_out:
            self.failed, self.left_out = self.failed | self.left_out, {}
        if self.failed:
            raise Incomplete([self])
        return self


class Incomplete(UserError):
    """Some detectors failed. The others are on the leaderboard."""

    def __init__(self, results: list[BenchmarkResult]) -> None:
        problems = (f"{name}: {why}" for result in results for name, why in result.failed.items())
        super().__init__("\n".join(dict.fromkeys(problems)))
        self.results = results
