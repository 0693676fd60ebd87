"""What a study returns."""

from dataclasses import dataclass, field
from pathlib import Path

from ..annotation.results import AddLabelsResult, SampleResult
from ..benchmarking.result import BenchmarkResult
from ..generation.result import GenerationResult
from ..measurement.result import MeasureResult


@dataclass
class StudyResult:
    """The results of a study's steps.

    Attributes:
        results: The results of its benchmarks.
        generated: The corpora that it translated or synthesized.
        measuring: The results of its `sample`, `add-labels` and `measure` steps.
        left_out: The reason for each part that was skipped, by the part's name.
        report: The path of its HTML report, if it wrote one.
    """

    results: list[BenchmarkResult] = field(default_factory=list)
    generated: list[GenerationResult] = field(default_factory=list)
    measuring: list[SampleResult | AddLabelsResult | MeasureResult] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    report: Path | None = None

    def add(self, other: "StudyResult") -> None:
        """Append the results of other steps. Their report is ignored."""
        self.results += other.results
        self.generated += other.generated
        self.measuring += other.measuring
        self.left_out |= other.left_out
