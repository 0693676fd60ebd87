"""A linear head on frozen encoders, and its file format."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np

from ...core.corpus import TrainingData
from ...core.errors import UserError
from ...core.hashing import digest
from ...workspace.files import local_path
from ..calibration import Calibration
from ..encoders.embeddings import Encoder, unit_length


def encoder_signatures(encoders: Sequence[Encoder]) -> list[Any]:
    """Return each encoder's fingerprint and layers as JSON, to check that a head fits them."""
    signatures = []
    for encoder in encoders:
        mask_layers = list(encoder.mask_layers) if encoder.cues else []
        signatures.append([encoder.fingerprint(), list(encoder.layers), mask_layers])
    return signatures


def head_features(
    blocks: Sequence[np.ndarray], standardizations: Sequence[np.ndarray]
) -> np.ndarray:
    """Standardize the blocks, scale each to unit length, and join them.

    Blocks past the last standardization belong to encoders that the head does not read.
    """
    pairs = zip(blocks, standardizations, strict=False)
    return np.hstack([unit_length((block - centre) / scale) for block, (centre, scale) in pairs])


@dataclass(frozen=True)
class Head:
    """A linear model of emotions on encoders' vectors, trained on several corpora."""

    emotions: tuple[str, ...]
    encoders: list[Any]
    """The `encoder_signatures` of the encoders that it reads."""
    training_data: list[TrainingData]
    standardizations: list[np.ndarray]
    """For each block of vectors, its centre and its scale."""
    weights: np.ndarray
    spread: np.ndarray
    """The standard deviation of each emotion's margins within a corpus that it has not seen."""
    calibration: Calibration
    """For margins in units of their spread."""

    def margins(self, blocks: Sequence[np.ndarray]) -> np.ndarray:
        """Return margins of shape (texts, emotions) for the encoders' raw vectors."""
        return head_features(blocks, self.standardizations) @ self.weights

    @cached_property
    def digest(self) -> str:
        """A hash of all its numbers."""
        return digest({name: array.tolist() for name, array in self._arrays().items()})

    def _arrays(self) -> dict[str, np.ndarray]:
        arrays = {"weights": self.weights, "spread": self.spread}
        for index, standardization in enumerate(self.standardizations):
            arrays[f"standard_{index}"] = standardization
        return arrays | self.calibration.to_arrays()

    def write(self, path: Path) -> None:
        """Save the head as an .npz file."""
        data = [asdict(corpus) for corpus in self.training_data]
        about = json.dumps({"emotions": self.emotions, "encoders": self.encoders, "data": data})
        np.savez_compressed(path, about=about, allow_pickle=False, **self._arrays())

    @classmethod
    def read(cls, reference: str, encoders: Sequence[Encoder]) -> Self:
        """Read a head's file, and check that it was made for the first of these encoders."""
        try:
            with np.load(local_path(reference)) as file:
                arrays = dict(file)
            about = json.loads(str(arrays["about"]))
            head = cls(
                emotions=tuple(about["emotions"]),
                encoders=about["encoders"],
                training_data=[TrainingData(**fields) for fields in about["data"]],
                standardizations=[arrays[name] for name in arrays if name.startswith("standard_")],
                weights=arrays["weights"],
                spread=arrays["spread"],
                calibration=Calibration.from_arrays(arrays),
            )
        except (OSError, EOFError, ValueError, LookupError, TypeError, BadZipFile):
            raise UserError(f"{reference} cannot be read as a head.") from None
        if encoder_signatures(encoders[: len(head.encoders)]) != head.encoders:
            raise UserError(f"The head {reference} was made for other encoders or layers.")
        return head
