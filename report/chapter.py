"""One corpus's data, with the questions that several sections ask of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..core.detections import BASELINES
from ..core.statistics import LEVEL
from .language import Words

Row = dict[str, Any]
Data = dict[str, list[Row]]
LEAST_TEXTS_TO_NAME = 5
"""Without texts, a smaller group is left out: its name or its figures may be one text's."""


@dataclass(frozen=True)
class Chapter:
    name: str
    data: Data
    say: Words
    shows_texts: bool = True

    def __getitem__(self, name: str) -> list[Row]:
        return self.data[name]

    def where(self, name: str, /, **equal: Any) -> list[Row]:
        return [row for row in self[name] if all(row[k] == v for k, v in equal.items())]

    @property
    def corpus(self) -> Row:
        return self["corpus"][0]

    @cached_property
    def board(self) -> list[Row]:
        """Best first."""
        return [row for row in self["leaderboard"] if row["n"]]

    @cached_property
    def detectors(self) -> list[Row]:
        """Without the baselines."""
        return [row for row in self.board if row["detector"] not in BASELINES]

    @property
    def n(self) -> int:
        """The most texts that any detector was scored on."""
        return max(row["n"] for row in self.board)

    def label(self, detector: str) -> str:
        """Its name, wherever its figures stand."""
        sizes = [row["n"] for row in self.board if row["detector"] == detector and row["sampled"]]
        return self.say("on_a_sample", detector=detector, n=sizes[0]) if sizes else detector

    def comparison(self, a: str, b: str) -> Row | None:
        """Of their macro-F1. None if the two were not scored on the same texts."""
        found = self.where("comparisons", detector_a=a, detector_b=b, metric="macro_f1")
        return found[0] if found else None

    def is_better(self, a: str, b: str) -> bool | None:
        test = self.comparison(a, b)
        return None if test is None else test["difference"] > 0 and test["p_value"] < LEVEL

    def beats_baselines(self, detector: str) -> bool | None:
        tested = [
            found for each in BASELINES if (found := self.is_better(detector, each)) is not None
        ]
        return all(tested) if tested else None
