"""Vectors of texts, from the hidden layers of a frozen encoder."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

from ...core.errors import UserError
from ...runtime.progress import progress
from ..hub import Pretrained

_CHUNK = 1000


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

    @staticmethod
    def joined(parts: Sequence["Embedded"], texts: int) -> "Embedded":
        cut = [any(part.status[row] == "truncated" for part in parts) for row in range(texts)]
        return Embedded(
            [block for part in parts for block in part.blocks],
            ["truncated" if is_cut else "ok" for is_cut in cut],
            sum(part.earlier_seconds for part in parts),
        )


class Embedder:
    def __init__(self, spec: Encoder, language: str) -> None:
        from transformers import AutoModel, AutoTokenizer

        from .batching import token_limit

        self.spec, self.device = spec, spec.torch_device()
        self.tokenizer = spec.load_part(AutoTokenizer)
        self.model = spec.load_part(AutoModel, dtype=spec.precision).to(self.device).eval()
        cue = spec.cues.get(language) or next(iter(spec.cues.values()), "")
        self.cue = self.tokenizer.encode(
            cue.replace("{mask}", self.tokenizer.mask_token or ""), add_special_tokens=False
        )
        if cue and self.tokenizer.mask_token_id not in self.cue:
            raise UserError(
                f"A cue needs {{mask}}, and {spec.model} must be a masked language model."
            )
        depth = self.model.config.num_hidden_layers
        if max(map(abs, spec.layers + spec.mask_layers)) > depth:
            raise UserError(f"{spec.model} has only {depth} layers.")
        self.limit = min(spec.max_length, token_limit(self.tokenizer, self.model) - len(self.cue))
        self.remembered: dict[str, tuple[np.ndarray, str, float]] = {}

    def embed(self, texts: Sequence[str], remember: bool = False) -> Embedded:
        """Cross-validation meets each text five times, so training remembers its vectors."""
        known = {text: self.remembered[text] for text in texts if text in self.remembered}
        earlier_seconds = sum(seconds for _, _, seconds in known.values())
        new = [text for text in dict.fromkeys(texts) if text not in known]
        with progress("Embedding", len(new)) as advance:
            for chunk in (new[at : at + _CHUNK] for at in range(0, len(new), _CHUNK)):
                started = time.perf_counter()
                vectors, status = self._computed(chunk)
                each = (time.perf_counter() - started) / len(chunk)
                known |= {t: (v, s, each) for t, v, s in zip(chunk, vectors, status, strict=True)}
                advance(len(chunk))
        if remember:
            self.remembered |= known
        vectors = np.array([known[text][0] for text in texts])
        cuts = [len(self.spec.layers) * self.model.config.hidden_size] if self.cue else []
        return Embedded(
            np.split(vectors, cuts, axis=1), [known[t][1] for t in texts], earlier_seconds
        )

    def _computed(self, texts: list[str]) -> tuple[np.ndarray, list[str]]:
        from .batching import run_sorted, tokenize

        rows, status = tokenize(self.tokenizer, texts, self.limit)
        for row in rows:  # After truncation, and before the closing special token.
            for key, values in row.items():
                values[-1:-1] = self.cue if key == "input_ids" else values[-1:] * len(self.cue)
        return run_sorted(self._pooled, rows, self.tokenizer.pad_token_id, self.device), status

    def _pooled(self, batch: dict[str, Any]) -> Any:
        import torch

        states = self.model(**batch, output_hidden_states=True).hidden_states
        mask = batch["attention_mask"].unsqueeze(-1)
        pooled = [(states[n].float() * mask).sum(1) / mask.sum(1) for n in self.spec.layers]
        if self.cue:
            place = (
                mask.sum((1, 2)) - 1 - len(self.cue) + self.cue.index(self.tokenizer.mask_token_id)
            )
            rows = torch.arange(len(place), device=place.device)
            pooled += [states[n][rows, place].float() for n in self.spec.mask_layers]
        return torch.cat(pooled, dim=1)


@lru_cache(maxsize=2)
def _embedder(spec: str, fingerprint: str, language: str) -> Embedder:
    return Embedder(Encoder.model_validate_json(spec), language)


def embedder(spec: Encoder, language: str) -> Embedder:
    return _embedder(spec.model_dump_json(), spec.fingerprint(), language)


def forget_embedders() -> None:
    _embedder.cache_clear()


def standardization(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the scale that give vectors a length of about one."""
    spread = np.maximum(vectors.std(axis=0), 1e-6)
    return vectors.mean(axis=0), (spread * vectors.shape[1] ** 0.5).astype(np.float32)
