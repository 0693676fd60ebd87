"""A linear head on frozen encoders, as a file."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ...core.corpus import TrainingData
from ...core.errors import UserError
from ...core.hashing import digest
from ...workspace.files import local_path
from ..calibration import Calibration
from ..encoders.embeddings import Encoder, unit_length


def described(encoders: Sequence[Encoder]) -> list[Any]:
    return [[e.fingerprint(), list(e.layers), list(e.mask_layers) * bool(e.cues)] for e in encoders]


def features(blocks: Sequence[np.ndarray], standards: Sequence[np.ndarray]) -> np.ndarray:
    """Blocks past the last standard belong to encoders that the head does not read."""
    pairs = zip(blocks, standards, strict=False)
    return np.hstack([unit_length((block - centre) / scale) for block, (centre, scale) in pairs])


@dataclass(frozen=True)
class Head:
    emotions: tuple[str, ...]
    encoders: list[Any]
    training_data: list[TrainingData]
    standards: list[np.ndarray]
    """For each block of vectors, its centre and its scale."""
    weights: np.ndarray
    spread: np.ndarray
    """How far each emotion's margins vary within a corpus that it has not seen."""
    calibration: Calibration
    """For margins in units of their spread."""

    def margins(self, blocks: Sequence[np.ndarray]) -> np.ndarray:
        return features(blocks, self.standards) @ self.weights

    @cached_property
    def digest(self) -> str:
        return digest({name: array.tolist() for name, array in self._arrays().items()})

    def _arrays(self) -> dict[str, np.ndarray]:
        standards = {f"standard_{index}": each for index, each in enumerate(self.standards)}
        return (
            {"weights": self.weights, "spread": self.spread} | standards | self.calibration.arrays()
        )

    def write(self, path: Path) -> None:
        data = list(map(asdict, self.training_data))
        about = json.dumps({"emotions": self.emotions, "encoders": self.encoders, "data": data})
        np.savez_compressed(path, about=about, allow_pickle=False, **self._arrays())

    @staticmethod
    def read(reference: str, encoders: Sequence[Encoder]) -> "Head":
        try:
            with np.load(local_path(reference)) as file:
                arrays = dict(file)
            about = json.loads(str(arrays["about"]))
            head = Head(
                tuple(about["emotions"]),
                about["encoders"],
                [TrainingData(**each) for each in about["data"]],
                [array for name, array in arrays.items() if name.startswith("standard_")],
                arrays["weights"],
                arrays["spread"],
                Calibration.of(arrays),
            )
        except (OSError, EOFError, ValueError, LookupError, TypeError, BadZipFile):
            raise UserError(f"{reference} cannot be read as a head.") from None
        if described(encoders[: len(head.encoders)]) != head.encoders:
            raise UserError(f"The head {reference} was made for other encoders or layers.")
        return head
