"""One corpus's data in a report, with the look-ups that several sections need."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..core.detections import BASELINES
from ..core.statistics import SIGNIFICANCE_LEVEL
from .language import Words

Row = dict[str, Any]
Data = dict[str, list[Row]]
"""The rows of each query in `queries`, by its name."""
BREAKDOWN_COLUMNS = ("weight", "attribute", "period")
"""The columns that tell one set of shares from another."""
MIN_TEXTS_TO_NAME = 5
"""A report without texts hides smaller groups, whose name or figures could reveal one text."""


@dataclass(frozen=True)
class Chapter:
    """The part of a report that is about one corpus. `chapter["name"]` gives a query's rows."""

    name: str
    data: Data
    say: Words
    shows_texts: bool = True

    def __getitem__(self, name: str) -> list[Row]:
        return self.data[name]

    def where(self, name: str, /, **required: Any) -> list[Row]:
        """Return the rows of a query whose columns have these values."""
        return [
            row
            for row in self[name]
            if all(row[column] == value for column, value in required.items())
        ]

    def of_measurement(self, name: str, measurement: list[Row]) -> list[Row]:
        """Return the rows of a query that belong to the measurement with these shares."""
        key = {column: measurement[0][column] for column in ("detector", *BREAKDOWN_COLUMNS)}
        return self.where(name, **key)

    @property
    def corpus(self) -> Row:
        """The row that describes the corpus itself."""
        return self["corpus"][0]

    @cached_property
    def board(self) -> list[Row]:
        """The leaderboard's results on labelled texts, best first."""
        return [row for row in self["leaderboard"] if row["n"]]

    @cached_property
    def detectors(self) -> list[Row]:
        """The rows of `board` without the baselines."""
        return [row for row in self.board if row["detector"] not in BASELINES]

    @property
    def n(self) -> int:
        """The most texts that any detector was scored on."""
        return max(row["n"] for row in self.board)

    def label(self, detector: str) -> str:
        """Return a detector's name for display, with its sample size if it was scored on a sample."""
        sizes = [row["n"] for row in self.board if row["detector"] == detector and row["sampled"]]
        return self.say("on_a_sample", detector=detector, n=sizes[0]) if sizes else detector

    def comparison(self, a: str, b: str) -> Row | None:
        """Return the paired test of two detectors' macro-F1, or None if their texts differ."""
        tests = self.where("comparisons", detector_a=a, detector_b=b, metric="macro_f1")
        return tests[0] if tests else None

    def is_better(self, a: str, b: str) -> bool | None:
        """Return whether A's macro-F1 is significantly above B's, or None if that is untested."""
        test = self.comparison(a, b)
        if test is None:
            return None
        return test["difference"] > 0 and test["p_value"] < SIGNIFICANCE_LEVEL

    def beats_baselines(self, detector: str) -> bool | None:
        """Return whether a detector beats every baseline that it was tested against, if any."""
        wins = [self.is_better(detector, baseline) for baseline in BASELINES]
        tested = [is_win for is_win in wins if is_win is not None]
        return all(tested) if tested else None


def is_unpriced_llm(row: Row) -> bool:
    """Return whether a leaderboard's row is of a detector that uses tokens at an unknown price."""
    return row["tokens_per_text"] is not None and row["dollars_per_1000_texts"] is None
