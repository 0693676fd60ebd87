"""Embeddings of texts, from the hidden layers of frozen encoders."""

import hashlib
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import PositiveInt

from ...core.errors import UserError
from ...core.hashing import digest
from ...workspace.machine import gpus
from ...workspace.progress import progress
from ..precision import InPrecision
from .vectors import CachedVector, VectorCache

if TYPE_CHECKING:
    from .pooling import Pooling

# How many texts are embedded between two writes to the cache.
_CPU_CHUNK_SIZE = 1000
_GPU_CHUNK_SIZE = 10_000
WHAT_VECTORS_REVEAL = (
    "It holds sums over the training texts' vectors, and no text's own. With few texts, or few of "
    "one emotion, such a sum can hint at what they are about."
)


class Encoder(InPrecision):
    """A frozen transformer, and which of its hidden states make a text's vector."""

    max_length: PositiveInt = 128
    layers: tuple[int, ...] = (-1,)
    """The hidden layers whose mean over the tokens is taken. -1 is the last."""
    cues: dict[str, str] = {}
    """For a masked language model: by language, a sentence with {mask} to put after the text.
    Other languages get the first."""
    mask_layers: tuple[int, ...] = (-1,)
    """The hidden layers that are read at the cue's mask."""

    def width_and_depth(self) -> tuple[int, int]:
        """Return the size of a hidden state and the number of layers, without loading the model."""
        config = json.loads(self.file("config.json").read_bytes())
        if {"hidden_size", "num_hidden_layers"} <= config.keys():  # Without importing transformers.
            return config["hidden_size"], config["num_hidden_layers"]
        from transformers import AutoConfig

        config = self.load_part(AutoConfig)
        return config.hidden_size, config.num_hidden_layers


@dataclass(frozen=True)
class Embedded:
    """The vectors of some texts."""

    blocks: list[np.ndarray]
    """Matrices with a row for each text. Each encoder gives one of its layers' means and, if it has
    cues, one of the states at the mask."""
    status: list[str]
    earlier_seconds: float
    """The time that cached vectors once took, less any loading now, so that speeds stay true."""


class Embedder:
    """One encoder behind the cache. Its model is loaded for the first text that is not cached."""

    def __init__(self, spec: Encoder, cache: VectorCache) -> None:
        self.spec = spec
        self.cache = cache
        self._pooling = None
        self.precision = spec.settled_precision(bool(gpus()))
        self.width, depth = spec.width_and_depth()
        if max(map(abs, spec.layers + spec.mask_layers)) > depth:
            raise UserError(f"{spec.model} has only {depth} layers.")
        state_count = depth + 1  # State 0 is the input embedding.
        requested_layers = [layer % state_count for layer in spec.layers]
        self.mask_layers = [layer % state_count for layer in spec.mask_layers]
        # Detectors read different layers of a sentence encoder, so the usual ones are all cached.
        usual_layers = [] if spec.cues else [depth * quarter // 4 for quarter in range(1, 5)]
        self.cached_layers = sorted({*requested_layers, *usual_layers})
        self.requested_indices = [self.cached_layers.index(layer) for layer in requested_layers]
        self.key = digest(
            [
                spec.fingerprint(),
                self.precision,
                spec.max_length,
                self.cached_layers,
                self.mask_layers if spec.cues else None,
            ]
        )

    def load(self) -> "Pooling":
        """Return the model, loading it the first time."""
        if not self._pooling:
            from transformers import AutoModel, AutoTokenizer

            from .devices import compute_dtype, move_to_device
            from .pooling import Pooling

            device = self.spec.torch_device()
            model = self.spec.load_part(AutoModel, dtype=compute_dtype(self.precision, device))
            tokenizer = self.spec.load_part(AutoTokenizer)
            self._pooling = Pooling(move_to_device(model, device), tokenizer, self.spec.max_length)
        return self._pooling

    def embed(self, texts: Sequence[str], languages: Sequence[str], needed_again: bool) -> Embedded:
        """Return the vectors of texts, each in its own language. See `Embedders.embed`."""
        cues = self.spec.cues
        default_cue = next(iter(cues.values()), "")
        inputs = [
            (cues.get(language) or default_cue, text)
            for language, text in zip(languages, texts, strict=True)
        ]
        keys = {(cue, text): self._cache_key(cue, text) for cue, text in inputs}
        by_key = self.cache.get(list(keys.values()))
        earlier_seconds = sum(entry.seconds for entry in by_key.values())
        missing = {pair: key for pair, key in keys.items() if key not in by_key}
        if missing:
            started = time.perf_counter()
            self.load()
            earlier_seconds -= time.perf_counter() - started
            by_key |= self._compute(missing, needed_again)

        entries = [by_key[keys[pair]] for pair in inputs]
        states = np.array([entry.vector for entry in entries]).reshape(len(texts), -1, self.width)
        blocks = [states[:, self.requested_indices]]
        if default_cue:
            blocks.append(states[:, len(self.cached_layers) :])
        status = ["truncated" if entry.is_truncated else "ok" for entry in entries]
        return Embedded(
            [block.reshape(len(texts), -1) for block in blocks], status, earlier_seconds
        )

    def _cache_key(self, cue: str, text: str) -> bytes:
        return hashlib.sha256(f"{self.key}\0{cue}\0{text}".encode()).digest()[:16]

    def _compute(
        self, keys: dict[tuple[str, str], bytes], needed_again: bool
    ) -> dict[bytes, CachedVector]:
        """Embed and cache texts, given as the cache key of each pair of a cue and a text."""
        chunk_size = _CPU_CHUNK_SIZE if self.load().model.device.type == "cpu" else _GPU_CHUNK_SIZE
        texts_by_cue: dict[str, list[str]] = {}
        for cue, text in keys:
            texts_by_cue.setdefault(cue, []).append(text)
        computed = {}
        with progress("Embedding", len(keys)) as advance:
            for cue, texts in texts_by_cue.items():
                for start in range(0, len(texts), chunk_size):
                    chunk = texts[start : start + chunk_size]
                    chunk_keys = [keys[cue, text] for text in chunk]
                    entries = dict(zip(chunk_keys, self._run_model(chunk, cue), strict=True))
                    self.cache.put(entries, needed_again)
                    computed |= entries
                    advance(len(chunk))
        return computed

    def _run_model(self, texts: list[str], cue: str) -> list[CachedVector]:
        started = time.perf_counter()
        vectors, truncations = self.load().vectors(texts, self.cached_layers, cue, self.mask_layers)
        seconds_per_text = (time.perf_counter() - started) / len(texts)
        return [
            CachedVector(vector, is_truncated, seconds_per_text)
            for vector, is_truncated in zip(vectors, truncations, strict=True)
        ]


class Embedders:
    """Several encoders whose blocks of vectors are returned together."""

    def __init__(self, specs: Sequence[Encoder], cache: VectorCache) -> None:
        self.members = [Embedder(spec, cache) for spec in specs]

    def load_unless_cached(self) -> Self:
        """Load the models now if there is no cache on disk, and return self.

        They will then be needed anyway, and a fault in one should show when the detector loads.
        """
        for embedder in self.members:
            if not embedder.cache.folder:
                embedder.load()
        return self

    def embed(
        self, texts: Sequence[str], language: str | Sequence[str], needed_again: bool = False
    ) -> Embedded:
        """Return the texts' vectors from all encoders.

        Args:
            texts: The texts to embed.
            language: The language of all texts, or of each. It chooses the cue.
            needed_again: Keep the vectors in memory if they cannot be cached on disk. Training
                sets this, as cross-validation meets each text five times.
        """
        languages = [language] * len(texts) if isinstance(language, str) else language
        results = [embedder.embed(texts, languages, needed_again) for embedder in self.members]
        status = [
            "truncated" if any(result.status[row] == "truncated" for result in results) else "ok"
            for row in range(len(texts))
        ]
        return Embedded(
            blocks=[block for result in results for block in result.blocks],
            status=status,
            earlier_seconds=sum(result.earlier_seconds for result in results),
        )


def fit_standardization(vectors: np.ndarray) -> np.ndarray:
    """Return, as two rows, the centre and the scale that give vectors a length of about one."""
    spread = np.maximum(vectors.std(axis=0), 1e-6)
    scale = (spread * vectors.shape[1] ** 0.5).astype(np.float32)
    return np.array([vectors.mean(axis=0), scale])


def standardize(vectors: np.ndarray, standardization: np.ndarray) -> np.ndarray:
    """Subtract the centre from vectors, and divide them by the scale."""
    centre, scale = standardization
    standardized = vectors - centre
    standardized /= scale
    return standardized


def normalize(vectors: np.ndarray, standardization: np.ndarray) -> np.ndarray:
    """Standardize vectors, and scale each to unit length."""
    return unit_length(standardize(vectors, standardization))


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Divide each row by its Euclidean norm. A row of zeros stays as it is."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
