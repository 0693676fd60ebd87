"""Vectors of texts, from the hidden layers of a frozen encoder."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from pydantic import PositiveInt

from ...core.errors import UserError
from ...core.hashing import digest
from ...workspace.machine import gpus
from ...workspace.progress import progress
from ..precision import InPrecision
from .vectors import Kept, Vectors

if TYPE_CHECKING:
    from .pooling import Pooling

_KEPT_AT_A_TIME, _KEPT_AT_A_TIME_ON_A_CARD = 1000, 10_000
WHAT_VECTORS_REVEAL = (
    "It holds sums over the training texts' vectors, and no text's own. With few texts, or few of "
    "one emotion, such a sum can hint at what they are about."
)


class Encoder(InPrecision):
    max_length: PositiveInt = 128
    layers: tuple[int, ...] = (-1,)
    """The hidden layers whose mean over the tokens is taken. -1 is the last."""
    cues: dict[str, str] = {}
    """For a masked language model: by language, a sentence with {mask} to put after the text.
    Other languages get the first."""
    mask_layers: tuple[int, ...] = (-1,)
    """The hidden layers that are read at the cue's mask."""

    def width_and_depth(self) -> tuple[int, int]:
        config = json.loads(self.file("config.json").read_bytes())
        if {"hidden_size", "num_hidden_layers"} <= config.keys():  # Without importing transformers.
            return config["hidden_size"], config["num_hidden_layers"]
        from transformers import AutoConfig

        config = self.load_part(AutoConfig)
        return config.hidden_size, config.num_hidden_layers


@dataclass(frozen=True)
class Embedded:
    blocks: list[np.ndarray]
    """For each encoder, the means and, with a cue, the states at its mask."""
    status: list[str]
    earlier_seconds: float
    """What kept vectors took to compute, less any loading, so that speeds stay true."""


class Embedder:
    """Loads its model for the first text whose vector is not kept."""

    def __init__(self, spec: Encoder, vectors: Vectors) -> None:
        self.spec, self.vectors, self._pooling = spec, vectors, None
        self.precision = spec.settled_precision(bool(gpus()))
        self.width, depth = spec.width_and_depth()
        if max(map(abs, spec.layers + spec.mask_layers)) > depth:
            raise UserError(f"{spec.model} has only {depth} layers.")
        asked, self.at_mask = (
            [n % (depth + 1) for n in layers] for layers in (spec.layers, spec.mask_layers)
        )
        # Detectors read different layers of a sentence encoder, so the usual ones are all kept.
        usual = [] if spec.cues else [depth * quarter // 4 for quarter in range(1, 5)]
        self.layers = sorted({*asked, *usual})
        self.asked = list(map(self.layers.index, asked))
        made_by = [spec.fingerprint(), self.precision, spec.max_length, self.layers]
        self.key = digest([*made_by, self.at_mask if spec.cues else None])

    def load(self) -> "Pooling":
        if not self._pooling:
            from transformers import AutoModel, AutoTokenizer

            from .devices import placed, working_type
            from .pooling import Pooling

            spec, device = self.spec, self.spec.torch_device()
            model = spec.load_part(AutoModel, dtype=working_type(self.precision, device))
            tokenizer = spec.load_part(AutoTokenizer)
            self._pooling = Pooling(placed(model, device), tokenizer, spec.max_length)
        return self._pooling

    def embed(self, texts: Sequence[str], languages: Sequence[str], needed_again: bool) -> Embedded:
        first = next(iter(self.spec.cues.values()), "")
        asked = [
            (self.spec.cues.get(code) or first, t) for code, t in zip(languages, texts, strict=True)
        ]
        keys = {
            (cue, text): hashlib.sha256(f"{self.key}\0{cue}\0{text}".encode()).digest()[:16]
            for cue, text in asked
        }
        known = self.vectors.get(list(keys.values()))
        earlier_seconds = sum(each.seconds for each in known.values())
        if new := {each: key for each, key in keys.items() if key not in known}:
            started = time.perf_counter()
            self.load()
            earlier_seconds -= time.perf_counter() - started
            known |= self._computed(new, needed_again)
        kept = [known[keys[each]] for each in asked]
        states = np.array([each.vector for each in kept]).reshape(len(kept), -1, self.width)
        blocks = [states[:, self.asked]] + [states[:, len(self.layers) :]] * bool(first)
        status = ["truncated" if each.is_cut else "ok" for each in kept]
        return Embedded([block.reshape(len(kept), -1) for block in blocks], status, earlier_seconds)

    def _computed(
        self, keys: dict[tuple[str, str], bytes], needed_again: bool
    ) -> dict[bytes, Kept]:
        pooling, found = self.load(), {}
        size = _KEPT_AT_A_TIME if pooling.model.device.type == "cpu" else _KEPT_AT_A_TIME_ON_A_CARD
        with progress("Embedding", len(keys)) as advance:
            for cue in dict.fromkeys(cue for cue, _ in keys):
                texts = [text for own, text in keys if own == cue]
                for chunk in (texts[at : at + size] for at in range(0, len(texts), size)):
                    started = time.perf_counter()
                    vectors, is_cut = pooling.vectors(chunk, self.layers, cue, self.at_mask)
                    seconds = (time.perf_counter() - started) / len(chunk)
                    each = zip(chunk, vectors, is_cut, strict=True)
                    new = {
                        keys[cue, text]: Kept(vector, cut, seconds) for text, vector, cut in each
                    }
                    self.vectors.put(new, needed_again)
                    found |= new
                    advance(len(chunk))
        return found


class Embedders:
    """Several encoders as one."""

    def __init__(self, specs: Sequence[Encoder], vectors: Vectors) -> None:
        self.each = [Embedder(spec, vectors) for spec in specs]

    def to_detect_with(self) -> "Embedders":
        """Outside a workspace no vectors wait, and a fault in a model should show on loading."""
        for each in self.each:
            if not each.vectors.folder:
                each.load()
        return self

    def embed(
        self, texts: Sequence[str], language: str | Sequence[str], needed_again: bool = False
    ) -> Embedded:
        """Training needs its vectors again: cross-validation meets each text five times."""
        languages = [language] * len(texts) if isinstance(language, str) else language
        parts = [each.embed(texts, languages, needed_again) for each in self.each]
        cut = [any(part.status[row] == "truncated" for part in parts) for row in range(len(texts))]
        return Embedded(
            [block for part in parts for block in part.blocks],
            ["truncated" if is_cut else "ok" for is_cut in cut],
            sum(part.earlier_seconds for part in parts),
        )


def standardization(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the scale that give vectors a length of about one."""
    spread = np.maximum(vectors.std(axis=0), 1e-6)
    return vectors.mean(axis=0), (spread * vectors.shape[1] ** 0.5).astype(np.float32)


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
