"""Numeric features of texts, for the detectors that fit a simple model on top."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from .hub import Pretrained

_MOST_NGRAMS = 200_000


class NGrams:
    """TF-IDF of word 1-2 grams and character 2-5 grams."""

    def __init__(self, vocabularies: Sequence[list[str] | None] = (None, None)) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        common: dict[str, Any] = {
            "sublinear_tf": True,
            "dtype": np.float32,
            "max_features": _MOST_NGRAMS,
        }
        words, characters = vocabularies
        self.parts: list[Any] = [
            TfidfVectorizer(
                ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", vocabulary=words, **common
            ),
            TfidfVectorizer(
                analyzer="char_wb", ngram_range=(2, 5), vocabulary=characters, **common
            ),
        ]

    def fit_transform(self, texts: Sequence[str]) -> Any:
        self.parts[1].min_df = 2 if len(texts) > 100 else 1
        return sparse.hstack([part.fit_transform(texts) for part in self.parts], format="csr")

    def transform(self, texts: Sequence[str]) -> Any:
        return sparse.hstack([part.transform(texts) for part in self.parts], format="csr")

    def save(self, folder: Path) -> None:
        # Plain data, not a pickle, so that any later scikit-learn can read it.
        saved = [[p.get_feature_names_out().tolist(), p.idf_.tolist()] for p in self.parts]
        (folder / "ngrams.json").write_text(json.dumps(saved))

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = json.loads((folder / "ngrams.json").read_text())
        ngrams = cls([vocabulary for vocabulary, _ in saved])
        for part, (_, idf) in zip(ngrams.parts, saved, strict=True):
            part.idf_ = np.array(idf, np.float32)
        return ngrams


class Encoder(Pretrained):
    max_length: int = 128
    layers: tuple[int, ...] = (-1,)
    """The hidden layers whose mean over the tokens is taken. -1 is the last."""


class Embedder:
    def __init__(self, spec: Encoder) -> None:
        from transformers import AutoModel, AutoTokenizer

        from .batching import token_limit

        self.layers, self.device = spec.layers, spec.torch_device()
        self.tokenizer = spec.load_part(AutoTokenizer)
        self.model = spec.load_part(AutoModel, dtype="float32").to(self.device).eval()
        self.limit = min(spec.max_length, token_limit(self.tokenizer, self.model))
        self.remembered: dict[str, np.ndarray] = {}

    def embed(self, texts: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        """The vectors, and each text's status. Always computed, so that the speed is the true one."""
        from .batching import run_sorted, tokenize

        rows, status = tokenize(self.tokenizer, texts, self.limit)
        return run_sorted(self._pooled, rows, self.tokenizer.pad_token_id, self.device), status

    def embed_for_training(self, texts: Sequence[str]) -> np.ndarray:
        """Cross-validation trains on each text four times, and needs to embed it once."""
        from ..core.progress import progress

        new = [text for text in dict.fromkeys(texts) if text not in self.remembered]
        with progress("Embedding", len(new)) as advance:
            for chunk in (new[at : at + 1000] for at in range(0, len(new), 1000)):
                self.remembered |= zip(chunk, self.embed(chunk)[0], strict=True)
                advance(len(chunk))
        return np.array([self.remembered[text] for text in texts])

    def _pooled(self, batch: dict[str, Any]) -> Any:
        import torch

        states = self.model(**batch, output_hidden_states=True).hidden_states
        mask = batch["attention_mask"].unsqueeze(-1)
        return torch.cat([(states[n] * mask).sum(1) / mask.sum(1) for n in self.layers], dim=1)


@lru_cache(maxsize=3)
def _embedder(spec: str, fingerprint: str) -> Embedder:
    return Embedder(Encoder.model_validate_json(spec))


def embedder(spec: Encoder) -> Embedder:
    return _embedder(spec.model_dump_json(), spec.fingerprint())


def standardization(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the scale that give vectors a length of about one."""
    spread = np.maximum(vectors.std(axis=0), 1e-6)
    return vectors.mean(axis=0), (spread * vectors.shape[1] ** 0.5).astype(np.float32)
