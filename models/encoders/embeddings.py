"""Vectors of texts, from the hidden layers of a frozen encoder."""

import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import groupby
from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

from ...core.errors import UserError
from ...runtime.progress import progress
from ..hub import Pretrained

_CHUNK = 1000
WHAT_VECTORS_REVEAL = (
    "It holds sums over the training texts' vectors, and no text's own. With few texts, or few of "
    "one emotion, such a sum can hint at what they are about."
)


class Encoder(Pretrained):
    max_length: PositiveInt = 128
    layers: tuple[int, ...] = (-1,)
    """The hidden layers whose mean over the tokens is taken. -1 is the last."""
    cues: dict[str, str] = {}
    """For a masked language model: by language, a sentence with {mask} to put after the text.
    Other languages get the first."""
    mask_layers: tuple[int, ...] = (-1,)
    """The hidden layers that are read at the cue's mask."""
    precision: Literal["float32", "bfloat16"] = "float32"


@dataclass(frozen=True)
class Embedded:
    blocks: list[np.ndarray]
    """The means and, with a cue, the states at its mask."""
    status: list[str]
    earlier_seconds: float
    """What the vectors that were remembered took to compute, so that speeds stay true."""


class Embedder:
    def __init__(self, spec: Encoder) -> None:
        from transformers import AutoModel, AutoTokenizer

        from .batching import token_limit

        self.spec, self.device = spec, spec.torch_device()
        self.tokenizer = spec.load_part(AutoTokenizer)
        self.model = spec.load_part(AutoModel, dtype=spec.precision).to(self.device).eval()
        depth = self.model.config.num_hidden_layers
        if max(map(abs, spec.layers + spec.mask_layers)) > depth:
            raise UserError(f"{spec.model} has only {depth} layers.")
        self.most_tokens = token_limit(self.tokenizer, self.model)
        self.remembered: dict[tuple[str, str], tuple[np.ndarray, str, float]] = {}
        self.lock = threading.Lock()  # Detectors share an embedder, and a tokenizer has state.

    def embed(
        self, texts: Sequence[str], language: str | Sequence[str], remember: bool = False
    ) -> Embedded:
        """Cross-validation meets each text five times, so training remembers its vectors."""
        languages = [language] * len(texts) if isinstance(language, str) else language
        first = next(iter(self.spec.cues.values()), "")
        keys = [
            (self.spec.cues.get(code) or first, t) for code, t in zip(languages, texts, strict=True)
        ]
        with self.lock:
            known = {key: self.remembered[key] for key in keys if key in self.remembered}
            earlier_seconds = sum(seconds for _, _, seconds in known.values())
            new = [key for key in dict.fromkeys(keys) if key not in known]
            with progress("Embedding", len(new)) as advance:
                for cue, chunk in _chunks(new):
                    started = time.perf_counter()
                    vectors, status = self._computed(chunk, cue)
                    each = (time.perf_counter() - started) / len(chunk)
                    found = zip(chunk, vectors, status, strict=True)
                    known |= {(cue, text): (vector, s, each) for text, vector, s in found}
                    advance(len(chunk))
            if remember:
                self.remembered |= known
        vectors = np.array([known[key][0] for key in keys])
        cuts = [len(self.spec.layers) * self.model.config.hidden_size] if first else []
        return Embedded(
            np.split(vectors, cuts, axis=1), [known[key][1] for key in keys], earlier_seconds
        )

    def _computed(self, texts: list[str], sentence: str) -> tuple[np.ndarray, list[str]]:
        from .batching import run_sorted, tokenize

        cue = self.tokenizer.encode(
            sentence.replace("{mask}", self.tokenizer.mask_token or ""), add_special_tokens=False
        )
        if sentence and self.tokenizer.mask_token_id not in cue:
            raise UserError(
                f"A cue needs {{mask}}, and {self.spec.model} must be a masked language model."
            )
        limit = min(self.spec.max_length, self.most_tokens - len(cue))
        rows, status = tokenize(self.tokenizer, texts, limit)
        for row in rows:  # After truncation, and before the closing special token.
            for key, values in row.items():
                values[-1:-1] = cue if key == "input_ids" else values[-1:] * len(cue)
        pooled = partial(self._pooled, cue)
        return run_sorted(pooled, rows, self.tokenizer.pad_token_id, self.device), status

    def _pooled(self, cue: list[int], batch: dict[str, Any]) -> Any:
        import torch

        states = self.model(**batch, output_hidden_states=True).hidden_states
        mask = batch["attention_mask"].unsqueeze(-1)
        pooled = [(states[n].float() * mask).sum(1) / mask.sum(1) for n in self.spec.layers]
        if cue:
            place = mask.sum((1, 2)) - 1 - len(cue) + cue.index(self.tokenizer.mask_token_id)
            rows = torch.arange(len(place), device=place.device)
            pooled += [states[n][rows, place].float() for n in self.spec.mask_layers]
        return torch.cat(pooled, dim=1)


def _chunks(keys: list[tuple[str, str]]) -> Iterator[tuple[str, list[str]]]:
    """Runs of texts that take one cue."""
    for cue, run in groupby(sorted(keys, key=lambda key: key[0]), lambda key: key[0]):
        texts = [text for _, text in run]
        yield from ((cue, texts[at : at + _CHUNK]) for at in range(0, len(texts), _CHUNK))


@lru_cache(maxsize=3)
def _embedder(spec: str, fingerprint: str) -> Embedder:
    return Embedder(Encoder.model_validate_json(spec))


def embedder(spec: Encoder) -> Embedder:
    return _embedder(spec.model_dump_json(), spec.fingerprint())


class Embedders:
    """Several encoders as one."""

    def __init__(self, specs: Sequence[Encoder]) -> None:
        self.each = list(map(embedder, specs))

    def embed(
        self, texts: Sequence[str], language: str | Sequence[str], remember: bool = False
    ) -> Embedded:
        parts = [each.embed(texts, language, remember) for each in self.each]
        cut = [any(part.status[row] == "truncated" for part in parts) for row in range(len(texts))]
        return Embedded(
            [block for part in parts for block in part.blocks],
            ["truncated" if is_cut else "ok" for is_cut in cut],
            sum(part.earlier_seconds for part in parts),
        )


def forget_embedders() -> None:
    _embedder.cache_clear()


def standardization(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the scale that give vectors a length of about one."""
    spread = np.maximum(vectors.std(axis=0), 1e-6)
    return vectors.mean(axis=0), (spread * vectors.shape[1] ** 0.5).astype(np.float32)


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
