"""Word and character n-grams."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from scipy import sparse

from ...core.errors import UserError
from ...core.specs import Formerly
from .counting import CharacterColumns, Columns, shared_ngrams, tf_idf, word_columns
from .quotations import original_parts

_MOST_NGRAMS = 200_000
RareNGrams = Annotated[bool, Formerly(True)]
"""The type of the field that also keeps the n-grams that only one text has."""
WHAT_NGRAMS_REVEAL = (
    "It lists the words, the pairs of words and the runs of 2 to 5 characters that two or more "
    "different training texts share, with how common each is and which emotions it goes with. "
    "A name or a number that several texts hold is among them. Retweets and quotations of a "
    "training text do not count as other texts."
)


def check_no_rare_ngrams(name: str, rare_ngrams: bool) -> None:
    if rare_ngrams:
        raise UserError(f"{name} keeps words that only one text has. Leave out rare_ngrams=true.")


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

    def fit_transform(self, texts: Sequence[str], keep_rare: bool = False) -> Any:
        """What only one text has would give that text away, however often it was quoted."""
        if keep_rare:
            self.parts[1].min_df = 2 if len(texts) > 100 else 1
            return sparse.hstack([part.fit_transform(texts) for part in self.parts], format="csr")
        different = original_parts(texts)
        for part in self.parts:
            try:
                ngrams, idf = shared_ngrams(part, different)
            except ValueError:  # They share nothing, and scikit-learn wants one n-gram at least.
                ngrams, idf = [""], np.ones(1, np.float32)
            part.set_params(vocabulary=ngrams).idf_ = idf
        return self.transform(texts)

    def transform(self, texts: Sequence[str]) -> Any:
        lower, parts = [text.lower() for text in texts], zip(self._columns, self.parts, strict=True)
        return sparse.hstack([tf_idf(lower, own, part.idf_) for own, part in parts], format="csr")

    @cached_property
    def _columns(self) -> tuple[Columns, Columns]:
        return word_columns(self.parts[0]), CharacterColumns(self.parts[1])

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
